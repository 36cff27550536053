package validity

import (
	"maps"
	"slices"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/usage"
)

// selfReportReasons returns what the agent's own output, and the state that it left, show to be wrong.
func selfReportReasons(receipt *event.Receipt) []cell.Reason {
	var reasons []cell.Reason
	for _, hook := range slices.Sorted(maps.Keys(receipt.SelfReport.Hooks)) {
		if receipt.SelfReport.Hooks[hook].Broken > 0 {
			reasons = append(reasons, cell.HookFault.With(string(hook)))
		}
	}
	for _, addon := range receipt.SelfReport.Failed {
		reasons = append(reasons, cell.AddonFailed.With(string(addon)))
	}
	if receipt.CandidateModified {
		reasons = append(reasons, cell.CandidateModified)
	}
	if receipt.SelfReport.Contradiction != "" {
		reasons = append(reasons, cell.ProtocolError.With(string(receipt.SelfReport.Contradiction)))
	}
	return reasons
}

// selfReported returns the tokens that the agent says it used.
func selfReported(attempt *history.Attempt) opt.Value[int64] {
	if len(attempt.Receipt.SelfReport.Usage) == 0 {
		return opt.Value[int64]{}
	}
	return sum(attempt.Receipt.SelfReport.Usage).Total
}

func sum(passes []usage.Usage) usage.Tokens {
	tokens := usage.None()
	for _, pass := range passes {
		tokens = tokens.Add(pass.Tokens())
	}
	return tokens
}

// unmeteredReasons judges an attempt that ran without the meter, by what the agent reports.
func unmeteredReasons(attempt *history.Attempt) []cell.Reason {
	passes, bound := attempt.Receipt.SelfReport.Usage, attempt.Cell.Spec.Bound()
	switch {
	case attempt.Spend.Tokens == 0 && attempt.Receipt.Ending == event.Exited && !Solved(attempt):
		return []cell.Reason{cell.ZeroWork}
	case attempt.Spend.Tokens == 0 || attempt.Receipt.Ending == event.TimedOut ||
		attempt.Receipt.Ending == event.Exited && attempt.Receipt.ExitCode.Or(0) > event.Signalled:
		// A killed agent prints no total.
		return []cell.Reason{cell.UsageMissing}
	case !slices.ContainsFunc(passes, func(pass usage.Usage) bool { return pass.Model == "" || model.Matches(bound, pass.Model) }):
		return []cell.Reason{cell.ModelMismatch.With(string(passes[0].Model))}
	}
	return nil
}
