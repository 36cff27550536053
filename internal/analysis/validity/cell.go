package validity

import (
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// Lost reports whether an outside event cost the attempt, so that it is replaced rather than counted.
func Lost(reasons []cell.Reason) bool {
	return slices.ContainsFunc(reasons, func(reason cell.Reason) bool {
		return slices.Contains([]cell.Reason{
			cell.Interrupted, cell.LaunchFailed, cell.Stall, cell.ProviderUnavailable, cell.ProviderRefused,
		}, reason.Code())
	})
}

// replacedFreely is a loss that befell the whole run, or that came before any request: neither can select outcomes.
func replacedFreely(attempt *history.Attempt, reasons []cell.Reason) bool {
	beforeAnyRequest := attempt.Receipt.Ending == event.Interrupted && len(attempt.Exchanges) == 0
	return attempt.Excused || beforeAnyRequest || cutByBudget(attempt.Receipt) || slices.Contains(reasons, cell.ProviderRefused)
}

// Judge returns what a cell's attempts come to, and whether it needs no further one.
func Judge(run *history.Run, recorded *history.Cell) (judged cell.Cell, done bool) {
	m := &run.Manifest
	judged = cell.Cell{
		Task: recorded.Task.Name, Arm: recorded.Arm.Name, Repetition: recorded.Repetition,
		Status: cell.Absent, Reasons: []cell.Reason{}, Attempts: len(recorded.Attempts),
	}
	var completed []*history.Attempt
	var kept, lostTo []cell.Reason
	replaced := 0
	for _, attempt := range recorded.Attempts {
		if attempt.Receipt == nil {
			return judged, false
		}
		reasons := Reasons(m, attempt)
		if Lost(reasons) {
			lostTo, judged.Lost = appendNew(lostTo, reasons...), judged.Lost.Add(withOutside(attempt))
			if !replacedFreely(attempt, reasons) {
				replaced++
			}
			done = replaced > method.Of(m.Analysis).Replacements
			continue
		}
		completed, kept, lostTo = append(completed, attempt), appendNew(kept, reasons...), nil
		judged.Recorded = judged.Recorded.Add(withOutside(attempt))
		done = Solved(attempt) || len(completed) > m.Retries || cell.StatusOf(reasons) == cell.Invalid
	}
	if !done && lostTo == nil {
		return judged, false
	}
	judged.Reasons = appendNew(appendNew(judged.Reasons, lostTo...), kept...)
	judged.Status, judged.Pending = cell.StatusOf(judged.Reasons), !done
	if judged.Status != cell.Invalid {
		judged.Solved = opt.Of(Solved(completed[len(completed)-1]))
	}
	if lostTo == nil {
		addSpend(&judged, completed, run.Prices())
	}
	return judged, done
}

func withOutside(attempt *history.Attempt) usage.Spend {
	reported := attempt.Receipt.Outside.Spent
	return attempt.Spend.Add(usage.Spend{Tokens: reported.Tokens.Or(0), USD: reported.USD.Or(0)})
}

// addSpend gives a cell what its completed attempts spent, as far as that is known.
func addSpend(judged *cell.Cell, completed []*history.Attempt, prices price.Table) {
	tokens, metered := usage.None(), usage.Spend{}
	judged.FirstCacheRead, judged.SelfReported = opt.Of[int64](0), opt.Of[int64](0)
	judged.Outside = completed[0].Receipt.Outside.Spent
	for i, attempt := range completed {
		if i > 0 {
			judged.Outside = judged.Outside.Add(attempt.Receipt.Outside.Spent)
		}
		metered = metered.Add(attempt.Spend)
		reads, extra := carriedOver(attempt, prices)
		judged.FirstCacheRead, judged.ColdExtra = opt.Add(judged.FirstCacheRead, reads), judged.ColdExtra+extra
		judged.SelfReported = opt.Add(judged.SelfReported, selfReported(attempt))
		if attempt.Cell.Arm.MeterOff {
			tokens = tokens.Add(sum(attempt.Receipt.SelfReport.Usage))
		}
		for _, exchange := range attempt.Exchanges {
			if exchange.Reply != nil {
				tokens = tokens.Add(sum(exchange.Reply.Usage))
			}
		}
	}
	if !slices.ContainsFunc(judged.Reasons, func(r cell.Reason) bool { return r.OnCostAxis() && r.Code() != cell.Unpriced }) {
		judged.Tokens, judged.USD = tokens, metered.Dollars()
	}
}
