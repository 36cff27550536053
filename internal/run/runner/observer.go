package runner

import (
	"strings"
	"time"

	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

// Observer is told how a run is going. Its methods are called one at a time.
type Observer interface {
	Begin(Status)
	Update(Status)
	Finished(Result, Status)
	// Notice is something that the user should read now, such as why no more attempts start.
	Notice(text string)
}

type Status struct {
	Cells, Done, Running int
	Spent                usage.Spend
	// Budget is set where it is the study's size. OpenEnded says that Cells is only a ceiling.
	Budget    event.Budget
	OpenEnded bool
	// WakesAt is set while the run sleeps through a usage window. Slept adds up the session's earlier sleeps.
	WakesAt time.Time
	Slept   time.Duration
}

// Share is how much of the study's size is used, from 0 to 1.
func (s Status) Share() float64 {
	share := float64(s.Done) / float64(max(s.Cells, 1))
	if total := s.Budget.USD.Or(0); total > 0 {
		share = max(share, float64(s.Spent.USD)/float64(total))
	}
	if total := s.Budget.Tokens.Or(0); total > 0 {
		share = max(share, float64(s.Spent.Tokens)/float64(total))
	}
	return min(share, 1)
}

// Result is one finished attempt.
type Result struct {
	Task, Arm  string
	Repetition int
	Canary     bool
	Solved     bool
	Reasons    []cell.Reason
	// Ending is empty if the agent finished in good order.
	Ending string
	// Detail is the start of what the provider, the agent or the checker said about a fault.
	Detail string
	// Advice is the next step, where the attempt shows one.
	Advice string
	Spend  usage.Spend
}

func (r Result) Summary() string {
	return strings.TrimSuffix(phrase.Join(r.Reasons, ", ")+": "+r.Detail, ": ")
}
