package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
	"paircheck/internal/run/fleet"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

const defaultParallel = 4

type runFlags struct {
	runner.Options
	output
	fleet fleet.Executor
	pick  manifest.Pick
	// temporary says that the run folder is about to be removed, so it is not worth naming.
	temporary bool
}

func (f *runFlags) addFlags(command *cobra.Command, defaultOut string) {
	command.Flags().StringVar(&f.Out, "out", "", "keep the run in `DIR` (default: "+defaultOut+")")
	command.Flags().IntVarP(&f.Parallel, "jobs", "j", defaultParallel, "run `N` attempts at a time")
	f.output.addFlags(command)
}

func runCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run [STUDY]",
		Short: "Run a study, or resume it, and print the decision",
		Long: `Run a study and print its report. STUDY is a file, or a folder that holds study.yaml;
the default is this folder. The same command resumes a run that stopped.

Ctrl-C lets the running attempts finish. A second one ends them.

With --wait, the run sleeps for up to 25 hours whenever a subscription's usage window is used up.
A block that was cut then starts again, so that its arms run close together.`,
		Example: `  paircheck run my-study --rehearse     # free: shows that the study works
  paircheck run my-study --dry-run      # the order and the exact commands
  paircheck run my-study -j 8           # paid
  paircheck run my-study --wait         # on a subscription: sleeps through its usage windows
  paircheck run my-study --fleet "$DSN" # paid, on every machine that runs a worker`,
		Args: arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("jobs") {
				flags.fleet.MaxSlots = opt.Of(flags.Parallel)
			}
			if flags.fleet.DSN == "" && command.Flags().Changed("fleet") {
				return problem.New("--fleet is empty", "give it a PostgreSQL connection string, or leave it out to run here")
			}
			if path := argumentOr(args, ""); strings.HasPrefix(path, "postgres://") || strings.HasPrefix(path, "postgresql://") {
				// It is not repeated, since it may hold a password.
				return problem.New("STUDY is a connection string", "put --fleet before it")
			}
			if flags.fleet.Lease < time.Second {
				return problem.New("--lease must be at least 1s", "")
			}
			return flags.run(command.Context(), argumentOr(args, "."))
		},
	}
	flags.addFlags(command, ".paircheck/<name> beside the study")
	addPickFlags(command, &flags.pick)
	command.Flags().BoolVar(&flags.Rehearse, "rehearse", false, "use a free scripted provider that plays each task's solution")
	command.Flags().BoolVar(&flags.DryRun, "dry-run", false, "print the order and the exact commands, and write nothing")
	command.Flags().BoolVar(&flags.Wait, "wait", false, "sleep through a used-up usage window, and then carry on")
	command.Flags().StringVar(&flags.fleet.DSN, "fleet", "", "run the attempts on workers, through the PostgreSQL database at `DSN`")
	command.Flags().DurationVar(&flags.fleet.Lease, "lease", fleet.DefaultLease, "with --fleet, give up a worker that is silent for `TIME`")
	command.Flags().BoolVar(&flags.Abandon, "abandon", false, "resume although a fleet's database is lost, and replace the attempts that were in it")
	return command
}

// load does not let a task.yml strand a run that began before such files were read.
func (f *runFlags) load(path string) (*study.Study, error) {
	loaded, err := study.LoadPicked(path, f.pick)
	if err == nil {
		return loaded, nil
	}
	if earlier, earlierErr := study.LoadWithoutYML(path, f.pick); earlierErr == nil && runner.BeganByFirstMethod(earlier, f.Options) {
		earlier.Warnings = append(earlier.Warnings, "this run began before paircheck read task.yml, so it goes on without it; a new run would be refused: "+err.Error())
		return earlier, nil
	}
	return nil, err
}

func (f *runFlags) run(ctx context.Context, path string) error {
	if f.Parallel < 1 {
		return problem.New("-j must be at least 1", "")
	}
	if err := f.check(); err != nil {
		return err
	}
	loaded, err := f.load(path)
	if err != nil {
		return err
	}
	if err := checkSpares("-o", f.file, loaded.Inputs()...); err != nil {
		return err
	}
	display := liveDisplay()
	display.Rehearsal, display.Brief = f.Rehearse, f.tour
	f.Notice, f.Disposable = display.Notice, f.temporary
	if f.fleet.DSN != "" {
		f.Executor, f.fleet.Notice = &f.fleet, display.Notice
	}
	prepared, err := runner.Prepare(ctx, loaded, f.Options)
	if err != nil {
		return err
	}
	defer prepared.Close()
	if err := f.checkSparesRun(prepared.Folder); err != nil {
		return err
	}
	for _, warning := range prepared.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", termtext.Lines(warning))
	}
	switch unisolated := prepared.Unisolated; {
	case unisolated == nil:
	case !f.tour:
		unisolated.Warn(display.Notice)
	case unisolated.Obstacle != nil:
		display.Notice("The demo runs only its own scripts, so it needs no isolation. A paid study does: `paircheck init` says how to get it here.")
	}
	if f.DryRun {
		return writeDryRun(os.Stdout, prepared)
	}

	display.Notice(f.heading(prepared))
	ctx, finish, release := onInterrupt(ctx, display)
	stop, err := prepared.Execute(ctx, finish, display)
	release()
	display.End()
	if err != nil {
		return err
	}
	return f.conclude(prepared, stop)
}

