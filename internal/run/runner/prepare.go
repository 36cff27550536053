// Package runner runs a study: it decides which attempt comes next, and when to stop.
package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/redact"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/files/blob"
	"paircheck/internal/provider/meter"
	"paircheck/internal/provider/rehearsal"
	"paircheck/internal/run/attempt"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
	"paircheck/internal/study/freeze"
)

// Options are the choices of one `run` command.
type Options struct {
	// Out is the run folder; empty is the default one beside the study.
	Out      string
	Parallel int
	Rehearse bool
	// Script, if set, is what a rehearsal on this machine plays in a cell, in the place of the task's solution.
	Script func(task, arm string, repetition int) rehearsal.Script
	// DryRun prepares without keys.
	DryRun bool
	// Notice, if set, is told of slow work before the run, from any goroutine.
	Notice func(string)
	// Policy defaults to DefaultPolicy, and Executor to this machine.
	Policy   Policy
	Executor Executor
	// Abandon allows a resume that cannot bring in the attempts which are still with a fleet.
	Abandon bool
	// Wait sleeps through a usage window, where the run would otherwise stop.
	Wait bool
	// Disposable says that the run folder is about to be removed, so it is not worth offering to other runs.
	Disposable bool

	// temporary freezes the study as for a paid run, but without keys and with no regard to an earlier run.
	temporary bool
}

// Prepared is a study that has passed every check that needs nothing written.
type Prepared struct {
	Folder   ledger.Folder
	Manifest manifest.Manifest
	Warnings []string
	// Unisolated is the further warning of a run whose attempts will use the process level.
	Unisolated *sandbox.Unisolated

	study   *study.Study
	options Options
	frozen  *freeze.Frozen
	// earlier is the run in the folder, if there is one.
	earlier *history.Run
	// superseded is one that stopped at its canaries, and gives way to the corrected study.
	superseded *history.Run
	keys       []string
	host       *attempt.Host
	// probes counts preflight's attempts.
	probes atomic.Int64
}

// Prepare freezes a study and refuses whatever can be known to be wrong. It writes nothing.
func Prepare(ctx context.Context, s *study.Study, options Options) (*Prepared, error) {
	if options.Policy == nil {
		options.Policy = DefaultPolicy{}
	}
	p := &Prepared{Folder: folderFor(s, options), study: s, options: options, Warnings: s.Warnings}
	if err := p.load(); err != nil {
		return nil, err
	}
	if err := p.checkPick(); err != nil {
		return nil, err
	}
	var problems problem.List
	if s.WouldBeTask(paths.Real(string(p.Folder))) {
		problems.At(problem.Pos{File: string(p.Folder)}, "the run folder lies among the tasks, and would be taken for one", "choose another --out")
	}
	if options.Executor == nil {
		p.options.Executor = &local{slots: options.Parallel, script: options.Script}
		if p.awaitsFleet() && !options.DryRun {
			problems.Add(p.explainAwaited(ErrAwaited))
		}
	}
	problems.Add(p.checkWait())
	level, err := p.chooseSandbox(ctx)
	problems.Add(err)
	if options.temporary {
		if err := s.Cap(); err != nil {
			p.Warnings = append(slices.Clip(p.Warnings), err.Error())
		}
	} else if !options.Rehearse && !p.finished() {
		problems.Add(s.Cap())
		p.keys, err = p.options.Executor.Keys(s)
		if err != nil && options.DryRun {
			p.Warnings = append(p.Warnings, err.Error())
		} else {
			problems.Add(err)
		}
	}
	variables, err := p.readVariables()
	problems.Add(err)
	problems.Add(p.freeze(ctx, level))
	if err := problems.Err(); err != nil {
		p.Close()
		return nil, err
	}
	p.warn()
	p.host = p.newHost(level)
	keys, _ := s.Keys(os.Getenv) // a free run should find what would refuse the paid one
	p.host.UseVariables(variables, keys)
	return p, nil
}

