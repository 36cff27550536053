package runner

import (
	"context"
	"path/filepath"

	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/run/attempt"
	"paircheck/internal/study"
)

// TempRun is a study that is frozen as for a paid run, but into a temporary folder, to be tried for free.
// It needs no key, and neither reads nor writes the study's run folders.
type TempRun struct {
	Manifest manifest.Manifest
	Warnings []string
	Host     *attempt.Host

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
	temp := &TempRun{Manifest: p.Manifest, Warnings: p.Warnings, Host: p.host, prepared: p}
	if err := p.writeInputs(); err != nil {
		temp.Close()
		return nil, problem.New("cannot set up the tasks: "+err.Error(), makeRoom)
	}
	if err := p.pinImages(ctx); err != nil {
		temp.Close()
		return nil, err
	}
	return temp, nil
}

// Spec returns what an arm's attempt at a task would be, by their indexes in the manifest.
func (s *TempRun) Spec(task, arm int) attempt.Spec {
	m := &s.Manifest
	return attempt.Spec{Spec: m.Tasks[task].Specs[arm], Task: &m.Tasks[task], Arm: &m.Arms[arm], Git: m.Git, Prices: m.Prices.Table()}
}

// Close removes the temporary folder.
func (s *TempRun) Close() {
	s.prepared.Close()
	_ = paths.Remove(s.Host.Scratch) // nothing in it is evidence
}
