// Package estimate runs a study's agents for free, to find what each candidate directly adds to their requests or takes out.
package estimate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/provider/rehearsal"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

// Options are the choices of one `estimate` command.
type Options struct {
	Design forecast.Design
	// Tasks is the most to try, or 0 for the default.
	Tasks, Parallel int
	// Progress takes a line at a time, from any goroutine.
	Progress func(line string)
}

// bench is a study, cut down to some tasks, and a provider that costs nothing.
type bench struct {
	*runner.TempRun
	machine  *runner.Machine
	launched atomic.Int64
}

func newBench(ctx context.Context, s *study.Study, tasks []study.Task, options Options) (*bench, error) {
	few := *s
	few.Tasks, few.Budget, few.Canary = tasks, event.Budget{}, false
	temp, err := runner.NewTempRun(ctx, &few, options.Progress)
	if err != nil {
		return nil, err
	}
	if temp.Unisolated != nil {
		temp.Unisolated.Warn(options.Progress)
	}
	machine, err := runner.RehearseOn(temp.Host)
	if err != nil {
		temp.Close()
		return nil, err
	}
	return &bench{TempRun: temp, machine: machine}, nil
}

func (b *bench) Close() {
	b.machine.Close()
	b.TempRun.Close()
}

// spec returns an attempt that goes through the meter whatever its arm says, and that only a count of requests limits.
func (b *bench) spec(task, arm, requests int) attempt.Spec {
	spec := b.Spec(task, arm)
	metered := *spec.Arm
	metered.MeterOff = false
	spec.Arm, spec.ID = &metered, event.IDOf("estimate", int(b.launched.Add(1)))
	spec.Limits.Requests, spec.Limits.USD, spec.Limits.Tokens = requests, manifest.Cap{}, opt.Value[int64]{}
	spec.Limits.Quiet = min(spec.Limits.Quiet, manifest.Duration(5*time.Second))
	return spec
}

// play runs an attempt. An agent that makes no request is refused, with what it printed.
func (b *bench) play(ctx context.Context, spec attempt.Spec, script rehearsal.Script, link attempt.Link) (*runner.MemorySink, error) {
	seen := &runner.MemorySink{}
	if err := cmp.Or(b.machine.Play(ctx, spec, script, seen, link), ctx.Err()); err != nil {
		return nil, err
	}
	if seen.Receipt.Trace != "" {
		return seen, nil
	}
	printed := bytes.TrimSpace(append(seen.Text(seen.Receipt.Error), seen.Text(seen.Receipt.Stderr)...))
	return nil, problem.New(
		fmt.Sprintf("the agent of arm %q made no request on task %q: %.400s", spec.Arm.Name, spec.Task.Name, cmp.Or(string(printed), "it printed no error")),
		"`paircheck check` says more about what is wrong")
}

// hookFaults notes a hook or another add-on that failed, since its arm then seems to change less than it would.
func hookFaults(arm string, receipt event.Receipt, note func(string)) {
	for _, addon := range receipt.SelfReport.Failed {
		note(fmt.Sprintf("In %s, %s did not work. `paircheck check` says why.", arm, addon))
	}
	for _, runs := range receipt.SelfReport.Hooks {
		if runs.Broken > 0 {
			note(fmt.Sprintf("A hook of %s failed, so it may not have done its work. `paircheck check` says why.", arm))
		}
	}
}

// noteEffort names the arms that differ in how much the model is to think, which no script answers to.
func noteEffort(m *manifest.Manifest, note func(string)) {
	for arm, spec := range m.Tasks[0].Specs {
		if spec.Effort != m.Tasks[0].Specs[0].Effort {
			note(fmt.Sprintf("%s has another effort. That changes only what the model writes, so it is not in the figure.", m.Arms[arm].Name))
		}
	}
}

// spread picks up to so many of a list, evenly, so that they are not all neighbours.
func spread[T any](all []T, most int) (some []T) {
	most = min(most, len(all))
	for i := range most {
		some = append(some, all[i*len(all)/most])
	}
	return some
}
