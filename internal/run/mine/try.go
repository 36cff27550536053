package mine

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/check"
)

// try writes a task under a hidden name, and gives it its own only once it is proved sound.
// tried is false if the draft was settled without that.
func (m *miner) try(ctx context.Context, c candidate, d *draft) (tried bool, err error) {
	d.drop(c.fill(ctx, d))
	d.Test = d.commands.Test
	if d.Dropped == "" && d.Test == "" {
		d.Dropped = NoCommand
	}
	if ctx.Err() != nil || d.Dropped != "" || m.wasDropped(d) {
		return false, ctx.Err()
	}
	folder, trial := filepath.Join(m.Out, tryingPrefix+d.Task), m.trial(d)
	p := &proof{miner: m, draft: d, cache: paths.NewScratchIn(m.scratch), evidence: evidence{ownTests: d.ownTests}}
	defer func() { err = errors.Join(err, paths.Remove(folder), paths.Remove(p.cache)) }()
	failure := p.prove(ctx, folder)
	switch {
	case ctx.Err() != nil:
		return true, ctx.Err()
	case failure != nil:
		d.Dropped, d.Detail = CannotTry, failure.Error()
		if isSetupFailure(failure) {
			d.Detail = d.Detail[setupFailure().FindStringIndex(d.Detail)[0]:] // less the name of a folder that is gone
			d.Cause = strings.Join(distinct([]string{"its setup failed", causeIn(d.Detail)}), ", as ")
		}
		if !m.Setup.Known() && d.commands.Setup != "" {
			d.Detail += "\nThe setup was guessed; --setup replaces it: " + d.commands.Setup
		}
	case d.Dropped == Slow:
		return true, nil
	case d.Dropped == "":
		if err := p.finish(folder); err != nil {
			return true, err
		}
	}
	return true, m.remember(d, trial)
}

// proof is the trial of one draft.
type proof struct {
	miner *miner
	*draft
	evidence evidence
	host     *attempt.Host
	spec     attempt.Spec
	// cache holds what its runs compiled.
	cache string
}

// prove leaves the draft's Dropped empty if it is sound. An error means that it could not be tried.
func (p *proof) prove(ctx context.Context, folder string) (err error) {
	if err := p.miner.write(p.draft, folder); err != nil {
		return err
	}
	load := func() (err error) {
		p.host, p.spec, err = p.miner.loader.Load(ctx, folder, func(string) { p.enter(SettingUp) })
		return err
	}
	if p.maker == nil {
		err = load()
	} else {
		err = p.maker.prepare(ctx, p, load)
	}
	// One run a side shows most flaws. Even where other tasks have tested the solved files, the solution itself runs once.
	e, solved := &p.evidence, false
	for rounds := p.miner.Rounds; err == nil && p.Dropped == ""; {
		switch {
		case len(e.after) == 0, len(e.before) > 0 && (len(e.after) < rounds || !solved):
			solved, err = true, p.runAfter(ctx)
		case len(e.before) < rounds:
			err = p.runBefore(ctx)
		default:
			return nil
		}
		if last := e.after[len(e.after)-1]; err == nil && p.Dropped == "" && !last.Checker.Known() {
			p.Dropped, p.Cause, p.Detail = Reason(check.FailsAfterSolution), "they run out of time; see --timeout", last.Output()
		}
		if err == nil && p.Dropped == "" && len(e.before) > 0 {
			p.judge()
		}
	}
	return err
}

func (p *proof) judge() {
	reason, soundness := p.evidence.judge()
	after := p.evidence.after
	// More runs tell a broken test from a flaky one.
	if reason == "" || soundness.Flaw == check.FailsAfterSolution && len(after) < p.miner.Rounds {
		return
	}
	p.Dropped, p.Detail = reason, strings.TrimSpace(soundness.Cause+"\n"+soundness.Output)
	var causes []string
	if soundness.Flaw == check.PassesUntouched {
		causes = distinct([]string{p.evidence.excuse(p.Function)})
	}
	if len(causes) > 0 || soundness.Flaw == check.FailsAfterSolution || reason == Skipped || reason == cannotJudge {
		p.Cause = strings.Join(distinct(slices.Concat(causes, []string{causeIn(soundness.Output)}, p.gaps)), "; ")
	}
}

func (p *proof) runAfter(ctx context.Context) error {
	p.enter(TestingAfter)
	r, cut, err := p.run(ctx, true, p.patience(), math.MaxInt64)
	if cut {
		p.Dropped = Slow
	}
	p.evidence.after = append(p.evidence.after, r)
	if err == nil && p.maker != nil {
		p.maker.share(p.draft, r, cut)
	}
	return err
}

func (p *proof) runBefore(ctx context.Context) error {
	p.enter(TestingBefore)
	const leastRoom = 400 << 20
	limit, room, otherwise := p.patience(), int64(math.MaxInt64), Slow
	// A commit may well fix a hang. But where our own edit causes one, every failed attempt would wait it out,
	// and an endless loop may fill the memory.
	if p.maker != nil {
		limit, room, otherwise = p.miner.pace.patience(), leastRoom, Hangs
		for _, r := range p.evidence.after {
			limit, room = max(limit, slowFactor*r.took), max(room, 2*r.memory)
		}
	}
	r, cut, err := p.run(ctx, false, limit, room)
	if cut || p.maker != nil && err == nil && !r.Checker.Known() {
		p.Dropped = otherwise
	}
	p.evidence.before = append(p.evidence.before, r)
	return err
}

func (p *proof) patience() time.Duration {
	if p.patient {
		return p.miner.Timeout
	}
	return p.miner.pace.patience()
}

// run says whether it was cut short, before the task's own timeout.
func (p *proof) run(ctx context.Context, solve bool, limit time.Duration, room int64) (r run, cut bool, err error) {
	task, spec := *p.spec.Task, p.spec
	task.CheckTimeout, spec.Task = manifest.Duration(min(limit, p.miner.Timeout)), &task
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	visit := &visit{from: []string{p.cache}, to: p.cache, room: room, stop: stop}
	if p.maker != nil {
		visit.from = append(visit.from, p.maker.cache)
		if solve {
			visit.to = p.maker.cache
		}
	}
	r.Trial, err = check.Try(ctx, p.host, spec, solve, visit)
	r.measured = visit.measured
	if r.memory > room {
		return r, true, nil
	}
	p.miner.pace.note(r.took)
	return r, err == nil && !r.Checker.Known() && limit < p.miner.Timeout, err
}

// finish gives a sound task its final check and prompt, and its name.
func (p *proof) finish(folder string) error {
	required := p.evidence.required()
	if p.ExitStatusOnly = len(required.TurnGreen)+len(required.StayGreen) == 0; p.ExitStatusOnly {
		p.commands.Recorded = ""
	}
	if p.Tests == Visible {
		p.prompt += "\n\n" + askToPass(p.evidence.failing(), p.programs, p.commands)
	}
	if err := p.miner.writeTerms(p.draft, folder, required); err != nil {
		return err
	}
	return os.Rename(folder, filepath.Join(p.miner.Out, p.Task))
}

var setupFailure = lazy.Regexp(`setup (?:exited|ran out)`)

func isSetupFailure(err error) bool { return setupFailure().MatchString(err.Error()) }
