package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
)

type planFlags struct {
	pilot, saving, noise, format, budget, price string
	pick                                        manifest.Pick
}

func planCommand() *cobra.Command {
	var flags planFlags
	command := &cobra.Command{
		Use:   "plan [STUDY]",
		Short: "Say how small an effect a budget can show, and what an answer costs",
		Long: `Say what a budget buys for each question: the smallest effect that it detects, the chance of a
decision, and the expected spend. With --budget it needs no study. For a study of a fixed
size, say what it may cost, what it can detect, and how large it must be.

It is free, needs no key, agent or sandbox, and writes nothing.`,
		Example: `  paircheck plan --budget 30
  paircheck plan my-study --budget 100 --attempt-usd 0.20
  paircheck plan my-study --saving 30% --noise quiet
  paircheck plan my-study --pilot my-pilot/.paircheck/lean-instructions`,
		Args: arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error { return flags.plan(command, argumentOr(args, "")) },
	}
	command.Flags().StringVar(&flags.budget, "budget", "", "plan a sequential study that may spend `DOLLARS` (default: a sequential study's total_usd)")
	command.Flags().StringVar(&flags.price, "attempt-usd", "", "with a budget, take an attempt to cost `DOLLARS` (default: the pilot's, or "+forecast.TypicalAttempt.String()+")")
	command.Flags().StringVar(&flags.pilot, "pilot", "", "take noise and prices from `RUN`: a run folder, a bundle or a results CSV")
	command.Flags().StringVar(&flags.saving, "saving", "20%", "the `SAVING` that you hope for, such as 0.2 or 20%")
	command.Flags().StringVar(&flags.noise, "noise", "", "without a pilot, the `LEVEL` to assume: "+strings.Join(forecast.Levels(), ", ")+" (default: typical)")
	command.Flags().StringVar(&flags.format, "format", "text", "the plan's `FORM`: text or json")
	addPickFlags(command, &flags.pick)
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
	budget, err := parseDollars(command, "budget", f.budget)
	problems.Add(err)
	price, err := parseDollars(command, "attempt-usd", f.price)
	problems.Add(err)
	if err := problems.Err(); err != nil {
		return err
	}
	var loaded *study.Study
	var design forecast.Design
	if path != "" || !budget.Known() || !f.pick.IsZero() || paths.Exists(study.FileIn(".")) {
		loaded, err = study.LoadPicked(cmp.Or(path, "."), f.pick)
		if err != nil {
			return err
		}
		for _, warning := range slices.Concat(loaded.Warnings, loaded.PriceWarnings(study.Today())) {
			fmt.Fprintln(os.Stderr, "warning:", termtext.Lines(warning))
		}
		design = designFor(*loaded, budget)
	} else {
		design = forecast.Plain(budget)
	}
	design.Price = price
	if price.Known() && (design.Analysis.Design != manifest.Sequential || !design.Budget.USD.Known()) {
		return problem.New("--attempt-usd prices a budget, and this plan has none", "add --budget")
	}
	noise, err := f.noiseFor(command, loaded, design)
	if err != nil {
		return err
	}
	plan := forecast.Make(design, noise, saving)
	if loaded != nil && loaded.Analysis.Design != design.Analysis.Design {
		plan.Warnings = append(plan.Warnings, "The study has a fixed size. This plan holds once it says `design: sequential` under `analysis`, and has no `repetitions`.")
	}
	return printResult(f.format, plan)
}

func parseDollars(command *cobra.Command, flag, text string) (opt.Value[money.USD], error) {
	const most = 1_000_000 * money.Dollar
	if !command.Flags().Changed(flag) {
		return opt.Value[money.USD]{}, nil
	}
	amount, err := money.Parse(strings.TrimPrefix(text, "$"))
	if err != nil || amount <= 0 || amount > most {
		return opt.Value[money.USD]{}, problem.New(fmt.Sprintf("--%s cannot be %q", flag, text), "give dollars above 0 and up to a million, such as 30 or 0.25")
	}
	return opt.Of(amount), nil
}

// designFor makes a study sequential if it is to have another budget.
func designFor(s study.Study, budget opt.Value[money.USD]) forecast.Design {
	if budget.Known() {
		s.Budget = event.Budget{USD: budget}
		s.MakeSequential()
	}
	return designOf(&s)
}

// printGist says what the budget of a study that was just written buys.
func printGist(out io.Writer, folder string) {
	// A study that does not load yet is left to `check`, which says why.
	if written, err := study.Load(folder); err == nil {
		design := designOf(written)
		gist := forecast.Make(design, forecast.Assume(forecast.Typical, design.Analysis.Scope), verdict.HopedSaving).Gist()
		page := doc.NewLines(80)
		page.Printf("%s `paircheck plan` has the rest.", gist)
		fmt.Fprint(out, phrase.When(gist != "", "\n"+page.String()))
	}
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
	d := forecast.Design{
		Name: s.Name, Analysis: s.Analysis, Repetitions: s.RepetitionsFor(false), OpenEnded: s.OpenEnded, Retries: s.Retries, Canary: s.Canary, Budget: s.Budget,
		Siblings: len(s.Tasks) - len(s.Units().Group(s.TaskNames())),
	}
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

// noiseFor takes a nil study for a plan without one.
func (f *planFlags) noiseFor(command *cobra.Command, s *study.Study, d forecast.Design) (forecast.Noise, error) {
	if f.pilot == "" {
		return forecast.Assume(cmp.Or(forecast.Level(f.noise), forecast.Typical), d.Analysis.Scope), nil
	}
	reader := reportFlags{metric: string(d.Analysis.Metric), margin: d.Analysis.Margin}
	pilot, source, err := reader.read(command, f.pilot)
	if err != nil {
		return forecast.Noise{}, err
	}
	if source != nil && s != nil {
		for _, change := range s.Repriced(source.Run.Manifest, study.Today()) {
			fmt.Fprintln(os.Stderr, "warning: expected dollars are at the pilot's prices, and today's differ for", termtext.Line(change))
		}
	}
	return forecast.FromPilot(verdict.Study{Arms: pilot.Arms, Cells: pilot.Cells, Units: pilot.Units, Complete: pilot.Complete, Evidence: pilot.Evidence}, d)
}
