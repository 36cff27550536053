package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/study"
)

type planFlags struct{ pilot, saving, noise, format string }

func planCommand() *cobra.Command {
	var flags planFlags
	command := &cobra.Command{
		Use:   "plan [STUDY]",
		Short: "Say what a study may cost, and what its size can show",
		Long: `Say how many attempts a study takes, the most that it may cost, the smallest saving that it
can detect, and how large it must be to show the saving that you hope for.

It is free, needs no key, agent or sandbox, and writes nothing.`,
		Example: `  paircheck plan my-study
  paircheck plan my-study --saving 30% --noise quiet
  paircheck plan my-study --pilot my-pilot/.paircheck/lean-instructions`,
		Args: arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error { return flags.plan(command, argumentOr(args, ".")) },
	}
	command.Flags().StringVar(&flags.pilot, "pilot", "", "take noise and prices from `RUN`: a run folder, a bundle or a results CSV")
	command.Flags().StringVar(&flags.saving, "saving", "20%", "the `SAVING` that you hope for, such as 0.2 or 20%")
	command.Flags().StringVar(&flags.noise, "noise", "", "without a pilot, the `LEVEL` to assume: "+strings.Join(forecast.Levels(), ", ")+" (default: typical)")
	command.Flags().StringVar(&flags.format, "format", "text", "the plan's `FORM`: text or json")
	return command
}

func (f *planFlags) plan(command *cobra.Command, path string) error {
	var problems problem.List
	saving, err := parseSaving(f.saving)
	problems.Add(err)
	problems.Add(checkChoice("noise", f.noise, forecast.Levels()))
	problems.Add(checkTextOrJSON(f.format))
	if f.pilot != "" && f.noise != "" {
		problems.Add(problem.New("--pilot measures the noise that --noise assumes", "leave one of them out"))
	}
	if err := problems.Err(); err != nil {
		return err
	}
	loaded, err := study.Load(path)
	if err != nil {
		return err
	}
	for _, warning := range slices.Concat(loaded.Warnings, loaded.PriceWarnings(study.Today())) {
		fmt.Fprintln(os.Stderr, "warning:", termtext.Lines(warning))
	}
	design := designOf(loaded)
	noise, err := f.noiseFor(command, loaded, design)
	if err != nil {
		return err
	}
	return printResult(f.format, forecast.Make(design, noise, saving))
}

func parseSaving(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	if isPercent {
		number += "e-2"
	}
	if saving, err := strconv.ParseFloat(number, 64); err == nil && saving > 0 && saving < 1 {
		return saving, nil
	}
	return 0, problem.New(fmt.Sprintf("--saving cannot be %q", text), "give a share between 0 and 1, such as 0.2, or a percentage, such as 20%")
}

func designOf(s *study.Study) forecast.Design {
	d := forecast.Design{Name: s.Name, Analysis: s.Analysis, Repetitions: s.Repetitions, Retries: s.Retries, Canary: s.Canary, Budget: s.Budget}
	for _, arm := range s.Arms {
		d.Arms = append(d.Arms, arm.Name)
		if arm.MeterOff {
			d.Unmetered = append(d.Unmetered, arm.Name)
		}
	}
	for _, task := range s.Tasks {
		d.Limits = append(d.Limits, s.Limits(task))
	}
	return d
}

func (f *planFlags) noiseFor(command *cobra.Command, s *study.Study, d forecast.Design) (forecast.Noise, error) {
	if f.pilot == "" {
		return forecast.Assume(cmp.Or(forecast.Level(f.noise), forecast.Typical), d.Analysis.Scope), nil
	}
	reader := reportFlags{metric: string(d.Analysis.Metric), margin: d.Analysis.Margin}
	pilot, source, err := reader.read(command, f.pilot)
	if err != nil {
		return forecast.Noise{}, err
	}
	if source != nil {
		for _, change := range s.Repriced(source.Run.Manifest, study.Today()) {
			fmt.Fprintln(os.Stderr, "warning: expected dollars are at the pilot's prices, and today's differ for", termtext.Line(change))
		}
	}
	return forecast.FromPilot(verdict.Study{Arms: pilot.Arms, Cells: pilot.Cells, Complete: pilot.Complete, Evidence: pilot.Evidence}, d)
}
