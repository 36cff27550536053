package forecast

import (
	"fmt"
	"math"
	"slices"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
)

// Gist says in a few sentences what the budget buys for the study's own question. It is empty if there is no budget.
func (f Forecast) Gist() string {
	p := f.Budget
	if p == nil {
		return ""
	}
	own := f.ownAnswer()
	text := fmt.Sprintf("%s buys about %s, at %s.", p.USD, phrase.Count(p.Pairs, "pair"), p.price())
	if f.fillsSchedule() {
		text += fmt.Sprintf(" That is all of its %s; give a higher `repetitions` to spend more.", phrase.Count(f.Size.Repetitions, "round"))
	}
	text += fmt.Sprintf(" If the change %s, the chance of showing it is %s.", f.hope(own.Question), percent(own.Adopt))
	if needed, known := own.Needed.Get(); !known {
		text += " No budget gives an 80% chance on " + phrase.Count(f.Size.Tasks, "task") + phrase.When(!f.OpenEnded || f.Analysis.Scope == manifest.ScopeSuite, " with "+phrase.Count(f.Size.Repetitions, "repetition")) + "."
	} else if own.Adopt < stats.Power {
		text += " An 80% chance takes about " + needed.String() + "."
	}
	return text + phrase.When(p.MoreTasks, " More tasks would help more than more money.")
}

func (f Forecast) fillsSchedule() bool { return f.Budget.Pairs == f.Size.Tasks*f.Size.Repetitions }

func (f Forecast) ownAnswer() Answer {
	own := verdict.GoalOf(f.Analysis).Question
	return f.Budget.Questions[slices.IndexFunc(f.Budget.Questions, func(a Answer) bool { return a.Question == own })]
}

func (p Purchase) price() string {
	return map[PriceSource]string{
		TypicalPrice: "a typical " + p.Attempt.String() + " an attempt",
		PilotPrice:   "the pilot's " + p.Attempt.String() + " an attempt",
		GivenPrice:   p.Attempt.String() + " an attempt",
		CapPrice:     "the cap of " + p.Attempt.String() + " an attempt",
	}[p.Source]
}

func (f Forecast) hope(question manifest.Question) string {
	switch question {
	case manifest.Better:
		return "solves " + verdict.Percent(verdict.HopedGain, verdict.Exact) + " points more"
	case manifest.NoWorse:
		return "does no harm"
	default:
		return "saves " + verdict.Percent(f.Power.Saving, verdict.Exact) + "%"
	}
}

func (a Answer) smallest() string {
	effect, known := a.Detectable.Get()
	if !known {
		return "none"
	}
	switch percent := int(wholePercent(effect)); a.Question {
	case manifest.Better:
		return "+" + phrase.Count(percent, "point")
	case manifest.NoWorse:
		return fmt.Sprintf("within %d%%", percent)
	default:
		return fmt.Sprintf("saves %d%%", percent)
	}
}

func wholePercent(fraction float64) float64 { return math.Ceil(math.Round(1000*fraction) / 10) }

func (f Forecast) writeBudget(page doc.Lines) {
	var rows [][]string
	chance := func(p float64) string { return fmt.Sprintf("%.0f%%", math.Floor(math.Round(1000*p)/10)) }
	for _, a := range f.Budget.Questions {
		needed := "more tasks"
		if f.Analysis.Scope == manifest.ScopeSuite {
			needed = "more repetitions"
		}
		if usd, known := a.Needed.Get(); known {
			needed = usd.String()
		}
		rows = append(rows, []string{string(a.Question), a.smallest(), chance(a.Adopt), chance(a.Decision), a.Expected.String(), needed})
	}
	page.Grid(doc.Indent, []doc.Column{
		doc.Left("Question"), doc.Left("Smallest effect"), doc.Right("Adopt"), doc.Right("A decision"), doc.Right("Expected spend"), doc.Right("80% takes"),
	}, rows)
}

func (f Forecast) chancesText() string {
	unchanged := f.Budget.Questions[0].Unchanged
	return fmt.Sprintf("The smallest effect is what the budget detects 4 times in 5. The other columns suppose that the change %s (saving), %s (better) or %s (no_worse). "+
		"A gain needs a control that fails at least that often. "+
		"If the change does nothing, the chance that `saving` is decided is %s, for about %s.",
		f.hope(manifest.Saving), f.hope(manifest.Better), f.hope(manifest.NoWorse), percent(unchanged.Decision), unchanged.Expected)
}

func (f Forecast) marginText() string {
	narrowest, known := f.Budget.SuccessMargin.Get()
	return phrase.When(known && narrowest > f.Analysis.Margin, fmt.Sprintf(
		"This budget can show that success is within about %.0f points, and the margin is %s. That holds back `saving` and `no_worse`, however much is saved.",
		wholePercent(narrowest), verdict.Percent(f.Analysis.Margin, verdict.Exact)))
}

func (f Forecast) tasksText() string {
	p := f.Budget
	switch {
	case p.MoreTasks:
		return fmt.Sprintf("A second run of a task tells much less than a new task, and this budget could run more than these %d. `paircheck tasks` makes more.", f.Size.Tasks)
	case f.Analysis.Scope == manifest.ScopeSuite:
		return fmt.Sprintf("The decision is about these %d tasks only. One about tasks like them takes more tasks, and `scope: tasks`.", f.Size.Tasks)
	}
	return ""
}

func (p Purchase) priceText() string {
	return phrase.When(p.Source == TypicalPrice || p.Source == CapPrice,
		"Yours may differ tenfold: the typical price is that of Claude Code on SWE-bench. Give your own with --attempt-usd, or measure it with --pilot.")
}
