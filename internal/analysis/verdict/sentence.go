package verdict

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
)

// sentence states the verdict with both bounds.
func (f *finding) sentence() string {
	var caveats []string
	if f.Evidence == Rehearsal {
		caveats = append(caveats, "rehearsal")
	}
	if !f.Complete {
		caveats = append(caveats, "unfinished run")
	}
	if f.candidate.Look > 0 {
		caveats = append(caveats, f.lookName())
	}
	return f.headline() + phrase.When(len(caveats) > 0, " ("+strings.Join(caveats, ", ")+")") + ": " + f.statement()
}

var answers = map[manifest.Question]string{manifest.Saving: "Saving", manifest.Better: "Better", manifest.NoWorse: "No worse"}

func (f *finding) headline() string {
	standing := f.standing(f.result)
	ifFilledIn := phrase.When(f.result.Verdict != f.dropped.Verdict, " if what is missing counts against it")
	switch verdict := f.result.Verdict; {
	case verdict == TooFewTasks:
		return fmt.Sprintf("Too few %ss, %d of the %d needed", f.result.unit(), f.result.Units, stats.MinTasks)
	case f.goal.Met(standing):
		return answers[f.goal.Question] + phrase.When(!f.Complete, " so far")
	case verdict == CostsMore:
		return "Costs more" + ifFilledIn
	case verdict == SuccessWorse:
		return "Solves less" + ifFilledIn
	}
	var failed []string
	if !f.goal.meetsSpend(standing) {
		failed = append(failed, "spend")
	}
	if !f.goal.meetsSuccess(standing) {
		failed = append(failed, "success")
	}
	return "Inconclusive on " + strings.Join(failed, " and ")
}

func (f *finding) lookName() string { return lookName(f.Analysis, f.candidate.Look) }

func (f *finding) scope() string {
	if f.Analysis.Scope == manifest.ScopeSuite {
		return "on this exact suite"
	}
	return "on tasks like these"
}

func (f *finding) statement() string {
	if f.result.Tasks == 0 {
		return fmt.Sprintf("no task has an outcome for both %s and %s.", f.candidate.Name, f.control.Name)
	}
	return fmt.Sprintf("%s, and %s, %s.", f.spendClause(), f.successClause(), f.scope())
}

func (f *finding) spendClause() string {
	measure := f.Analysis.Metric
	ratio, known := f.result.PerSolved.Ratio.Get()
	if !known {
		return fmt.Sprintf("%s's spend per solved task cannot be compared with %s's", f.candidate.Name, f.control.Name)
	}
	var bound string
	switch lower, upper, known := f.result.PerSolved.Get(); {
	case !known:
		bound = "too little data for a bound"
	case upper < 1:
		bound = "at least " + change(measure, upper, Up)
	case f.result.PerSolved.TooWide() && lower > 1:
		bound = "at least " + change(measure, lower, Down)
	case f.result.PerSolved.TooWide():
		bound = Unbounded
	default:
		bound = "between " + change(measure, lower, Down) + " and " + change(measure, upper, Up)
	}
	moved, than := change(measure, ratio, Nearest), "than"
	if ratio == 1 {
		moved, than = "as "+measure.Info().Much, "as"
	}
	return fmt.Sprintf("%s spent %s per solved task %s %s (%s)", f.candidate.Name, measure.WithNoun(moved), than, f.control.Name, bound)
}

func (f *finding) successClause() string {
	lower, upper, _ := f.result.Success.Get()
	estimate := "estimate: " + difference(f.result.Success.Difference.Or(0))
	switch {
	case lower > 0:
		return "success was at least " + points(lower, Down) + " higher (" + estimate + ")"
	case upper >= 0:
		return "success was at most " + points(-lower, Up) + " lower (" + estimate + ")"
	}
	return fmt.Sprintf("success was measurably lower (at least %s and at most %s lower; %s)%s",
		points(-upper, Down), points(-lower, Up), estimate,
		phrase.When(f.result.passesSuccess(f.Analysis.Margin), " although within the margin"))
}

// circumstances is what a reader of the claim must know besides the bounds.
func (f *finding) circumstances() string {
	measure := strings.ToLower(f.Analysis.Metric.Info().Unit)
	if f.Analysis.Metric.Info().Priced {
		switch {
		case f.Evidence == Imported:
			measure = "dollars as imported"
		case f.control.Login || f.candidate.Login:
			measure = "list-price equivalents of a subscription's tokens"
		case f.Billed:
			measure = "dollars as billed"
		default:
			measure = "dollars at list prices"
		}
	}
	candidates := len(f.Arms) - 1
	parts := []string{
		"Measured in " + measure + " on " + f.result.countTasks() + phrase.When(f.candidate.Look > 0, ", at "+f.lookName()),
		f.kinds().Or(Kinds{}).String(),
		"95% confidence" + phrase.When(candidates > 1, fmt.Sprintf(" for all %d candidates at once", candidates)) +
			phrase.When(f.candidate.Look > 0, ", allowing for every look"),
		phrase.When(f.goal.Question != manifest.Saving, "the question was "+string(f.goal.Question)),
		f.fact("model", f.control.Model, f.candidate.Model),
		f.fact("provider", f.control.Provider, f.candidate.Provider),
		f.fact("agent", f.control.agent(), f.candidate.agent()),
		phrase.When(f.candidate.Review.Done, "review: "+strings.TrimSuffix(f.candidate.Review.Summary, ".")),
		phrase.When(f.control.Outside == manifest.OutsideReported, "outside spend as "+f.control.Name+" reports it is included"),
		phrase.When(f.candidate.Outside == manifest.OutsideReported, "outside spend as "+f.candidate.Name+" reports it is included"),
		phrase.When(f.candidate.Outside == manifest.OutsideNone, f.candidate.Name+" declares no outside spend"),
		phrase.When(f.candidate.SideEffects, f.candidate.Name+" declares that it works by side effects, which is not checked"),
		f.uses(func(Arm, Use) bool { return true }),
		phrase.When(f.missing.Known(), "the bounds count missing results against "+f.candidate.Name),
		phrase.When(f.Unisolated, "not isolated"),
		phrase.When(f.Manifest != "", "manifest "+string(f.Manifest)),
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ") + "."
}

func (a Arm) agent() string { return strings.TrimSpace(a.Agent + " " + a.AgentVersion) }

func (f *finding) fact(name, ofControl, ofCandidate string) string {
	if ofControl == ofCandidate {
		return phrase.When(ofControl != "", name+" "+ofControl)
	}
	orUnknown := func(value string) string { return value + phrase.When(value == "", "unknown") }
	return fmt.Sprintf("%s %s against %s", name, orUnknown(ofCandidate), orUnknown(ofControl))
}
