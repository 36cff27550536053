package runner

import (
	"slices"
	"time"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// aloneLosses is how often the provider must fail a task, and then answer another, before the task is blamed.
const aloneLosses = 2

// streak holds an arm's lost attempts whose cause may still last.
type streak struct {
	losses []*history.Attempt
	// passed holds the provider's losses after which it answered again, and beforeCanary those that the canary followed.
	passed, beforeCanary []*manifest.Task
	answered             map[*manifest.Task]bool
}

func (s *streak) add(loss *history.Attempt) {
	s.noteAnswers(loss)
	s.losses = append(s.losses, loss)
}

// clear takes an attempt that was not lost. It may have ended late, and says nothing of the provider after its last request.
func (s *streak) clear(attempt *history.Attempt) {
	s.noteAnswers(attempt)
	asked := attempt.Reserved
	if count := len(attempt.Exchanges); count > 0 {
		asked = attempt.Exchanges[count-1].Time
	}
	var lasting []*history.Attempt
	for _, loss := range s.losses {
		switch failed, byProvider := failedAt(loss); {
		case byProvider && failed.After(asked) && loss.Cell != attempt.Cell:
			lasting = append(lasting, loss)
		case attempt.Cell.IsCanary():
			s.beforeCanary = append(s.beforeCanary, loss.Cell.Task)
		case byProvider:
			s.passed = append(s.passed, loss.Cell.Task)
		}
	}
	s.losses = lasting
}

func (s *streak) noteAnswers(attempt *history.Attempt) {
	if s.answered == nil {
		s.answered = map[*manifest.Task]bool{}
	}
	if !attempt.Cell.IsCanary() && wasAnswered(attempt) {
		s.answered[attempt.Cell.Task] = true
	}
}

// excusable returns the losses that an outage may have caused. A cell is excused once, so that it cannot strand the run.
func (s *streak) excusable() []*history.Attempt {
	return slices.DeleteFunc(slices.Clone(s.losses), func(loss *history.Attempt) bool {
		return loss.Cell.IsCanary() || s.failsAlone(loss.Cell.Task) ||
			slices.ContainsFunc(loss.Cell.Attempts, func(other *history.Attempt) bool { return other.Excused })
	})
}

func (s *streak) failsAlone(task *manifest.Task) bool {
	losses := 0
	for _, other := range s.passed {
		if other == task {
			losses++
		}
	}
	return slices.Contains(s.beforeCanary, task) || losses >= aloneLosses && !s.answered[task]
}

// failedAt returns when the provider last failed one of an attempt's requests.
func failedAt(attempt *history.Attempt) (at time.Time, failed bool) {
	for _, exchange := range slices.Backward(attempt.Exchanges) {
		if reply := exchange.Reply; reply != nil && reply.Outcome != event.Answered && reply.Outcome != event.Abandoned {
			return exchange.Time.Add(time.Duration(reply.Millis) * time.Millisecond), true
		}
	}
	return at, false
}

func wasAnswered(attempt *history.Attempt) bool {
	return slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool {
		return e.Request.Generates && e.Reply != nil && e.Reply.Outcome == event.Answered
	})
}