func (p *Prepared) freeze(ctx context.Context, level sandbox.Level) (err error) {
	options := freeze.Options{Rehearsal: p.options.Rehearse, Sandbox: level, RunFolder: paths.Real(string(p.Folder)), Keys: p.keys,
		SkipSetup: p.options.DryRun || p.finished(), Notice: p.options.Notice, FixedOrder: p.options.Policy.Order(), Today: study.Today()}
	if p.earlier != nil {
		options.Earlier, options.Snapshots, options.Begun = &p.earlier.Manifest, p.programs(p.earlier.Manifest), !p.correctable()
		options.EarlierInputs = p.Folder.Inputs()
		if options.Begun {
			p.keepAddresses()
		}
	} else if p.keys == nil {
		// A rehearsal stores its inputs too, and `check` should find what would refuse the paid run.
		options.Keys, _ = p.study.Keys(os.Getenv)
	}
	p.frozen, err = freeze.Study(ctx, p.study, options)
	if err != nil {
		return err
	}
	p.Manifest = p.frozen.Manifest
	if p.earlier == nil {
		return p.checkBudget()
	}
	changes := p.frozen.Changes(p.earlier.Manifest, p.Folder.Inputs())
	if len(changes) == 0 {
		p.keepBudget()
		return nil
	}
	if p.correctable() {
		p.Close()
		p.superseded, p.earlier = p.earlier, nil
		ran := "canaries"
		if len(p.superseded.Attempts) == 0 && len(p.superseded.GateRuns) > 0 {
			ran = "gates"
		}
		p.Warnings = append(p.Warnings, "the study has changed since its "+ran+
			" ran, so it starts afresh; their record moves to "+filepath.Join(string(p.Folder), "superseded"))
		return p.freeze(ctx, level)
	}
	const shown = 10
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return problem.At(problem.Pos{File: string(p.Folder)},
		"the study has changed since this run was frozen:\n    "+strings.Join(changes, "\n    "),
		"undo the changes to resume it, or start a new run with another --out or name")
}

// keepBudget holds a sequential run to the budget that it began with. Its looks were set by that, so more would void its bounds.
func (p *Prepared) keepBudget() {
	frozen, kept := p.Manifest.Budget, *p.study
	kept.Budget = kept.Budget.Within(frozen)
	if kept.Budget == p.study.Budget {
		return
	}
	p.study = &kept
	p.Warnings = append(slices.Clip(p.Warnings), fmt.Sprintf("the higher total in `limits` is ignored: this run's size is its budget of %s, "+
		"and going on past that would void its bounds; to spend more, start a new run with another --out or name", frozen))
}

// correctable reports whether the earlier run stopped at a gate or a canary. Its study has not begun, so it may be changed.
func (p *Prepared) correctable() bool {
	return p.earlier.Stopped != nil && p.earlier.Manifest.FixedOrder == "" &&
		!slices.ContainsFunc(p.earlier.Attempts, func(a *history.Attempt) bool { return !a.Cell.IsCanary() })
}

// programs returns where the agents' snapshots are kept: beside a redacted run's folder, which holds no input at all.
func (p *Prepared) programs(m manifest.Manifest) blob.Store {
	if m.Transcripts == manifest.Redacted {
		return blob.Store{Dir: paths.Real(string(p.Folder)) + agentsSuffix}
	}
	return p.Folder.Inputs()
}

func (p *Prepared) newHost(level sandbox.Level) *attempt.Host {
	s, runFolder := p.study, paths.Real(string(p.Folder))
	folder := paths.NewScratch(s.Dir, runFolder)
	host := &attempt.Host{
		Sandbox: sandbox.New(level, folder, p.private()),
		Scratch: folder, Inputs: p.Folder.Inputs(), Programs: p.programs(p.Manifest),
		Transport: meter.NewTransport(), StudyDir: s.Dir, Secrets: slices.Clone(p.keys),
	}
	if s.Redacted {
		host.Inputs = blob.Store{Dir: filepath.Join(folder, "inputs")}
	}
	for _, arm := range s.Arms {
		if arm.Provider.Private() {
			host.Secrets = append(host.Secrets, redact.URLSecrets(arm.Provider.BaseURL)...)
		}
	}
	return host
}

func (p *Prepared) private() sandbox.Private {
	return sandbox.Private{Study: p.study.Dir, Folders: append(p.study.Private(), paths.Real(string(p.Folder)))}
}

