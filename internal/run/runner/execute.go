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
	"paircheck/internal/run/fleet"
)

// Stop is why a run ended with work left. The same command resumes it.
type Stop struct {
	Cause event.StopCause
	Err   error
}

// Execute runs what is left of the study. Closing finish lets running attempts end and starts no more;
// ending ctx interrupts them. An error means that nothing was launched.
func (p *Prepared) Execute(ctx context.Context, finish <-chan struct{}, observer Observer) (_ *Stop, err error) {
	if p.finished() {
		observer.Begin(Status{Cells: len(p.earlier.Cells), Done: len(p.earlier.Cells), Spent: p.earlier.Spent})
		return nil, nil
	}
	var database *fleet.Database
	if p.options.Fleet != "" {
		if database, err = fleet.Connect(ctx, p.options.Fleet); err != nil {
			return nil, err
		}
		defer database.Close()
		database.Notice = p.options.Notice
		if err := p.checkSameFleet(ctx, database); err != nil {
			return nil, err
		}
	}
	writer, err := p.Folder.Lock()
	if err != nil {
		return nil, err
	}
	defer writer.Close() // every event was durable when it was written
	defer func() { _ = paths.Remove(p.host.Scratch) }()
	if err := p.open(ctx, writer); err != nil {
		return nil, err
	}
	providers, err := p.connect()
	if err != nil {
		return nil, err
	}
	defer providers.close()
	s := &session{Prepared: p, writer: writer, providers: providers, observer: observer}
	if database != nil {
		if s.crew, err = p.coordinate(ctx, database, writer); err != nil {
			return nil, err
		}
		defer s.dismiss(ctx)
	}
	return s.run(ctx, finish), nil
}

// open brings the folder to where attempts can be launched.
func (p *Prepared) open(ctx context.Context, writer *ledger.Writer) error {
	// Another runner may have come and gone since Prepare looked.
	run, err := p.Folder.Load()
	if err != nil && !errors.Is(err, ledger.ErrNoRun) {
		return err
	}
	if seen := cmp.Or(p.earlier, p.superseded); (run == nil) != (seen == nil) || run != nil && run.Head != seen.Head {
		return problem.At(problem.Pos{File: string(p.Folder)}, "another paircheck has just used this folder", "run the command again")
	}
	if err := p.setUp(writer); err != nil {
		return problem.New("cannot set up the run: "+err.Error(), makeRoom)
	}
	if err := p.preflight(ctx); err != nil {
		return err
	}
	if p.superseded != nil {
		if err := writer.SetAside(); err != nil {
			return err
		}
		run, p.Manifest.Superseded = nil, p.superseded.Spent
	}
	if err := p.beginSession(writer, run); err != nil {
		return problem.New("cannot write the ledger: "+err.Error(), makeRoom)
	}
	return nil
}

// beginSession takes a nil run for a new one.
func (p *Prepared) beginSession(writer *ledger.Writer, run *history.Run) (err error) {
	if run == nil {
		err = writer.Begin(p.Manifest)
	} else {
		err = writer.Continue(run)
	}
	if err != nil {
		return err
	}
	session := event.Session{Version: label.Of(version.String()), Budget: p.study.Budget}
	if p.options.Fleet != "" && run != nil && run.Session.Fleet != "" {
		// What is open is with the fleet, and will be adopted.
		session.Fleet = run.Session.Fleet
		return writer.Emit(event.Event{Session: &session})
	} else if p.options.Fleet != "" {
		session.Fleet = fleet.NewID()
	}
	if err := writer.Emit(event.Event{Session: &session}); err != nil {
		return err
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
	return errors.Join(p.frozen.Inputs.Save(p.host.Inputs), p.frozen.Programs.Save(p.host.Programs), p.host.Sandbox.Prepare())
}

// closeCutOff gives a receipt to each attempt whose runner died.
func closeCutOff(writer *ledger.Writer) error {
	var receipts []event.Event
	writer.View(func(run *history.Run) {
		for _, attempt := range run.Attempts {
			if attempt.Receipt == nil {
				receipts = append(receipts, cutOff(attempt))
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
