package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/interop/contextguard/bench"
	"paircheck/internal/interop/contextguard/frozen"
)

func benchCommand() *cobra.Command {
	var options bench.Options
	command := &cobra.Command{
		Use:   "bench --tasks FILE --variants FILE",
		Short: "Run or replay a suite that is written as tasks.json and variants.json",
		Long: `Run each task of tasks.json under each variant of variants.json with Claude Code, and add
a row for each to a CSV; or replay recorded evidence; or run a frozen study. The flags and
files are those of the runner that docs/bench.md names. That page lists the main differences.

Exit status: 0 done; 1 a bad file; 2 bad flags, or a refusal before any spend; 3 stopped
early, a run ended in a fault, or a study is invalid.`,
		Example: `  paircheck bench --tasks bench/tasks.json --variants bench/variants.json --dry-run
  paircheck bench --tasks bench/tasks.json --variants bench/variants.json --resume --total-usd 20`,
		Args: arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := options.Check(); err != nil {
				return usageError(command, err)
			}
			display := plainDisplay()
			ctx, finish, release := onInterrupt(command.Context(), display)
			defer release()
			err := bench.Run(ctx, options, bench.Console{Out: command.OutOrStdout(), Err: os.Stderr, Progress: display, Finish: finish})
			if failure, ok := errors.AsType[*bench.Error](err); ok {
				return statusError{failure.Status, err}
			}
			return err
		},
	}
	command.Flags().SortFlags = false
	addBenchRunFlags(command, &options)
	addBenchStudyFlags(command, &options.Measurement, &options.V2)
	command.Flags().BoolVar(&options.KeepGoing, "study-keep-going", false, "run the rest of a study whose frozen analysis is void")
	return command
}

func addBenchRunFlags(command *cobra.Command, o *bench.Options) {
	flags := command.Flags()
	flags.StringVar(&o.Tasks, "tasks", "", "the tasks, a JSON `FILE`")
	flags.StringVar(&o.Variants, "variants", "", "the variants, a JSON `FILE`")
	flags.StringVar(&o.Outputs.CSV, "csv", "", "add the rows to `FILE` (default: "+bench.DefaultCSV+")")
	flags.StringVar(&o.TaskID, "task-id", "", "run only the task with this `ID`")
	flags.StringVar(&o.Variant, "variant", "", "run only the variant with this `NAME`")
	flags.StringVar(&o.ClaudeBin, "claude-bin", cmp.Or(os.Getenv("CLAUDE_BIN"), "claude"), "Claude Code's `PROGRAM`; CLAUDE_BIN sets the default")
	flags.StringVar(&o.ProjectRoot, "project-root", ".", "start each run without a fixture tree from a copy of `DIR`")
	flags.BoolVar(&o.DryRun, "dry-run", false, "print what would run, and write nothing")
	flags.BoolVar(&o.Resume, "resume", false, "skip the pairs of task and variant that the CSV has")
	flags.StringVar(&o.Outputs.Ledger, "ledger-jsonl", "", "also add a line for each row to the cost-shift ledger in `FILE`")
	flags.StringVar(&o.Outputs.Report, "report-json", "", "summarise the CSV as JSON in `FILE`")
	flags.StringVar(&o.Outputs.Dashboard, "dashboard-md", "", "summarise the CSV as Markdown in `FILE`")
	flags.StringVar(&o.Evidence, "evidence-jsonl", "", "replay the runs recorded in `FILE`, and start no agent")
	flags.StringVar(&o.Baseline, "baseline-variant", bench.DefaultBaseline, "compare with the variant of this `NAME`")
	flags.Func("total-usd", "stop once this command has spent so many `DOLLARS` (default: no cap)", func(text string) error {
		total, err := money.Parse(text)
		o.TotalUSD = opt.Of(total)
		if err != nil || total <= 0 {
			return errors.New("it must be a number above 0, such as 20")
		}
		return nil
	})
	flags.IntVarP(&o.Parallel, "jobs", "j", 1, "run `N` attempts at a time")
	flags.BoolVar(&o.NoNetwork, "no-network", false, "let the agent reach only its provider")
	flags.BoolVar(&o.TrustChecks, "trust-checks", false, "count a success_command as failed even if it complains of the network or of HOME")
}

func addBenchStudyFlags(command *cobra.Command, m *bench.MeasurementOptions, v *bench.V2Options) {
	flags := command.Flags()
	flags.StringVar(&m.Plan, "measurement-study-plan", "", "the two-arm study's plan, a JSON `FILE`")
	flags.StringVar(&m.Action, "measurement-study-action", "", "its `STEP`: prepare, run, resume or analyze")
	flags.StringVar(&m.OutputRoot, "measurement-study-output-root", "", "keep it in `DIR`")
	flags.StringVar(&v.Action, "study-v2-action", "", "the three-arm study's `STEP`: prepare, canary, run, resume or analyze")
	flags.StringVar(&v.OutputRoot, "study-v2-output-root", "", "keep it in `DIR`")
	flags.StringVar(&v.Plan, "study-v2-plan", "", "prepare: its plan, a JSON `FILE`")
	flags.StringVar(&v.Tasks, "study-v2-tasks", "", "prepare: its tasks, a JSON `FILE`")
	flags.StringVar(&v.CheckersDir, "study-v2-checkers-dir", "", "prepare: the `DIR` of its checkers")
	flags.StringVar(&v.CandidateHash, "study-v2-candidate-hash", "", "prepare: the candidate's `SHA256`")
	flags.StringVar(&v.CandidateManifest, "study-v2-candidate-manifest", "", "prepare: the npm candidate's manifest, a JSON `FILE`")
	flags.StringVar(&v.CandidateChecksums, "study-v2-candidate-checksums", "", "prepare: its checksums' `FILE` (default: beside the manifest)")
	flags.StringVar(&v.SourceCommit, "study-v2-source-commit", "", "prepare: the `COMMIT` that the candidate was built from")
	flags.StringVar(&v.RetainedRef, "study-v2-retained-ref", "", "prepare: the git `REF` that keeps that commit")
	flags.StringVar(&v.NpmBin, "study-v2-npm-bin", "npm", "ignored: the candidate is unpacked without this `PROGRAM`")
	flags.StringVar(&v.Remote, "study-v2-remote", "", "prepare: look that ref up at `URL` (default: the manifest's repository on GitHub)")
	flags.StringVar(&v.Hook, "study-v2-hook", frozen.DefaultHook, "prepare: the candidate's `COMMAND` that is the hook")
	flags.BoolVar(&v.OfflineRehearsal, "study-v2-offline-rehearsal", false, "prepare: look no ref up; the provider is still the environment's")
	flags.BoolVar(&v.UseExistingLogin, "study-v2-use-existing-login", false, "agree to use the key or login token in the environment")
}
