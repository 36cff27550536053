package bench

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/interop/contextguard"
)

const (
	DefaultCSV      = "bench/results.csv"
	DefaultBaseline = "baseline"
)

// Options are the command's flags. An empty text is a flag that was not given.
type Options struct {
	Tasks, Variants        string
	TaskID, Variant        string
	ClaudeBin, ProjectRoot string
	Evidence, Baseline     string
	DryRun, Resume         bool
	Outputs                contextguard.Outputs
	Measurement            MeasurementOptions
	V2                     V2Options

	// The rest are paircheck's own.
	TotalUSD  opt.Value[money.USD]
	Parallel  int
	NoNetwork bool
	// TrustChecks takes a failed success_command for a failure, whatever it prints.
	TrustChecks bool
	KeepGoing   bool
}

// MeasurementOptions are the --measurement-study-* flags.
type MeasurementOptions struct{ Plan, Action, OutputRoot string }

// V2Options are the --study-v2-* flags.
type V2Options struct {
	Action, OutputRoot                                   string
	Plan, Tasks, CheckersDir                             string
	CandidateHash, CandidateManifest, CandidateChecksums string
	SourceCommit, RetainedRef, NpmBin                    string
	Remote, Hook                                         string
	OfflineRehearsal, UseExistingLogin                   bool
}

// Check refuses flags that do not go together.
func (o Options) Check() error {
	if err := errors.Join(
		choice("--measurement-study-action", o.Measurement.Action, "prepare", "run", "resume", "analyze"),
		choice("--study-v2-action", o.V2.Action, "prepare", "canary", "run", "resume", "analyze"),
	); err != nil {
		return err
	}
	v, m := o.V2, o.Measurement
	switch {
	case o.Parallel < 1:
		return errors.New("-j must be at least 1")
	case v.Action != "":
		return o.checkV2()
	case v.UseExistingLogin:
		return errors.New("--study-v2-use-existing-login requires --study-v2-action")
	case v.OfflineRehearsal:
		return errors.New("--study-v2-offline-rehearsal requires --study-v2-action prepare")
	case v.OutputRoot != "" || v.hasInputs():
		return errors.New("--study-v2-action is required when any --study-v2-* option is used")
	case o.Tasks == "" || o.Variants == "":
		return errors.New("--tasks and --variants are required outside study modes")
	case m == MeasurementOptions{}:
		return nil
	case m.Plan == "" || m.Action == "" || m.OutputRoot == "":
		return errors.New("--measurement-study-plan, --measurement-study-action, and --measurement-study-output-root are all-or-none")
	}
	return o.conflicts("measurement study", given{"--baseline-variant", o.Baseline != DefaultBaseline})
}

func (o Options) checkV2() error {
	v, m := o.V2, o.Measurement
	if err := o.conflicts("v2 executable", given{"--tasks", o.Tasks != ""}, given{"--variants", o.Variants != ""}, given{"--measurement-study-plan", m.Plan != ""},
		given{"--measurement-study-action", m.Action != ""}, given{"--measurement-study-output-root", m.OutputRoot != ""}); err != nil {
		return err
	}
	prepare := v.Action == "prepare"
	switch {
	case v.OutputRoot == "":
		return errors.New("v2 executable actions require --study-v2-output-root")
	case v.Action != "analyze" && !v.UseExistingLogin:
		return errors.New("v2 prepare/canary/run/resume requires --study-v2-use-existing-login")
	case prepare && v.OfflineRehearsal && v.RetainedRef != "":
		return errors.New("v2 offline rehearsal conflicts with --study-v2-retained-ref")
	case prepare && !v.OfflineRehearsal && v.RetainedRef == "":
		return errors.New("v2 live prepare requires --study-v2-retained-ref")
	case !prepare && v.OfflineRehearsal:
		return errors.New("--study-v2-offline-rehearsal is prepare-only")
	case prepare && slices.Contains(v.requiredInputs(), ""), !prepare && v.hasInputs():
		return errors.New("v2 executable action has incomplete or conflicting arguments: prepare, and only prepare, takes the plan, tasks, checkers, candidate and commit")
	}
	return nil
}

func (v V2Options) requiredInputs() []string {
	return []string{v.Plan, v.Tasks, v.CheckersDir, v.CandidateHash, v.SourceCommit, v.CandidateManifest}
}

func (v V2Options) hasInputs() bool {
	return strings.Join(v.requiredInputs(), "")+v.RetainedRef+v.CandidateChecksums != ""
}

type given struct {
	flag string
	is   bool
}

// conflicts refuses the flags of a plain run, and some more, in a frozen study.
func (o Options) conflicts(mode string, more ...given) error {
	var flags []string
	for _, g := range append([]given{
		{"--csv", o.Outputs.CSV != ""}, {"--task-id", o.TaskID != ""}, {"--variant", o.Variant != ""}, {"--dry-run", o.DryRun},
		{"--resume", o.Resume}, {"--ledger-jsonl", o.Outputs.Ledger != ""}, {"--report-json", o.Outputs.Report != ""},
		{"--dashboard-md", o.Outputs.Dashboard != ""}, {"--evidence-jsonl", o.Evidence != ""},
	}, more...) {
		if g.is {
			flags = append(flags, g.flag)
		}
	}
	if flags != nil {
		return fmt.Errorf("%s mode conflicts with %s", mode, strings.Join(flags, ", "))
	}
	return nil
}

func choice(flag, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s: invalid choice %q (choose from %s)", flag, value, strings.Join(choices, ", "))
}
