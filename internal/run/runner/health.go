package runner

import (
	"slices"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// health tracks one arm's lost attempts, to tell an outage from a cell that keeps failing.
type health struct {
	// lastAnswer is when the latest attempt with a reply ended, to the ledger's precision.
	lastAnswer time.Time
	// losses holds the attempts lost since then. unexcused holds those that no outage event names yet.
	losses, unexcused []*history.Attempt
	// canary is the arm's, if it has one.
	canary *history.Cell
	// canaryUnanswered says that it has run since the last answer.
	canaryUnanswered bool
	// invalidInARow counts attempts without a usable outcome, whatever the reason.
	invalidInARow int
	// unmeasured counts the latest attempts whose spend is of no use, and measured the others among them, which are fewer.
	unmeasured, measured int
	streak               streak
	// lastLost is the result of the latest attempt that was lost.
	lastLost Result
	cost     requestCost
	// pricesDoubted says that the user has been told of a gateway's other price.
	pricesDoubted bool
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
	if wasAnswered(attempt) {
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
	// chance means that the losses are few, or that other cells were answered meanwhile.
	chance diagnosis = iota
	// unclear means that only one task has lost attempts. The next task will show whether the provider is down.
	unclear
	outage
)

// diagnose classifies the arm's losses. lastTask is the last in the run's order, so no other task can be tried after it.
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
	case many && (len(tasks) > 1 || h.canary != nil): // if this is wrong, the canary will soon show it
		return outage
	case many && tasks[lastTask] && !triedBefore: // only in the task's first session, or the run could never end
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
	// room is how many attempts the totals still have room for, once that has shown.
	room opt.Value[int]
}

// crowded halves the limit for the rest of the session, since the totals only get nearer.
func (t *throttle) crowded(attempt *history.Attempt, now time.Time) (lowered bool) {
	if attempt.Reserved.Before(t.lowered) || t.limit == 1 {
		return false
	}
	t.limit, t.lowered = t.limit/2, now
	t.room = opt.Of(t.limit)
	return true
}

func (t *throttle) observe(attempt *history.Attempt, now time.Time) {
	pushedBack := slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool {
		return e.Reply != nil && (e.Reply.Retries > 0 || e.Reply.Outcome == event.Unavailable)
	})
	switch {
	case attempt.Reserved.Before(t.lowered): // it began before the limit was lowered
	case pushedBack:
		t.limit, t.lowered = max(t.limit/2, 1), now
	default:
		t.limit = min(t.limit+1, t.most, t.room.Or(t.most))
	}
}

// resize follows a fleet's slots, and keeps a limit that was lowered.
func (t *throttle) resize(most int) {
	if t.limit == t.most {
		t.limit = t.room.Or(most)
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
