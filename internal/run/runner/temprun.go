package runner

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/run/attempt"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// TempRun is a study that is frozen as for a paid run, but into a temporary folder, to be tried for free.
// It needs no key, and neither reads nor writes the study's run folders.
type TempRun struct {
	Manifest manifest.Manifest
	Warnings []string
	// Unisolated is as in Prepared.
	Unisolated *sandbox.Unisolated
	Host       *attempt.Host

	prepared *Prepared
}

// NewTempRun refuses what a run would refuse before it starts an agent. Close it after use.
// notice is as in Options.
func NewTempRun(ctx context.Context, s *study.Study, notice func(string)) (*TempRun, error) {
	p, err := Prepare(ctx, s, Options{Notice: notice, temporary: true})
	if err != nil {
		return nil, err
	}
	p.Folder = ledger.Folder(filepath.Join(p.host.Scratch, "run"))
	p.host.Inputs = blob.Store{Dir: filepath.Join(p.host.Scratch, "inputs")}
	p.host.Programs = p.host.Inputs
	temp := &TempRun{Manifest: p.Manifest, Warnings: p.Warnings, Unisolated: p.Unisolated, Host: p.host, prepared: p}
	if err := p.writeInputs(); err != nil {
		temp.Close()
		return nil, withAdvice(err, "cannot set up the tasks", attempt.MakeRoom)
	}
	if err := p.pinImages(ctx); err != nil {
		temp.Close()
		return nil, err
	}
	return temp, nil
}

// Spec returns what an arm's attempt at a task would be, by their indexes in the manifest.
func (s *TempRun) Spec(task, arm int) attempt.Spec { return specIn(&s.Manifest, task, arm) }

// Add freezes another study's first task and arm, for the same Host to try. Calls may run side by side.
func (s *TempRun) Add(ctx context.Context, other *study.Study, notice func(string)) (attempt.Spec, error) {
	p, err := Prepare(ctx, other, Options{Notice: notice, temporary: true})
	if err != nil {
		return attempt.Spec{}, err
	}
	defer p.Close()
	if err := p.frozen.Inputs.Save(s.Host.Inputs); err != nil {
		return attempt.Spec{}, withAdvice(err, "cannot set up the task", attempt.MakeRoom)
	}
	return specIn(&p.Manifest, 0, 0), nil
}

func specIn(m *manifest.Manifest, task, arm int) attempt.Spec {
	return attempt.Spec{Spec: m.Tasks[task].Specs[arm], Task: &m.Tasks[task], Arm: &m.Arms[arm], Git: m.Git, Prices: m.Prices.Table()}
}

func (s *TempRun) Close() {
	s.prepared.Close()
	_ = paths.Remove(s.Host.Scratch) // nothing in it is evidence
}

// ArmRehearsal is one arm's one attempt against the rehearsal provider.
type ArmRehearsal struct {
	// If it has a refusal, no attempt was made.
	ArmPreflight
	Result  Result
	Attempt *history.Attempt
}

// RehearseArms preflights every arm, and rehearses it on one task, so many at a time. It can be called once.
// Each arm's index and outcome go to done, from any goroutine. The error is what is wrong beyond one arm.
func (s *TempRun) RehearseArms(ctx context.Context, task, parallel int, done func(arm int, outcome ArmRehearsal)) error {
	p := s.prepared
	arms, unpriced := p.preflightArms(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	p.Manifest = oneBlock(p.Manifest, task)
	writer, err := p.Folder.Lock()
	if err != nil {
		return err
	}
	defer writer.Close()
	here := &local{}
	defer here.Close(ctx)
	if _, err := here.Begin(ctx, p.work(writer, nil)); err != nil {
		return err
	}
	if err := p.beginSession(writer, nil, ""); err != nil {
		return err
	}
	var run *history.Run
	writer.View(func(begun *history.Run) { run = begun })
	session := &session{Prepared: p, writer: writer}
	var group errgroup.Group
	group.SetLimit(parallel)
	for arm, preflight := range arms {
		if preflight.Refusal != nil {
			done(arm, ArmRehearsal{ArmPreflight: preflight})
			continue
		}
		// Only this goroutine's events change its cell.
		cell := run.Cells[slices.IndexFunc(run.Cells, func(c *history.Cell) bool { return c.Arm.Name == p.Manifest.Arms[arm].Name })]
		group.Go(func() error {
			spec := SpecOf(run, cell)
			// Nothing of this is kept, and a fault is best explained by its text.
			spec.Redacted = false
			if err := cmp.Or(ctx.Err(), writer.Emit(event.Event{Attempt: spec.ID, Reserved: &event.Reserved{Cell: cell.ID}})); err != nil {
				return err
			}
			if err := cmp.Or(here.Launch(cell, spec, Terms{}).Run(ctx), ctx.Err()); err != nil {
				return err
			}
			if receipt := cell.Attempts[0].Receipt; receipt != nil {
				preflight.Add(receipt)
			}
			done(arm, ArmRehearsal{preflight, session.result(cell.Attempts[0]), cell.Attempts[0]})
			return nil
		})
	}
	return cmp.Or(group.Wait(), unpriced)
}

// oneBlock returns a rehearsal of one block of a task, without canaries.
func oneBlock(m manifest.Manifest, task int) manifest.Manifest {
	at := slices.IndexFunc(m.Blocks, func(block manifest.Block) bool { return block.Task == task })
	m.Rehearsal, m.Blocks, m.Arms = true, m.Blocks[at:at+1], slices.Clone(m.Arms)
	for i := range m.Arms {
		m.Arms[i].Canary = nil
	}
	return m
}
