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
	tasks  map[*manifest.Task]*taskRecord
}

// taskRecord is what a session has shown of whether a task fails alone.
type taskRecord struct {
	answered bool
	// passed counts the provider's failures after which it answered again. beforeCanary says that the canary followed a loss.
	passed       int
	beforeCanary bool
}

func (r *taskRecord) failsAlone() bool {
	return r.beforeCanary || r.passed >= aloneLosses && !r.answered
}

func (s *streak) taskOf(attempt *history.Attempt) *taskRecord {
	if s.tasks == nil {
		s.tasks = map[*manifest.Task]*taskRecord{}
	}
	if s.tasks[attempt.Cell.Task] == nil {
		s.tasks[attempt.Cell.Task] = &taskRecord{}
	}
	return s.tasks[attempt.Cell.Task]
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
			s.taskOf(loss).beforeCanary = true
		case byProvider:
			s.taskOf(loss).passed++
		}
	}
	s.losses = lasting
}

func (s *streak) noteAnswers(attempt *history.Attempt) {
	if !attempt.Cell.IsCanary() && wasAnswered(attempt) {
		s.taskOf(attempt).answered = true
	}
}

// excusable returns the losses that an outage may have caused. A cell is excused once, so that it cannot strand the run.
func (s *streak) excusable() []*history.Attempt {
	return slices.DeleteFunc(slices.Clone(s.losses), func(loss *history.Attempt) bool {
		return loss.Cell.IsCanary() || s.taskOf(loss).failsAlone() ||
			slices.ContainsFunc(loss.Cell.Attempts, func(other *history.Attempt) bool { return other.Excused })
	})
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
