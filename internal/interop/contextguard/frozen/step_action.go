package frozen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/interop/contextguard"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
	"paircheck/internal/study/freeze"
)

// Step is one action on a study.
type Step struct {
	// Action is prepare, canary, run, resume or analyze.
	Action, Root string
	// Translate makes a native study of a suite, with the agent and the provider that the user chose.
	Translate func(contextguard.Suite) (*contextguard.Translation, error)
	// BaseURL is the provider that the environment names now, if any.
	BaseURL string
	// TotalUSD caps the whole study, until a later step gives another.
	TotalUSD opt.Value[money.USD]
	Parallel int
	// KeepGoing runs the rest of a study whose frozen analysis is already void.
	KeepGoing bool
	Out, Err  io.Writer
	Progress  runner.Observer
	Finish    <-chan struct{}
}

// StoppedError is a study that stopped early or is invalid, as opposed to a refusal.
type StoppedError struct{ error }

// RefusedError is the engine's refusal to start.
type RefusedError struct{ error }

var errDone = errors.New("the action is done")

func (s Step) warn(text string) { fmt.Fprintln(s.Err, "warning:", termtext.Lines(text)) }

// prepare writes the study, and has the engine freeze it. If that fails, it leaves the root empty for another try.
func (s Step) prepare(ctx context.Context, d design, translated *contextguard.Translation, links map[string]string) (err error) {
	if entries, err := os.ReadDir(s.Root); len(entries) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
		return problemAt(s.Root, "the output root must be new or empty", "name another folder")
	}
	writer, err := ledger.Folder(s.Root).Lock()
	if err != nil {
		return err
	}
	defer func() {
		if entries, _ := os.ReadDir(s.Root); err != nil {
			for _, entry := range entries {
				_ = paths.Remove(filepath.Join(s.Root, entry.Name()))
			}
		}
	}()
	folder := filepath.Join(s.Root, studyFolder)
	d.Files = hashFiles(translated)
	translated.Repetitions, translated.Retries, translated.Canary = Repetitions, 1, d.ThreeArms
	translated.Analysis.Review = !d.ThreeArms
	err = errors.Join(translated.Write(folder), os.WriteFile(filepath.Join(s.Root, designFile), canonical(d), 0o600), writer.Close())
	for name, target := range links {
		link := filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
	}
	if err != nil {
		return err
	}
	err = s.execute(ctx, d, func(*history.Run) error { return errDone })
	if err == nil {
		fmt.Fprintln(s.Out, termtext.Line(fmt.Sprintf("prepared the study in %s, as manifest %s", s.Root, d.hash())))
	}
	return err
}

// policy runs a design's cells in its own order, with each retry straight after its first attempt.
type policy struct {
	design
	hold func(*history.Run) error
}

func (p policy) Order() freeze.FixedOrder    { return p.fixedOrder() }
func (p policy) Hold(run *history.Run) error { return p.hold(run) }

func (policy) Next(queue *runner.Queue) *history.Cell {
	queue.RepeatFirst()
	return queue.Take()
}

// execute lets the engine run until hold says otherwise.
func (s Step) execute(ctx context.Context, d design, hold func(*history.Run) error) error {
	loaded, err := study.Load(filepath.Join(s.Root, studyFolder))
	if err != nil {
		return err
	}
	// If the environment now names another provider, such as a free local one, the prepared one must not be paid.
	if named := strings.TrimSuffix(strings.TrimRight(s.BaseURL, "/"), "/v1"); s.Action != "prepare" && named != "" && named != loaded.Arms[0].Provider.BaseURL {
		return RefusedError{problemAt(s.Root, "ANTHROPIC_BASE_URL names another provider than the one that this study was prepared with",
			"unset it, or prepare the study again in another folder")}
	}
	loaded.Uncapped = true
	if s.TotalUSD.Known() {
		loaded.Budget.USD = s.TotalUSD
	}
	plan, err := runner.Prepare(ctx, loaded, runner.Options{Out: s.Root, Parallel: s.Parallel, Notice: s.Progress.Notice, Policy: policy{d, hold}})
	if err != nil {
		return RefusedError{err}
	}
	defer plan.Close()
	if s.Action == "prepare" {
		for _, warning := range plan.Warnings {
			s.warn(warning)
		}
	} else if plan.Unisolated != nil {
		plan.Unisolated.Step = "prepare the study again in another folder"
		s.warn(plan.Unisolated.String())
	}
	stop, err := plan.Execute(ctx, s.Finish, canaryFilter{s.Progress})
	switch {
	case err != nil:
		return RefusedError{err}
	case stop != nil && stop.Cause == event.StopBudget:
		return StoppedError{problem.New("the study stopped early: what is left of --total-usd cannot cover the next attempts",
			"resume with a higher --total-usd, which counts what is already spent")}
	case stop != nil && !errors.Is(stop.Err, errDone):
		return StoppedError{fmt.Errorf("the study stopped early: %w", stop.Err)}
	}
	return nil
}

