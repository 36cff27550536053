package runner

import (
	"cmp"
	"context"
	"errors"
	"os"

	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/version"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/run/attempt"
)

// Stop is why a run ended with work left. The same command resumes it.
type Stop struct {
	Cause event.StopCause
	Err   error
}

// Execute runs what is left of the study. Closing finish lets running attempts end and starts no more;
// ending ctx interrupts them. An error means that nothing was launched.
func (p *Prepared) Execute(ctx context.Context, finish <-chan struct{}, observer Observer) (*Stop, error) {
	// Both hold the whole history, which a report then reads again.
	defer func() { p.earlier, p.options.Executor = nil, nil }()
	if p.finished() {
		observer.Begin(Status{Cells: len(p.earlier.Cells), Done: len(p.earlier.Cells), Spent: p.earlier.Spent})
		return nil, nil
	}
	executor := p.options.Executor
	fleet, err := p.connect(ctx)
	if err != nil {
		return nil, err
	}
	writer, err := p.Folder.Lock()
	if err != nil {
		executor.Close(ctx)
		return nil, err
	}
	defer writer.Close() // every event was durable when it was written
	defer func() { _ = paths.Remove(p.host.Scratch) }()
	defer executor.Close(ctx)
	// Read first, since the new session goes on with that very history.
	afterOutage := p.earlier != nil && p.earlier.Stopped != nil && p.earlier.Stopped.Cause == event.StopOutage
	if err := p.open(ctx, writer, fleet); err != nil {
		return nil, err
	}
	adopted, err := executor.Begin(ctx, p.work(writer, observer.Notice))
	if err != nil {
		return nil, err
	}
	s := &session{Prepared: p, writer: writer, executor: executor, observer: observer, afterOutage: afterOutage}
	return s.run(ctx, finish, adopted), nil
}

// connect returns the fleet of this session, which is empty for this machine.
func (p *Prepared) connect(ctx context.Context) (label.Label, error) {
	var earlier label.Label
	if p.earlier != nil {
		earlier = p.earlier.Session.Fleet
	}
	fleet, err := p.options.Executor.Connect(ctx, earlier, p.awaitsFleet())
	if errors.Is(err, ErrAwaited) {
		err = p.explainAwaited(err)
	}
	return fleet, err
}

func (p *Prepared) awaitsFleet() bool {
	return p.earlier != nil && p.earlier.AwaitsFleet() && !p.options.Abandon
}

func (p *Prepared) explainAwaited(err error) error {
	return problem.At(problem.Pos{File: string(p.Folder)}, err.Error(),
		"resume it with the same --fleet as before, which brings them in; if that database is lost, add --abandon")
}

func (p *Prepared) work(writer *ledger.Writer, notice func(string)) Work {
	return Work{
		Study: p.study, Manifest: &p.Manifest, Folder: p.Folder, Ledger: writer, Host: p.host, Keys: p.keys,
		Interpreters: p.frozen.Interpreters, Hidden: p.private().Folders, Notice: notice,
	}
}

// open brings the folder to where attempts can be launched.
func (p *Prepared) open(ctx context.Context, writer *ledger.Writer, fleet label.Label) error {
	// Another runner may have come and gone since Prepare looked.
	seen := cmp.Or(p.earlier, p.superseded)
	run, err := p.Folder.Reload(seen)
	if err != nil && !errors.Is(err, ledger.ErrNoRun) {
		return err
	}
	if run != seen {
		return problem.At(problem.Pos{File: string(p.Folder)}, "another paircheck has just used this folder", "run the command again")
	}
	if err := p.setUp(writer); err != nil {
		return withAdvice(err, "cannot set up the run", attempt.MakeRoom)
	}
	if err := p.preflight(ctx); err != nil {
		return err
	}
	if p.superseded != nil {
		if err := writer.SetAside(); err != nil {
			return err
		}
		run = nil
		p.Manifest.Superseded, p.Manifest.SupersededUnseen = p.superseded.Repriced(p.Manifest)
	}
	if err := p.beginSession(writer, run, fleet); err != nil {
		return problem.New("cannot write the ledger: "+err.Error(), attempt.MakeRoom)
	}
	return nil
}

// beginSession takes a nil run for a new one.
func (p *Prepared) beginSession(writer *ledger.Writer, run *history.Run, fleet label.Label) (err error) {
	sameFleet := run != nil && fleet != "" && run.Session.Fleet == fleet
	if run == nil {
		err = writer.Begin(p.Manifest)
	} else {
		err = writer.Continue(run)
	}
	if err != nil {
		return err
	}
	session := event.Session{Version: label.Of(version.String()), Budget: p.study.Budget, Fleet: fleet, Updated: p.frozen.Updated}
	if err := writer.Emit(event.Event{Session: &session}); err != nil {
		return err
	}
	if sameFleet {
		return nil // its open attempts may still be running
	}
	return closeCutOff(writer)
}

func (p *Prepared) setUp(writer *ledger.Writer) error {
	if err := writer.ClaimScratch(p.host.Scratch); err != nil {
		return err
	}
	// Inputs are flushed only once they are all there, so those of a run that never began may be torn.
	if p.earlier == nil && p.superseded == nil {
		if err := paths.Remove(p.Folder.Inputs().Dir); err != nil {
			return err
		}
	}
	return p.writeInputs()
}

// writeInputs gives the host its scratch folder and the frozen inputs.
func (p *Prepared) writeInputs() error {
	defer p.frozen.Close()
	if err := os.Mkdir(p.host.Scratch, 0o700); err != nil {
		return err
	}
	for path, hash := range p.frozen.Interpreters {
		p.host.Guard.Watch(path, hash)
	}
	return errors.Join(p.saveSnapshot(), p.host.Sandbox.Prepare())
}

// withAdvice gives an error a next step, unless it has one.
func withAdvice(err error, what, fix string) error {
	if advised, has := errors.AsType[*problem.Error](err); has {
		return advised
	}
	return problem.New(what+": "+err.Error(), fix)
}

// closeCutOff gives a receipt to each attempt whose runner died before its work was stored.
func closeCutOff(writer *ledger.Writer) error {
	var receipts []event.Event
	writer.View(func(run *history.Run) {
		for _, attempt := range run.Attempts {
			if !attempt.AgentEnded() {
				receipts = append(receipts, attempt.CutOff())
			}
		}
	})
	for _, receipt := range receipts {
		if err := writer.Emit(receipt); err != nil {
			return err
		}
	}
	return nil
}
