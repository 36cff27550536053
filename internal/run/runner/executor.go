package runner

import (
	"context"
	"errors"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/run/attempt"
	"paircheck/internal/study"
)

// Executor is where a session's attempts run: on this machine, or on a fleet.
// Only the goroutine that decides calls its methods.
type Executor interface {
	// Keys returns each arm's real key, as far as this machine needs it.
	Keys(*study.Study) ([]string, error)
	// Connect comes before anything is written. It takes the fleet of the run's last session, if there was one,
	// and returns the fleet of this session, which is empty for this machine.
	// If awaited, that fleet still has attempts, and an executor that cannot bring them in returns ErrAwaited.
	Connect(ctx context.Context, earlier label.Label, awaited bool) (label.Label, error)
	// Begin readies the executor for a session. It returns the attempts that it takes over from an earlier one.
	Begin(context.Context, Work) ([]Launch, error)
	// Changed signals that Slots may have a new answer.
	Changed() <-chan struct{}
	// Slots returns how many attempts can run at a time, which is 0 while none can. An error stops the run.
	Slots() (int, error)
	// HasRoom reports whether another attempt can start while so many run, and the session allows limit.
	HasRoom(running, limit int, restOfBlock bool) bool
	// Launch assigns a cell's next attempt, or the check that is left of its last one.
	Launch(*history.Cell, attempt.Spec, Terms) Launch
	// Release frees the slot of a cell whose attempt has ended.
	Release(*history.Cell)
	// Withdraw ends the attempts that are assigned and have not begun.
	Withdraw()
	// Close follows every Connect that succeeded.
	Close(context.Context)
}

// Terms is what the session has learnt that bears on an attempt's meter.
type Terms struct {
	// Retries is how often it asks again for one request.
	Retries int `json:"retries"`
	// Typical is what a request of the arm's main loop has cost.
	Typical usage.Spend `json:"typical"`
}

// ErrAwaited refuses a session that would take paid attempts for lost, and run them again.
var ErrAwaited = errors.New("some of this run's attempts are still with a fleet")

// Work is what an executor needs of a session.
type Work struct {
	Study    *study.Study
	Manifest *manifest.Manifest
	Folder   ledger.Folder
	Ledger   *ledger.Writer
	Host     *attempt.Host
	Keys     []string
	// Interpreters maps the host's programs that agents need to their hashes.
	Interpreters map[string]digest.Hash
	// Hidden lists the folders that no agent may see.
	Hidden []string
	Notice func(string)
}

// Launch is an attempt that has a place to run.
type Launch struct {
	Cell *history.Cell
	// Worker is empty on this machine.
	Worker label.Label
	// Run is called on a goroutine of its own, once the attempt is reserved.
	// It returns when the ledger has a receipt, checked or not, or with an Unfinished.
	Run func(context.Context) error
}

// Unfinished says that an attempt has no receipt yet, and why the run must stop. The next session takes it over.
type Unfinished struct{ Stop }

func (u Unfinished) Error() string { return u.Err.Error() }
