package forecast

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/money"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
)

// Text returns the forecast for people: the answer first, then what it rests on.
func (f Forecast) Text() string {
	page := doc.NewLines(80)
	write := func(label string, paragraphs ...string) {
		for _, paragraph := range paragraphs {
			if paragraph != "" {
				page.Paragraph(doc.Plain, fmt.Sprintf("%-12s", label), paragraph)
				label = ""
			}
		}
	}
	page.Printf("%s", f.title())
	page.Gap()
	if f.Budget != nil {
		page.Printf("%s", f.Gist())
		page.Gap()
		f.writeBudget(page)
		page.Gap()
		write("Chances", f.chancesText())
		write("Success", cmp.Or(f.Power.Obstacle.Or(""), f.marginText()))
		write("Tasks", f.tasksText())
		write("Price", f.Budget.priceText())
	} else {
		page.Printf("%s", f.answer())
		page.Gap()
		write("Attempts", f.attempts())
		write("Cost", f.ceiling(), f.coverage(), f.expected())
	}
	if p := f.Power; p != nil {
		if f.Budget == nil {
			write("Spend", p.spend())
			write("Success", phrase.When(f.Analysis.Question != manifest.Better, p.success(f.Analysis.Margin)))
		}
		write("Arms", phrase.When(len(f.Arms) > 2,
			fmt.Sprintf("The chances are for each of the %d candidates, whose bounds are wider so that all hold at once.", len(f.Arms)-1)))
		if len(f.Looks) > 0 {
			write("Looks", fmt.Sprintf("The run may stop after %d or %d tasks, and then costs less. The figures are for all %d.", f.Looks[0], f.Looks[1], f.Looks[2]))
		}
		write("Noise", f.Noise.text())
	}
	if len(f.Warnings) > 0 {
		page.Gap()
	}
	for _, warning := range f.Warnings {
		write("Warning", warning)
	}
	return page.String()
}

func (f Forecast) title() string {
	size := f.Size.String()
	switch {
	case f.Study == "":
		return "Plan for a sequential study of 2 arms, with a new task for each pair."
	case f.OpenEnded:
		size = phrase.Count(f.Size.Tasks, "task")
	case f.Analysis.Design == manifest.Sequential:
		size = phrase.Count(f.Size.Tasks, "task") + " with at most " + phrase.Count(f.Size.Repetitions, "repetition")
	}
	return fmt.Sprintf("Plan for %s: %s, %s%s.", f.Study, size, phrase.Count(len(f.Arms), "arm"), phrase.When(f.Analysis.Design == manifest.Sequential, ", sequential"))
}

func (f Forecast) answer() string {
	p := f.Power
	if p == nil {
		return "The study has one arm, so there is nothing to compare it with."
	}
	saving := map[manifest.Question]string{
		manifest.Saving:  "a saving of " + verdict.Percent(p.Saving, verdict.Exact) + "%",
		manifest.Better:  "a gain of " + verdict.Percent(verdict.HopedGain, verdict.Exact) + " points",
		manifest.NoWorse: "that a harmless change is no worse",
	}[f.Analysis.Question]
	needed, possible := p.Needed.Get()
	grown, has, needs := phrase.Count(needed.Tasks, "task"), f.Size.Tasks, needed.Tasks
	if f.Analysis.Scope == manifest.ScopeSuite {
		grown, has, needs = needed.String(), f.Size.Repetitions, needed.Repetitions
	}
	price := phrase.Count(needed.Cells, "attempt")
	if usd, known := needed.Expected.Get(); known {
		price += ", about " + usd.String()
	}
	switch {
	case !possible:
		return "No practical size can show " + saving + ". Look for a larger --saving, or widen analysis.margin."
	case p.Detectable.Known() && (has >= needs || p.Chance >= stats.Power):
		return fmt.Sprintf("Large enough: the chance of showing %s is %s. An 80%% chance takes %s (%s).", saving, percent(p.Chance), grown, price)
	case !p.Reachable:
		return fmt.Sprintf("Too small to show %s, even if every run passes. An 80%% chance of showing %s takes about %s (%s).", verdict.Aims[f.Analysis.Question], saving, grown, price)
	}
	return fmt.Sprintf("Too small: the chance of showing %s is %s. An 80%% chance takes about %s (%s).", saving, percent(p.Chance), grown, price)
}

func (f Forecast) attempts() string {
	a := f.Attempts
	return fmt.Sprintf("%s%s. Up to %s with retries and replacements of lost attempts.", humanize.Comma(int64(a.Cells)),
		phrase.When(a.Canaries > 0, ", after one small canary for each arm"), humanize.Comma(int64(a.Most)))
}

func (f Forecast) ceiling() string {
	c := f.Cost
	caps := fmt.Sprintf("The attempts' caps add up to %s, or %s with retries and replacements.", c.Schedule, c.Most)
	ceiling, known := c.Ceiling.Get()
	switch {
	case !known:
		return "No ceiling, because an arm is not metered."
	case c.Binds == ByTotal:
		return fmt.Sprintf("At most %s, set by total_usd. %s", ceiling, caps)
	}
	return fmt.Sprintf("At most %s, set by attempt_usd. %s", ceiling, caps) +
		phrase.When(!c.Total.Known() && !f.Analysis.Metric.Info().Priced, " They hold only for models that have a price.")
}

func (f Forecast) coverage() string {
	c := f.Cost
	var parts []string
	if f.Analysis.Design == manifest.Sequential {
		return "The run ends once it is decided, or when its total is spent. The chances are for the whole schedule; --budget gives them for a sum of money."
	}
	if total, capped := c.Total.Get(); capped && c.Covers.Or(false) {
		parts = append(parts, fmt.Sprintf("total_usd (%s) covers the schedule, even if every attempt reaches its cap.", total))
	} else if capped {
		each := total / money.USD(f.Attempts.Cells)
		parts = append(parts, fmt.Sprintf("total_usd covers the schedule only if attempts average under %s. Otherwise the run stops, and resumes once you raise it.", each))
	}
	if tokens, capped := c.Tokens.Get(); capped {
		parts = append(parts, fmt.Sprintf("total_tokens allows an average of %s tokens an attempt.", humanize.Comma(tokens/int64(f.Attempts.Cells))))
	}
	return strings.Join(parts, " ")
}

func (f Forecast) expected() string {
	usd, known := f.Cost.Expected.Get()
	return phrase.When(known, "Expect about "+usd.String()+", going by the pilot.")
}

func (p Power) spend() string {
	saving, known := p.Detectable.Get()
	if !known {
		return "This size gives no interval."
	}
	return fmt.Sprintf("The smallest saving that this size detects 4 times in 5 is %.0f%%.", wholePercent(saving))
}

func (p Power) success(margin float64) string {
	return p.Obstacle.Or(fmt.Sprintf("If the arms solve equally many, the chance of showing that success is within the %s-point margin is %s.",
		verdict.Percent(margin, verdict.Exact), percent(p.SuccessChance)))
}

func (s Source) text() string {
	if s.Name == "pilot" {
		return "Taken to be " + s.Assumption + ". Do not reuse the pilot's runs in the study."
	}
	return "Assumed to be " + s.Name + ": " + s.Assumption + ". Yours may differ: measure it with --pilot, or try another --noise."
}

func percent(chance float64) string {
	switch {
	case chance < 0.01:
		return "under 1%"
	case chance > 0.99:
		return "over 99%"
	}
	return fmt.Sprintf("about %.0f%%", math.Floor(math.Round(1000*chance)/10))
}
