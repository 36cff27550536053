package runner

import (
	"context"
	"strings"

	"paircheck/internal/evidence/manifest"
	"paircheck/internal/sandbox"
)

// chooseSandbox takes the study's level, or else the earlier run's, or else the default.
func (p *Prepared) chooseSandbox(ctx context.Context) (sandbox.Level, error) {
	level, chosen := p.study.Sandbox.Get()
	// A paid run goes without isolation only while its study says so.
	if !chosen && p.earlier != nil && (p.options.Rehearse || p.earlier.Manifest.Sandbox != manifest.Unisolated) {
		level, chosen = sandbox.Level(p.earlier.Manifest.Sandbox), true
	}
	if !chosen {
		level = sandbox.Default
	} else if p.finished() {
		return level, nil
	}
	if level == sandbox.Process {
		p.warnUnisolated(sandbox.Bwrap.Probe(ctx))
		return level, nil
	}
	err := level.Probe(ctx)
	switch {
	case err == nil:
		return level, nil
	case !chosen && p.free():
		p.warnUnisolated(err)
		return sandbox.Process, nil
	}
	return level, level.Explain(p.study.Pos("sandbox"), err)
}

// free reports whether a script stands in for the model.
func (p *Prepared) free() bool { return p.options.temporary || p.options.Rehearse }

func (p *Prepared) warnUnisolated(obstacle error) {
	warning := sandbox.Unisolated{Obstacle: obstacle, Stake: sandbox.Paid}
	chosen, aboutToPay := p.study.Sandbox.Known(), !p.free() && !p.options.DryRun
	switch {
	case p.free() && chosen:
		warning.Stake = sandbox.Scripted
	case p.free() && obstacle != nil:
		warning.Stake = sandbox.Refused
	case p.free(): // only this rehearsal's folder holds it to the level
		warning.Stake = sandbox.Rehearsed
	}
	var steps []string
	if aboutToPay && obstacle == nil { // the line was probably written on another machine
		steps = append(steps, "press Ctrl-C twice now")
	}
	if chosen {
		steps = append(steps, sandbox.RemoveLine(p.study.Pos("sandbox").String()))
	}
	if aboutToPay || p.earlier != nil { // a run keeps the level that it began with
		steps = append(steps, "start a new run with another --out")
	}
	warning.Step = strings.Join(steps, ", and ")
	p.Unisolated = &warning
}
