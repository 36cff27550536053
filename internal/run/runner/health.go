package runner

import (
	"slices"
	"time"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// health follows one arm's luck with its provider, to tell an outage from a cell that keeps failing.
type health struct {
	// lastAnswer is when an attempt that the provider answered last ended, as finely as the ledger keeps time.
	lastAnswer time.Time
	// losses holds the attempts lost since then, and unexcused the part that the ledger has yet to excuse.
	losses, unexcused []*history.Attempt
	// canary is the arm's, if it has one.
	canary *history.Cell
	// canaryUnanswered says that it has run since the last answer.
	canaryUnanswered bool
	// invalidInARow counts attempts without a usable outcome, whatever the reason.
	invalidInARow int
}

const (
	// outageLosses is one more than a single cell can lose.
	outageLosses = 4
	longestPause = 15 * time.Second
	// maxInvalidInARow stops a study that would pay for its whole schedule and learn nothing.
	maxInvalidInARow = 20
)

// observe takes a finished attempt, and whether the provider or the machine lost it.
func (h *health) observe(attempt *history.Attempt, lost bool, now time.Time) {
	h.canaryUnanswered = h.canaryUnanswered || attempt.Cell.IsCanary()
	if slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool {
		return e.Request.Generates && e.Reply != nil && e.Reply.Outcome == event.Answered
	}) {
		h.lastAnswer, h.losses, h.unexcused = now.Truncate(time.Millisecond), nil, nil
		h.canaryUnanswered = lost && attempt.Cell.IsCanary()
	}
	if lost {
		h.losses, h.unexcused = append(h.losses, attempt), append(h.unexcused, attempt)
	}
}

// diagnosis is what an arm's losses look like.
type diagnosis int

const (
	// chance is losses that are few, or that befell cells which ran beside answered ones.
	chance diagnosis = iota
	// unclear is one task's cells failing. Trying the next task will tell an outage from a task that the provider chokes on.
	unclear
	outage
)

// diagnose takes the last task in the run's order, which has no next one to try, and when the session began.
func (h *health) diagnose(lastTask string, began time.Time) diagnosis {
	cells, tasks := map[*history.Cell]bool{}, map[string]bool{}
	triedBefore := false
	for _, loss := range h.losses {
		if loss.Cell.IsCanary() && len(h.losses) > 1 {
			return outage
		}
		if first := loss.Cell.Attempts[0]; !first.Reserved.Before(h.lastAnswer) {
			cells[loss.Cell], tasks[loss.Cell.Task.Name] = true, true
			triedBefore = triedBefore || first.Excused && first.Reserved.Before(began)
		}
	}
	switch many := len(cells) > 1 && len(h.losses) >= outageLosses; {
	case many && (len(tasks) > 1 || h.canary != nil): // a canary will soon tell if it is not
		return outage
	case many && tasks[lastTask] && !triedBefore: // it has the benefit of the doubt once, so that a run can always end
		return outage
	case len(tasks) == 1 && !tasks[lastTask] && len(h.losses) > 1:
		return unclear
	}
	return chance
}

// pause returns how long to wait before the next launch.
func (h *health) pause() time.Duration {
	return min(time.Second/4<<min(len(h.losses), 8), longestPause)
}

// throttle lowers the parallelism while the provider pushes back, and raises it slowly afterwards.
type throttle struct {
	limit, most int
	lowered     time.Time
}

func (t *throttle) observe(attempt *history.Attempt, now time.Time) {
	pushedBack := slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool {
		return e.Reply != nil && (e.Reply.Retries > 0 || e.Reply.Outcome == event.Unavailable)
	})
	switch {
	case attempt.Reserved.Before(t.lowered): // it says nothing about the lower limit
	case pushedBack:
		t.limit, t.lowered = max(t.limit/2, 1), now
	default:
		t.limit = min(t.limit+1, t.most)
	}
}

// resize follows a fleet's slots, and keeps a limit that was lowered.
func (t *throttle) resize(most int) {
	if t.limit == t.most {
		t.limit = most
	}
	t.limit, t.most = min(t.limit, most), most
}

// retryAt returns when the provider last said to come back, if it did.
func retryAt(attempt *history.Attempt) (at time.Time) {
	for _, exchange := range attempt.Exchanges {
		if exchange.Reply != nil && exchange.Reply.RetryAt.After(at) {
			at = exchange.Reply.RetryAt
		}
	}
	return at
}
