package html

import (
	"math"

	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/part"
	"paircheck/internal/report"
)

// stack is what an arm spent, in pieces. It is for each valid cell, since arms may have different numbers of those.
type stack struct {
	Arm, Total string
	Pieces     []piece
	cells      int
}

type piece struct {
	Name, Amount string
	Series       int
	span
	sum int64
}

// stacks is a bar for each arm whose pieces are known.
type stacks struct {
	Unit string
	Rows []stack
}

// stacksOf draws the pieces that each arm has on one scale. It returns nil if none has any.
func stacksOf(arms []report.ArmTotals, measure metric.Metric, piecesOf func(report.ArmTotals) []piece) *stacks {
	all, drawn := stacks{Unit: measure.Info().Unit}, axis{}
	for _, arm := range arms {
		if row := (stack{Arm: arm.Name, Pieces: piecesOf(arm), cells: arm.Cells.Valid}); row.Pieces != nil && row.cells > 0 {
			all.Rows, drawn.high = append(all.Rows, row), max(drawn.high, row.mean(row.Pieces...))
		}
	}
	write := func(amount float64) string { return measure.Info().Format(measure.Rough(int64(math.Round(amount)))) }
	for i := range all.Rows {
		row := &all.Rows[i]
		row.Total = write(row.mean(row.Pieces...))
		for j := range row.Pieces {
			own := &row.Pieces[j]
			own.Amount, own.span = write(row.mean(*own)), drawn.span(row.mean(row.Pieces[:j]...), row.mean(row.Pieces[:j+1]...))
		}
	}
	if all.Rows == nil {
		return nil
	}
	return &all
}

func (s stack) mean(pieces ...piece) (mean float64) {
	for _, own := range pieces {
		mean += float64(own.sum) / float64(s.cells)
	}
	return mean
}

func partStacks(r report.Report) *stacks {
	measure := r.PartMetric()
	return stacksOf(r.Arms, measure, func(arm report.ArmTotals) (pieces []piece) {
		if !arm.HasParts() {
			return nil
		}
		for _, kind := range part.Kinds() {
			if sum := arm.Account.Within(part.Of(kind)).In(measure); sum > 0 {
				pieces = append(pieces, piece{Name: string(kind), Series: seriesOf(kind), sum: sum})
			}
		}
		return pieces
	})
}

// classStacks is in dollars, which tokens would misstate: most tokens are cache reads, and those cost least.
// Results that have no dollars for each class get tokens.
func classStacks(r report.Report) *stacks {
	classes := func(input, read, written, output int64) []piece {
		return []piece{{Name: "Input", sum: input}, {Name: "Cache read", Series: 1, sum: read}, {Name: "Cache write", Series: 2, sum: written}, {Name: "Output", Series: 3, sum: output}}
	}
	inDollars := stacksOf(r.Arms, metric.USD, func(arm report.ArmTotals) []piece {
		if usd, known := arm.USDByClass.Get(); known && arm.USD.Or(0) > 0 {
			return classes(int64(usd.Input), int64(usd.CacheRead), int64(usd.CacheWrite), int64(usd.Output))
		}
		return nil
	})
	if inDollars != nil {
		return inDollars
	}
	return stacksOf(r.Arms, metric.Tokens, func(arm report.ArmTotals) []piece {
		// Where a server gave no cache details, only the total and the output are known.
		if tokens := arm.Tokens; tokens.Input.Known() {
			return classes(tokens.Input.Or(0), tokens.CacheRead.Or(0), tokens.CacheWrite.Or(0), tokens.Output.Or(0))
		}
		return nil
	})
}