// checkSparesRun looks ahead to a run folder that is still empty, or not there yet.
func (f *runFlags) checkSparesRun(folder ledger.Folder) error {
	if f.file != "" && (paths.Alters(f.file, folder.Parts()...) || paths.Within(paths.Real(string(folder)), paths.Real(f.file))) {
		return problem.At(problem.Pos{File: f.file}, "-o would overwrite the run's own files", "choose another name")
	}
	return nil
}

func (f *runFlags) heading(prepared *runner.Prepared) string {
	m, verb := prepared.Manifest, "Running"
	if m.Rehearsal {
		verb = "Rehearsing"
	}
	heading := fmt.Sprintf("%s %s: %s, %s, %s, in the %s sandbox.", verb, m.Study,
		phrase.Count(len(m.Tasks), "task"), phrase.Count(len(m.Arms), "arm"), lengthOf(m), m.Sandbox)
	if !f.temporary {
		heading += " The evidence goes to " + string(prepared.Folder)
	}
	return heading
}

// lengthOf says for how long a study runs.
func lengthOf(m manifest.Manifest) string {
	repetitions, budget := phrase.Count(m.Repetitions, "repetition"), m.Budget.String()
	switch {
	case m.Analysis.Design != manifest.Sequential:
		return repetitions
	case m.OpenEnded && !m.Rehearsal && budget != "":
		return "until it is decided or " + budget + " is spent"
	}
	return "until it is decided, in at most " + repetitions + phrase.When(budget != "", " and "+budget)
}

// conclude reports from the folder, not from memory, so `run` and `report` cannot disagree.
func (f *runFlags) conclude(prepared *runner.Prepared, stop *runner.Stop) error {
	source, err := openRun(string(prepared.Folder))
	var built report.Report
	if err == nil {
		fmt.Fprintln(os.Stderr)
		built = report.Build(report.FromRun(source.Run))
		source.Path = f.displayPath(prepared)
		err = f.write(built, source)
	}
	if err == nil && f.file != "" {
		f.announce(built)
	}
	if stop != nil && err != nil {
		fmt.Fprintln(os.Stderr, "paircheck: the report could not be written:", termtext.Lines(err.Error()))
	}
	switch {
	case stop != nil && errors.Is(stop.Err, fleet.ErrRunGone):
		return statusError{statusStopped, problem.New("the run stopped early: "+stop.Err.Error(),
			"resume it with --abandon, which replaces the attempts that were running")}
	case stop != nil && source == nil:
		return statusError{statusStopped, problem.New("the run stopped early: "+stop.Err.Error(),
			"its folder cannot be read now; if it was moved, put it back or name it with --out, and the same command resumes it")}
	case stop != nil:
		return statusError{statusStopped, fmt.Errorf("the run stopped early: %w\n  Nothing is lost: the same command resumes it.", stop.Err)} //nolint:staticcheck,revive // a message for people
	case err != nil:
		return statusError{statusStopped, problem.New("the run is finished, but its report could not be written: "+err.Error(),
			"run `paircheck report` on its folder")}
	case !built.HasEvidence():
		return statusError{statusStopped, problem.New("no cell is valid, so there is no evidence to judge",
			"put right what the report names, and run the study again with another --out")}
	}
	return nil
}

// announce gives the decisions of a report that went to a file.
func (f *runFlags) announce(r report.Report) {
	out := os.Stdout
	if written, err := os.Stat(f.file); err == nil {
		if own, err := out.Stat(); err == nil && os.SameFile(written, own) {
			out = os.Stderr
		}
	}
	for _, c := range r.Comparisons {
		fmt.Fprintln(out, termtext.Line(c.Advice.String()))
	}
	fmt.Fprintln(out, "The report is in", termtext.Line(f.file))
}

// displayPath names the run folder from here if it can, since a report that is shared should not give the user's home away.
func (f *runFlags) displayPath(prepared *runner.Prepared) string {
	if f.temporary {
		return ""
	}
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, string(prepared.Folder)); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return cmp.Or(f.Out, string(prepared.Folder))
}

// untilSignal ends the context at the first Ctrl-C or SIGTERM.
func untilSignal(ctx context.Context) (_ context.Context, release func()) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// onInterrupt closes finish at the first Ctrl-C, and ends the context at the second or at SIGTERM,
// whose sender will not wait for long attempts.
func onInterrupt(ctx context.Context, display *display) (_ context.Context, finish <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals, first := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed pipe on standard error must not kill the run, and its paid attempts with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		defer cancel(nil)
		select {
		case <-ctx.Done():
		case received := <-signals:
			asleep := display.asleep.Load()
			close(first)
			if received != os.Interrupt {
				cancel(fleet.ErrTerminated)
				return
			}
			if !asleep {
				display.Notice("Letting the running attempts finish. Press Ctrl-C again to end them now.")
			}
			select {
			case <-ctx.Done():
			case <-signals:
			}
		}
	}()
	// A check may go on after that. A later Ctrl-C ends paircheck; one that bounces must not.
	context.AfterFunc(ctx, func() {
		time.Sleep(time.Second)
		signal.Reset(os.Interrupt)
	})
	return ctx, first, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