// Scrub takes the study's keys and private addresses, and known kinds of secret, out of text that is to be printed.
func (p *Prepared) Scrub(text string) string { return p.host.Scrub(text) }

func (p *Prepared) Close() {
	if p.frozen != nil {
		p.frozen.Close()
	}
}

func folderFor(s *study.Study, options Options) ledger.Folder {
	if options.Out != "" {
		return ledger.Folder(options.Out)
	}
	name := s.Name
	if options.Rehearse {
		name += "-rehearsal"
	}
	beside := filepath.Dir(s.File)
	if paths.Real(beside) != s.Dir {
		beside = s.Dir
	}
	return ledger.Folder(filepath.Join(beside, ".paircheck", name))
}

func (p *Prepared) load() (err error) {
	if p.options.temporary {
		return nil
	}
	if err := p.Folder.CheckUsable(); err != nil {
		return err
	}
	p.earlier, err = p.Folder.Load()
	if errors.Is(err, ledger.ErrNoRun) {
		return nil
	}
	if err == nil && p.earlier.Manifest.Rehearsal != p.options.Rehearse {
		holds, wanted := "a rehearsal", "a paid run"
		if p.options.Rehearse {
			holds, wanted = wanted, holds
		}
		return problem.At(problem.Pos{File: string(p.Folder)},
			fmt.Sprintf("this folder holds %s, and cannot also hold %s", holds, wanted), "choose another --out")
	}
	return err
}

func (p *Prepared) finished() bool { return p.earlier != nil && p.earlier.Sealed }

// checkBudget refuses a budget that would stop the run before it began.
func (p *Prepared) checkBudget() error {
	run := history.New(p.Manifest, "")
	caps := validity.NewProgress(run).Caps(run.Cells[:len(p.Manifest.Arms)]...)
	if short := validity.Shortfall(p.study.Budget, usage.Spend{}, caps); short != "" {
		return problem.At(p.study.Pos("limits"), "the budget cannot cover the first block: "+short, raiseBudget)
	}
	if total, capped := p.Manifest.Budget.USD.Get(); capped && caps.USD > total/4 && !p.finished() {
		p.Warnings = append(slices.Clip(p.Warnings), fmt.Sprintf("the run will end with up to %s of its %s unspent, since a block starts only if all its caps fit; "+
			"lower attempt_usd to buy more pairs", caps.USD, total))
	}
	return nil
}

func (p *Prepared) warn() {
	m := p.Manifest
	p.Warnings = append(p.Warnings, p.frozen.Warnings...)
	if !p.finished() {
		p.Warnings = append(p.Warnings, p.study.PriceWarnings(study.Today())...)
		for _, change := range p.study.Repriced(m, study.Today()) {
			p.Warnings = append(p.Warnings, "the list price has changed for "+change+
				"; this run counts its dollars and caps at the frozen price, so the bill will differ")
		}
	}
	size, units := verdict.Size{Tasks: len(m.Tasks), Repetitions: m.Repetitions}, len(m.Units().Group(m.TaskNames()))
	if len(m.Arms) == 1 {
		p.Warnings = append(p.Warnings, "the study has one arm, so there is nothing to compare it with")
	} else if warning, unreachable := verdict.UnreachableInUnits(m.Analysis, size, units, len(m.Arms)-1); unreachable {
		p.Warnings = append(p.Warnings, warning)
	}
	for _, arm := range m.Arms {
		if arm.MeterOff && !m.Rehearsal {
			p.Warnings = append(p.Warnings,
				fmt.Sprintf("arm %q runs without the meter: its agent gets the real key and the network, only its timeout caps an attempt, and no saving can be claimed", arm.Name))
		}
	}
	if p.earlier == nil {
		p.Warnings = append(p.Warnings, foreseenBlockers(m)...)
	}
	var unsolvable []string
	for _, task := range m.Tasks {
		if m.Rehearsal && task.Solution == "" {
			unsolvable = append(unsolvable, task.Name)
		}
	}
	if len(unsolvable) > 0 {
		p.Warnings = append(p.Warnings, "a rehearsal cannot solve a task that has no solution file: "+problem.Some(unsolvable))
	}
}
