package validity

import (
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/usage"
)

// Judge returns what a cell's attempts come to, and whether it needs no further one.
func Judge(run *history.Run, recorded *history.Cell) (judged cell.Cell, done bool) {
	m := &run.Manifest
	judged = cell.Cell{
		Task: recorded.Task.Name, Arm: recorded.Arm.Name, Repetition: recorded.Repetition,
		Status: cell.Absent, Reasons: []cell.Reason{}, Attempts: len(recorded.Attempts),
	}
	var completed []*history.Attempt
	var kept, lostTo []cell.Reason
	rules, replaced, interruptions := method.Of(m.Analysis), 0, 0
	for _, attempt := range recorded.Attempts {
		if attempt.Receipt == nil {
			return judged, false
		}
		reasons := Reasons(m, attempt)
		if attempt.SetAside {
			lostTo = appendNew(lostTo, reasons...)
			continue
		}
		if Lost(reasons) {
			lostTo, judged.Lost = appendNew(lostTo, reasons...), judged.Lost.Add(withOutside(attempt))
			if rules.BoundsCutReplies {
				judged.Lost = judged.Lost.Add(attempt.Unknown())
			}
			switch {
			case replacedFreely(attempt, reasons):
			case isInterruption(reasons) && interruptions < rules.Interruptions:
				interruptions++
			default:
				replaced++
			}
			done = replaced > rules.Replacements
			continue
		}
		completed, kept, lostTo = append(completed, attempt), appendNew(kept, reasons...), nil
		judged.Recorded = judged.Recorded.Add(withOutside(attempt))
		if rules.BoundsCutReplies {
			judged.Unknown = judged.Unknown.Add(attempt.Unknown())
		}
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
		judged.Versions = versionsOf(completed)
		addSpend(&judged, completed)
		addEffort(&judged, completed)
		addDearerTry(&judged, recorded)
		addCarryover(&judged, completed, run.Prices(), rules)
	}
	return judged, done
}

func withOutside(attempt *history.Attempt) usage.Spend {
	reported := attempt.Receipt.Outside.Spent
	return attempt.Spend.Add(usage.Spend{Tokens: reported.Tokens.Or(0), USD: reported.USD.Or(0)})
}

// addSpend gives a cell what its completed attempts spent, as far as that is known.
func addSpend(judged *cell.Cell, completed []*history.Attempt) {
	tokens, metered := usage.None(), usage.Spend{}
	judged.SelfReported = opt.Of[int64](0)
	judged.Outside = completed[0].Receipt.Outside.Spent
	for i, attempt := range completed {
		if i > 0 {
			judged.Outside = judged.Outside.Add(attempt.Receipt.Outside.Spent)
		}
		metered = metered.Add(attempt.Spend)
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
