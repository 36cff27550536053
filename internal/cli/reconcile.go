package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"paircheck/internal/analysis/reconcile"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/interop/billing"
)

const maxExportBytes = 256 << 20

type reconcileFlags struct {
	format string
	dryRun bool
}

func reconcileCommand() *cobra.Command {
	var flags reconcileFlags
	command := &cobra.Command{
		Use:   "reconcile RUN FILE...",
		Short: "Compare a finished run's spend with the provider's bill",
		Long: `Compare a finished run's ledger with Anthropic's or OpenAI's usage and cost exports, by model and
time, and add the figures to the ledger. Give every page, as the provider's API returned it.
Once a cost export covers the whole run and matches, the claim says "billed".

Exit status: 0 if the exports match, 1 if not, or if it is too early to tell.`,
		Example: `  paircheck reconcile RUN cost.json
  paircheck reconcile RUN usage-1.json usage-2.json --dry-run --format json`,
		Args: arguments(2, math.MaxInt),
		RunE: func(_ *cobra.Command, args []string) error { return flags.reconcile(args[0], args[1:]) },
	}
	command.Flags().StringVar(&flags.format, "format", "text", "the result's form: text, json")
	command.Flags().BoolVar(&flags.dryRun, "dry-run", false, "compare, and add nothing to the ledger")
	return command
}

func (f *reconcileFlags) reconcile(folder string, files []string) error {
	if err := checkTextOrJSON(f.format); err != nil {
		return err
	}
	run, err := openFinished(folder)
	if err != nil {
		return err
	}
	exports, err := readExports(run, files)
	if err != nil {
		return err
	}
	saved, err := lastSaved(files)
	if err != nil {
		return err
	}
	result, toRecord := reconcile.Check(run, exports, saved)
	if !f.dryRun && len(toRecord) > 0 {
		if err := recordExports(folder, toRecord); err != nil {
			return err
		}
	}
	if err := printResult(f.format, result); err != nil || result.Matches {
		return err
	}
	if result.OnlyEarly() {
		return statusError{statusCheckFailed, errors.New("the provider's figures may not be out yet; wait, and export again")}
	}
	return statusError{statusCheckFailed, errors.New("the ledger and the provider's export do not match")}
}

// lastSaved goes by the files' times, since an export does not say when it was taken.
func lastSaved(names []string) (last time.Time, err error) {
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return last, err
		}
		if info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last, nil
}

func readExports(run *history.Run, names []string) ([]event.Export, error) {
	var files []billing.File
	for _, name := range names {
		text, err := textfile.Read(name, maxExportBytes)
		if err != nil {
			return nil, err
		}
		stored, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, billing.File{Name: name, Text: text, Hash: digest.Of(stored)})
	}
	exports, err := billing.Read(files)
	for i, export := range exports {
		var used bool
		exports[i], used = reconcile.Trim(run, export)
		if !used {
			return nil, problem.New(fmt.Sprintf("the export is from %s, and the meter saw no request to that API with a key", export.Provider),
				"give the export of the run's provider; a login, or an arm with `meter: off`, cannot be reconciled")
		}
	}
	return exports, err
}

func recordExports(folder string, exports []event.Export) error {
	return addTo(folder, func(run *history.Run, add func(event.Addendum) error) error {
		for _, export := range exports {
			if reconcile.IsCurrent(run, export) {
				continue
			}
			if err := add(event.Addendum{Export: &export}); err != nil {
				return err
			}
		}
		return nil
	})
}
