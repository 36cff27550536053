package estimate

import (
	"slices"

	"paircheck/internal/analysis/direct"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/trace"
)

// isWhole reports whether a trace has all of every reply that the agent got.
func isWhole(attempt *history.Attempt, read trace.Trace) bool {
	traced := map[int]bool{}
	for _, step := range read.Steps {
		traced[step.Number] = !step.Answer.Cut
	}
	return len(traced) > 0 && !slices.ContainsFunc(attempt.Exchanges, func(exchange history.Exchange) bool {
		return exchange.Request.Generates && exchange.Reply != nil && exchange.Reply.Outcome == event.Answered && !traced[exchange.Request.Number]
	})
}

// verdict says why the attempt was not followed, once it has ended so. It is empty if it was.
func (p *player) verdict(receipt event.Receipt, isControl bool) direct.Departure {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	recorded := p.attempt.Receipt
	switch {
	case blocked(receipt) > blocked(*recorded):
		return direct.Blocked
	case p.departure != "":
		return p.departure
	case slices.ContainsFunc(p.played, newlyFails):
		return direct.CallFailed
	case p.needed() > 0:
		return direct.EndedEarly
	case passed(receipt) != passed(*recorded):
		return direct.OtherOutcome
	case isControl && drifts(p.played):
		return direct.OtherOutput
	}
	return ""
}

func blocked(receipt event.Receipt) (calls int) {
	for _, runs := range receipt.SelfReport.Hooks {
		calls += runs.Blocked
	}
	return calls
}

func passed(receipt event.Receipt) bool {
	return receipt.Check != nil && receipt.Check.ExitCode.Or(1) == 0
}

// newlyFails counts failures, since results of calls that ran side by side come in any order.
func newlyFails(request direct.Replayed) bool {
	failures := func(results []trace.Result) (count int) {
		for _, result := range results {
			if result.Failed {
				count++
			}
		}
		return count
	}
	return failures(request.Now.Results) > failures(request.Before.Results)
}

// drifts reports whether the tools' output is further from the recording's than times, names and orders make it.
func drifts(played []direct.Replayed) bool {
	const leastBytes, share = 2000, 0.2
	var then, now int
	for _, request := range played {
		for _, result := range request.Before.Results {
			then += result.Bytes
		}
		for _, result := range request.Now.Results {
			now += result.Bytes
		}
	}
	return max(now-then, then-now) > max(leastBytes, int(share*float64(then)))
}
