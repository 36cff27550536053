package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"paircheck/internal/base/problem"
	"paircheck/internal/interop/contextguard"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// live is one command's paid runs.
type live struct {
	Options
	Console
	completed int
	// faults lists the runs that ended without an outcome.
	faults []string
}

func (l *live) run(ctx context.Context, targets []contextguard.Target) error {
	if slices.ContainsFunc(targets, func(target contextguard.Target) bool { return target.Task.Profiled() }) {
		return problem.New("profile_replay_required: task "+contextguard.Redacted+" has an evaluation profile, which is for replay only",
			"give --evidence-jsonl")
	}
	if !l.DryRun {
		if err := l.recover(ctx); err != nil {
			return err
		}
	}
	targets, err := l.pending(targets)
	if err != nil {
		return err
	}
	if l.DryRun {
		return l.preview(targets)
	}
	var stopped error
	if len(targets) > 0 {
		stopped, err = l.execute(ctx, targets)
		if err != nil {
			return err
		}
	}
	if stopped == nil && len(l.faults) > 0 {
		stopped = problem.New("these runs ended in a fault, and have no row: "+problem.Some(l.faults), "put the cause right, and run them again with --resume")
	}
	if contextguard.HasContent(l.Outputs.CSV) {
		err = contextguard.WriteSummary(l.Out, l.Outputs, l.Baseline, nil)
	}
	l.say("completed %d run(s); results in %s", l.completed, l.Outputs.CSV)
	return errors.Join(withStatus(statusStopped, stopped), err)
}

// pending leaves out what --resume skips. It reads the CSV in any case, since a row that cannot be added would be paid for in vain.
func (l *live) pending(targets []contextguard.Target) ([]contextguard.Target, error) {
	if l.DryRun && !l.Resume {
		return targets, nil
	}
	present, err := contextguard.ExistingKeys(l.Outputs.CSV)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(targets, func(target contextguard.Target) bool { return l.skips(present, target.Key()) }), nil
}

func (l *live) skips(present contextguard.Keys, key contextguard.Key) bool {
	skip := l.Resume && present.Has(key)
	if skip {
		l.say("skip %s (already in %s)", key, l.Outputs.CSV)
	}
	return skip
}

// translate makes the study of every task and variant that the targets name.
func (l *live) translate(ctx context.Context, targets []contextguard.Target) (*contextguard.Translation, error) {
	var selected contextguard.Suite
	var placeholders []string
	for _, target := range targets {
		if !slices.ContainsFunc(selected.Tasks, func(task contextguard.Task) bool { return task.ID == target.Task.ID }) {
			selected.Tasks = append(selected.Tasks, target.Task)
		}
		if !slices.Contains(selected.VariantNames(), target.Variant.Name) {
			selected.Variants = append(selected.Variants, target.Variant)
		}
		if target.Task.HasPlaceholder() {
			placeholders = append(placeholders, target.String())
		}
	}
	if placeholders != nil {
		return nil, withStatus(statusRefused,
			fmt.Errorf("%s; refusing non-dry-run provider invocation for: %s", contextguard.Placeholder, problem.Some(placeholders)))
	}
	bin, err := exec.LookPath(l.ClaudeBin)
	if err == nil {
		bin, err = filepath.Abs(bin)
	}
	if err != nil {
		return nil, withStatus(statusRefused, problem.New("claude binary not found: "+l.ClaudeBin, "install Claude Code, or name it with --claude-bin"))
	}
	if _, err := exec.LookPath("python3"); err != nil && slices.ContainsFunc(selected.Tasks, func(task contextguard.Task) bool { return task.SuccessChecker != "" }) {
		return nil, withStatus(statusRefused, problem.New("a success_checker needs python3, which is not on PATH", "install it"))
	}
	o := l.Outputs
	translated, err := contextguard.Translate(selected, contextguard.TranslateOptions{
		ProjectRoot: l.ProjectRoot, Bin: bin, Getenv: os.Getenv,
		Omit:           []string{o.CSV, o.CSV + ".lock", o.Ledger, o.Ledger + ".lock", o.Report, o.Dashboard, l.Measurement.OutputRoot},
		StrictCommands: l.Measurement.Action != "",
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range translated.Warnings {
		l.warn(warning)
	}
	if translated.Defaults.Provider == (study.ProviderForm{}) {
		return nil, withStatus(statusRefused, problem.New("the environment holds no key, and a stored login is never used",
			"export ANTHROPIC_API_KEY, or the token from `claude setup-token` as CLAUDE_CODE_OAUTH_TOKEN"))
	}
	translated.Analysis.Scope = "suite"
	translated.PutFirst(l.Baseline)
	if total, given := l.TotalUSD.Get(); given {
		translated.Limits.TotalUSD = total.Decimal()
	}
	if l.NoNetwork {
		for i := range translated.Arms {
			translated.Arms[i].Network = ""
		}
	} else {
		translated.Defaults.Network = "open"
	}
	if err := sandbox.Bwrap.Probe(ctx); err != nil {
		translated.Sandbox = string(sandbox.Process)
		l.warn(sandbox.Unisolated{Obstacle: err, Stake: sandbox.Paid}.String())
	}
	return translated, nil
}

func (o Options) batches() string { return contextguard.EvidenceFolder(o.Outputs.CSV) }
