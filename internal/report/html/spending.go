package html

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

type armRow struct{ Name, Solved, Tokens, Dollars, PerSolved string }

func armRows(r report.Report) (rows []armRow) {
	for _, arm := range r.Arms {
		row := arm.Row(r.Analysis.Metric)
		rows = append(rows, armRow{row[0], row[1], row[2], row[3], row[4]})
	}
	return rows
}

// classRow is an arm's tokens by class, for each valid cell, since arms may have different numbers of those.
type classRow struct {
	Arm, Total string
	Parts      []classPart
}

type classPart struct {
	Name, Amount string
	span
}

func classRows(arms []report.ArmTotals) (rows []classRow) {
	mean := func(arm report.ArmTotals, sum opt.Value[int64]) float64 {
		return float64(sum.Or(0)) / float64(arm.Cells.Valid)
	}
	// Where a server gave no cache details, only the total and the output are known.
	arms = slices.DeleteFunc(slices.Clone(arms), func(arm report.ArmTotals) bool { return !arm.Tokens.Input.Known() })
	var drawn axis
	for _, arm := range arms {
		drawn.high = max(drawn.high, mean(arm, arm.Tokens.Total))
	}
	for _, arm := range arms {
		row, start := classRow{Arm: arm.Name, Total: report.Whole(int(mean(arm, arm.Tokens.Total) + 0.5))}, 0.0
		add := func(name string, sum opt.Value[int64]) {
			amount := mean(arm, sum)
			row.Parts, start = append(row.Parts, classPart{name, report.Whole(int(amount + 0.5)), drawn.span(start, start+amount)}), start+amount
		}
		add("Input", arm.Tokens.Input)
		add("Cache read", arm.Tokens.CacheRead)
		add("Cache write", arm.Tokens.CacheWrite)
		add("Output", arm.Tokens.Output)
		rows = append(rows, row)
	}
	return rows
}

// traffic is the model requests of an arm's valid cells, without lost attempts.
type traffic struct {
	arm                  string
	series               int
	cells, main, helpers int
	// prompts[n] holds the size of each attempt's main request number n+1.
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
	turn := 0
	for _, request := range requests {
		switch {
		case !request.Generates || request.Outcome != opt.Of(event.Answered):
		case request.Role != event.Main:
			t.helpers++
		default:
			if turn == len(t.prompts) {
				t.prompts = append(t.prompts, nil)
			}
			t.prompts[turn] = append(t.prompts[turn], request.Tokens.Total.Or(0)-request.Tokens.Output.Or(0))
			t.main, turn = t.main+1, turn+1
		}
	}
}

// medians returns the median prompt at each turn that at least a quarter of the attempts reached.
func (t *traffic) medians() (medians []float64) {
	for _, sizes := range t.prompts {
		if 4*len(sizes) < len(t.prompts[0]) {
			break
		}
		slices.Sort(sizes)
		medians = append(medians, float64(sizes[(len(sizes)-1)/2]+sizes[len(sizes)/2])/2)
	}
	return medians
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

// growth is the size of the prompt over an attempt.
type growth struct {
	Lines        []growthLine
	Sizes, Turns []tick
}

type growthLine struct {
	Arm, Points, First, Last string
	Series, Turns            int
}

// growthOf returns nil unless attempts had several requests.
func growthOf(all []traffic) *growth {
	turns, sizes := axis{1, 1}, axis{}
	for _, t := range all {
		for i, median := range t.medians() {
			turns.high, sizes.high = max(turns.high, float64(i+1)), max(sizes.high, median*1.05)
		}
	}
	if turns.high == 1 {
		return nil
	}
	var g growth
	for _, t := range all {
		medians := t.medians()
		if len(medians) == 0 {
			continue
		}
		var points []string
		for i, median := range medians {
			points = append(points, turns.at(float64(i+1)).number()+","+(1-sizes.at(median)).number())
		}
		// The first point is there twice, so that a line of one point is a dot.
		g.Lines = append(g.Lines, growthLine{
			t.arm, points[0] + " " + strings.Join(points, " "),
			report.Whole(int(medians[0] + 0.5)), report.Whole(int(medians[len(medians)-1] + 0.5)), t.series, len(medians),
		})
	}
	for _, size := range sizes.roundTicks() {
		g.Sizes = append(g.Sizes, tick{1 - sizes.at(size), report.Whole(int(size))})
	}
	g.Turns = []tick{{0, "1"}}
	for _, turn := range turns.roundTicks() {
		if turn > 1 && turn == float64(int(turn)) {
			g.Turns = append(g.Turns, tick{turns.at(turn), report.Whole(int(turn))})
		}
	}
	return &g
}