// load keeps runners out meanwhile, so an attempt without a receipt is one whose runner died.
func (s Step) load(d design) (*history.Run, error) {
	folder := ledger.Folder(s.Root)
	writer, err := folder.Lock()
	if err != nil {
		return nil, RefusedError{err}
	}
	defer writer.Close()
	run, err := folder.Load()
	if errors.Is(err, ledger.ErrNoRun) {
		return nil, problemAt(s.Root, "the action prepare did not finish here", "remove the folder, and prepare the study again")
	} else if err == nil && run.Manifest.FixedOrder != d.hash() {
		return nil, problemAt(filepath.Join(s.Root, designFile), "this has changed since the study was prepared", "undo the change")
	}
	return run, err
}

// proceed does any action after prepare.
func (s Step) proceed(ctx context.Context, d design) error {
	run, err := s.load(d)
	if err != nil {
		return err
	}
	rules := newJudge(d, s.Root)
	before, err := rules.tally(run, false)
	if err != nil {
		return RefusedError{err}
	}
	if s.Action == "analyze" {
		return s.analyze(d, run, before)
	}
	if !s.TotalUSD.Known() {
		s.TotalUSD = run.Session.Budget.USD
	}
	begun := slices.ContainsFunc(run.Attempts, func(a *history.Attempt) bool { return !a.Cell.IsCanary() })
	switch {
	case s.mustGiveUp(before):
		return s.giveUp(d, run, before)
	case s.Action != "canary" && !before.canariesPassed:
		return problemAt(s.Root, "the canaries have not passed yet", "run the action canary first")
	case s.Action != "resume" && begun:
		return problemAt(s.Root, "the study's tasks have already begun", "use the action resume")
	case s.Action == "resume" && !begun:
		return problemAt(s.Root, "there is nothing to resume yet", "use the action run")
	}
	stopped := s.execute(ctx, d, func(run *history.Run) error {
		now, err := rules.tally(run, true)
		if err == nil && (s.Action == "canary" && now.canariesPassed || s.mustGiveUp(now)) {
			return errDone
		}
		return err
	})
	if _, ran := errors.AsType[StoppedError](stopped); stopped != nil && !ran {
		return stopped
	}
	run, err = s.load(d)
	if err != nil {
		return StoppedError{errors.Join(stopped, err)}
	}
	after, err := rules.tally(run, false)
	if err != nil {
		return StoppedError{err}
	}
	s.announceCanaries(before, after)
	if after.void() != nil && !after.canariesPassed {
		return s.giveUp(d, run, after) // replaces the engine's advice, which is to correct the arm and go on
	} else if after.void() != nil {
		return errors.Join(stopped, s.giveUp(d, run, after))
	}
	if stopped == nil && d.ThreeArms {
		_, err = s.Out.Write(canonical(summarize(s.Action, before, after)))
	}
	return errors.Join(stopped, err)
}

func (s Step) mustGiveUp(a attemptTally) bool {
	return a.void() != nil && (!s.KeepGoing || !a.canariesPassed || a.offRoute())
}

// giveUp ends an action on a study that can no longer give its frozen estimates.
func (s Step) giveUp(d design, run *history.Run, a attemptTally) error {
	fix := "start again in another output root"
	switch {
	case a.offRoute():
		fix = "see what the candidate needs in docs/bench.md, and " + fix + "; `paircheck report` would count such an attempt as its arm's"
	case run.Sealed:
		fix = "`paircheck report` on the output root gives paircheck's own verdict"
	case a.canariesPassed:
		fix += "; or resume with --study-keep-going, to finish it for `paircheck report`, which needs no perfect study"
	}
	cause := problem.New("the frozen analysis is void: "+a.void().Error(), fix)
	if !d.ThreeArms {
		// That study has no decision file for this case: its report says "inconclusive".
		s.warn(cause.Error())
		return nil
	}
	return StoppedError{errors.Join(cause, s.write(decisionFile, canonical(decide(d, a))))}
}

func (s Step) write(name string, data []byte) error {
	file := filepath.Join(s.Root, name)
	err := os.WriteFile(file+".new", data, 0o600)
	if err == nil {
		err = os.Rename(file+".new", file)
	}
	if err == nil {
		fmt.Fprintln(s.Out, "wrote", termtext.Line(file))
	}
	return err
}
