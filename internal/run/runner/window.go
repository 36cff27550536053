package runner

import (
	"slices"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

const (
	// longestWait covers a daily quota, and not a weekly one.
	longestWait = 25 * time.Hour
	// longestGuess is how often a provider that names no reset time is asked, in the end.
	longestGuess = 15 * time.Minute
	// maxFruitless is how many windows in a row may be used up with nothing to keep. A block needs two to give up on restarts.
	maxFruitless = 3
)

// window is what a session knows of a provider's usage window.
type window struct {
	// cut is the first attempt that the window has refused since the last wait. No attempt starts while it is set.
	cut *history.Attempt
	// resets is the latest time that those refusals gave, if any did.
	resets time.Time
	// recalled says that an earlier session met the refusal.
	recalled bool

	// closedAt is when the window closed on arm and model. It is zero once the window has opened again.
	closedAt time.Time
	arm      *manifest.Arm
	model    label.Label
	// waits counts the waits since then.
	waits int

	// aloneUntil is how many blocks must be done before attempts run side by side again.
	aloneUntil int
	// kept is how many attempts counted at the last wait, and fruitless how many windows in a row have added none.
	kept, fruitless int
}

// observe notices that the window has opened. A helper on another model may be answered while it is closed.
func (w *window) observe(attempt *history.Attempt, lost bool) {
	answered := slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool {
		return e.Request.Generates && e.Request.Model == w.model && e.Reply != nil && e.Reply.Outcome == event.Answered
	})
	arm := attempt.Cell.Arm
	if w.cut == nil && (answered && sameAccount(arm, w.arm) || !lost && arm == w.arm) {
		w.closedAt, w.waits = time.Time{}, 0
	}
}

func sameAccount(a, b *manifest.Arm) bool {
	return b != nil && a.Provider == b.Provider && a.Login == b.Login
}

// close takes an attempt that the window cut. resets may be zero.
func (w *window) close(attempt *history.Attempt, model label.Label, resets, now time.Time) {
	if w.cut == nil {
		w.cut, w.arm, w.model = attempt, attempt.Cell.Arm, model
	}
	if resets.After(w.resets) {
		w.resets = resets
	}
	if w.closedAt.IsZero() {
		w.closedAt = now.Round(0) // by the wall clock
	}
}

// wakeAt returns when to ask again, and whether that is within the longest wait.
// The pause doubles while the window stays closed, whatever time the provider gives.
func (w *window) wakeAt(now time.Time) (at time.Time, within bool) {
	at = now.Round(0).Add(min(time.Second<<min(w.waits, 20), longestGuess))
	// A reset time is rounded to the second.
	if reset := w.resets.Add(time.Second / 2); reset.After(at) {
		at = reset
	}
	return at, at.Sub(w.closedAt) <= longestWait
}

// tally takes the number of attempts that count before a wait, and reports whether waiting still gets the run anywhere.
func (w *window) tally(kept int) (worthwhile bool) {
	// The first window of a session may have been nearly used up by other work.
	isFirst := w.aloneUntil == 0
	switch {
	case isFirst || kept > w.kept:
		w.fruitless = 0
	case w.waits == 0:
		w.fruitless++
	}
	w.kept = kept
	return w.fruitless < maxFruitless
}

// holdsBack reports whether no paid attempt may start now. The first block after a wait runs one attempt at a time:
// a window that is still closed then costs one refusal, and an open one goes to that block first.
func (w *window) holdsBack(s *schedule) bool {
	return len(s.unchecked) == 0 && (w.cut != nil || len(s.running) > 0 && s.progress.Blocks() < w.aloneUntil)
}
