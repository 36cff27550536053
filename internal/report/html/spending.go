package html

import (
	"fmt"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

// traffic is the model requests of an arm's valid cells, without lost attempts.
type traffic struct {
	arm                  string
	series               int
	cells, main, helpers int
	// prompts holds each attempt's, from its main loop.
	prompts [][]int64
}

// seriesStyles is how many styles of line the style sheet has.
const seriesStyles = 6

func trafficOf(r report.Report, source *inspect.Source) (all []traffic) {
	for i, arm := range r.Arms {
		t := traffic{arm: arm.Name, series: i % seriesStyles, cells: arm.Cells.Valid}
		for _, c := range r.Cells {
			if c.Arm != arm.Name || c.Status != cell.Valid {
				continue
			}
			for _, attempt := range source.Cell(c).History {
				if !attempt.Lost {
					t.add(attempt.Requests)
				}
			}
		}
		if t.main+t.helpers > 0 {
			all = append(all, t)
		}
	}
	return all
}

func (t *traffic) add(requests []inspect.Request) {
	var prompts []int64
	for _, request := range requests {
		switch {
		case !request.Generates || request.Outcome != opt.Of(event.Answered):
		case request.Role != event.Main:
			t.helpers++
		default:
			prompts = append(prompts, request.Tokens.Total.Or(0)-request.Tokens.Output.Or(0))
			t.main++
		}
	}
	if prompts != nil {
		t.prompts = append(t.prompts, prompts)
	}
}

type requestRow struct {
	Arm, Total, Main, Helpers string
	MainSpan, HelperSpan      span
}

func requestRows(all []traffic) (rows []requestRow) {
	var drawn axis
	for _, t := range all {
		drawn.high = max(drawn.high, float64(t.main+t.helpers)/float64(t.cells))
	}
	for _, t := range all {
		main, helpers := float64(t.main)/float64(t.cells), float64(t.helpers)/float64(t.cells)
		rows = append(rows, requestRow{
			t.arm, fmt.Sprintf("%.1f", main+helpers), fmt.Sprintf("%.1f", main), fmt.Sprintf("%.1f", helpers),
			drawn.span(0, main), drawn.span(main, main+helpers),
		})
	}
	return rows
}
