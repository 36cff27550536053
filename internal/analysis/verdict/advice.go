package verdict

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
)

// Advice is a decision in plain words. A sentence that does not apply is empty.
type Advice struct {
	// Headline is the decision and the candidate's name. Reason follows it.
	Headline string `json:"headline"`
	Reason   string `json:"reason"`
	HowSure  string `json:"how_sure"`
	RuledOut string `json:"ruled_out"`
	Next     string `json:"next"`
	// Size and Price are those of the study that Next proposes.
	Size  opt.Value[Size]      `json:"size"`
	Price opt.Value[money.USD] `json:"price_usd"`
}

// String gives the decision and its reason.
func (a Advice) String() string { return a.Headline + ": " + a.Reason }

var headlines = map[Decision]string{Adopt: "Adopt %s", Reject: "Reject %s", Drop: "Drop %s", Undecided: "Undecided on %s"}

func (f *finding) advice(c Comparison) Advice {
	a := Advice{Headline: fmt.Sprintf(headlines[c.Decision], c.Candidate), Reason: f.reason(c), HowSure: f.howSure(), RuledOut: f.ruledOut()}
	if f.Evidence == Rehearsal {
		a.Headline += " (rehearsal)"
	}
	next := f.next(c)
	a.Next, a.Size = next.words, next.size
	if size, proposed := next.size.Get(); proposed {
		a.Price = f.price(size)
		cost := phrase.Count(2*size.Tasks*size.Repetitions, "attempt")
		if price, known := a.Price.Get(); known {
			cost += ", about " + price.String() + phrase.When(f.AttemptCap > 0, "; give it a total_usd of "+f.budgetFor(price).String())
		}
		a.Next += fmt.Sprintf(" a new study of about %s (%s).%s", f.describe(size), cost, next.outlook)
	}
	if f.solvesMore() && f.goal.Question != manifest.Better && f.byNumbers() != Adopt {
		a.Next = "If solving more is what you want, ask `question: better`. If spend is what matters: " + strings.ToLower(a.Next[:1]) + a.Next[1:]
	}
	return a
}

func (f *finding) solvesMore() bool {
	return f.result.Units >= stats.MinTasks && f.result.Success.Lower.Or(0) > 0
}

func (f *finding) reason(c Comparison) string {
	if f.result.Tasks == 0 {
		return "no task has an outcome for both it and " + c.Control + "."
	}
	var sentences []string
	if most := c.MostInfluential.Or(Influence{}); most.WholeEffect {
		sentences = append(sentences, fmt.Sprintf("one task, %s, is the whole effect on spend: without it, a solved task takes %s.", most.Task, amount(f.Analysis.Metric, most.RatioWithout)))
	}
	sentences = append(sentences, f.ground(c)+".", f.observed())
	if fell := c.SuccessFellOn; len(fell) > 0 {
		const named = 5
		sentences = append(sentences, "success fell on "+phrase.Few(fell, named)+".")
	}
	for i := 1; i < len(sentences); i++ {
		sentences[i] = phrase.Capital(sentences[i])
	}
	return strings.Join(sentences, " ")
}

// wording holds a question's clauses: for a yes, for one condition met, and for each that is out of reach.
type wording struct{ yes, unknown, onlySpend, spendFutile, successFutile string }

const unlikelyToHold = "more runs are unlikely to show that success holds"

var wordings = map[manifest.Question]wording{
	manifest.Saving: {
		"it saves, and success holds", "these runs do not show whether it saves", "spend is lower, but these runs do not show that success holds",
		"it is unlikely to save enough to be worth more runs", unlikelyToHold,
	},
	manifest.Better: {
		"it solves more", "these runs do not show whether it solves more", "spend is within the margin, but these runs do not show that it solves more",
		"more runs are unlikely to show that spend is within the margin", "it is unlikely to solve enough more to be worth more runs",
	},
	manifest.NoWorse: {
		"it is no worse", "these runs do not show whether it is no worse", "spend is within the margin, but these runs do not show that success holds",
		"more runs are unlikely to show that spend is within the margin", unlikelyToHold,
	},
}

// ground says why the decision is what it is.
func (f *finding) ground(c Comparison) string {
	standing, words := f.standing(f.result), wordings[f.goal.Question]
	solvesMore := phrase.When(f.solvesMore(), "it solves more, but ")
	switch {
	case f.result.Units < stats.MinTasks:
		return fmt.Sprintf("a decision needs %d %ss, and this has %d", stats.MinTasks, f.result.unit(), f.result.Units)
	case c.Decision == Adopt:
		return words.yes
	case f.byNumbers() == Adopt && slices.Equal(f.doubts(c.Claim), []Blocker{BlockRehearsal}):
		return `real runs with these numbers would get "adopt", since ` + words.yes + "; but " + c.Claim.Why[BlockRehearsal]
	case f.byNumbers() == Adopt:
		return "the numbers say that " + words.yes + "; but " + c.Claim.Why[f.doubts(c.Claim)[0]]
	case c.Decision == Reject && f.goal.harmsSuccess(standing):
		return "it solves fewer tasks" + phrase.When(f.goal.harmsSpend(standing), ", and spends more on each")
	case c.Decision == Reject:
		return solvesMore + "it spends more per solved task" + phrase.When(f.Analysis.SpendMargin.Known(), " than the margin allows")
	case c.Decision == Drop && f.goal.futileOnSpend(standing, f.look()):
		return solvesMore + words.spendFutile
	case c.Decision == Drop:
		return words.successFutile
	case f.goal.Met(f.standing(f.dropped)):
		return "the complete pairs say that " + words.yes + "; but too much is missing"
	case f.solvesMore() && f.goal.Question != manifest.Saving:
		return solvesMore + "these runs do not show that spend is within the margin"
	case f.showsSpend():
		return words.onlySpend
	}
	return solvesMore + words.unknown
}

// amount is a ratio of spend as "18% less time".
func amount(measure metric.Metric, ratio float64) string {
	if Percent(math.Abs(ratio-1), Nearest) == "0" {
		return measure.WithNoun("as " + measure.Info().Much)
	}
	return measure.WithNoun(change(measure, ratio, Nearest))
}

func (f *finding) observed() string {
	success := "success was " + difference(f.result.Success.Difference.Or(0))
	if dollars, known := f.dollarRatio.Get(); known && f.Analysis.Metric == metric.Time {
		success += ". In dollars, it spent " + amount(metric.USD, dollars) + " per solved task"
	}
	if ratio, known := f.result.PerSolved.Ratio.Get(); known {
		return fmt.Sprintf("against %s, it spent %s per solved task, and %s.", f.control.Name, amount(f.Analysis.Metric, ratio), success)
	}
	return fmt.Sprintf("against %s, %s.", f.control.Name, success)
}

// howSure gives the bounds that speak for the candidate's worst case, or for a rejected one its best.
func (f *finding) howSure() string {
	if f.result.Units < stats.MinTasks {
		return ""
	}
	measure := f.Analysis.Metric
	lower, upper, known := f.result.PerSolved.Get()
	var spend string
	switch {
	case !known:
		spend = "Spend has no bounds, because " + f.noInterval() + ". 95% sure that"
	case f.result.PerSolved.TooWide() && lower <= 1:
		spend = "Spend is " + Unbounded + ". 95% sure that"
	case upper < 1:
		spend = "95% sure that it spends at least " + measure.WithNoun(change(measure, upper, Up)) + ", and that"
	case lower > 1 && !f.showsSpend():
		spend = "95% sure that it spends at least " + measure.WithNoun(change(measure, lower, Down)) + ", and that"
	default:
		spend = "95% sure that it spends at most " + measure.WithNoun(change(measure, upper, Up)) + ", and that"
	}
	lower, upper, _ = f.result.Success.Get()
	success := "at most " + points(-lower, Up) + " lower"
	if lower > 0 {
		success = "at least " + points(lower, Down) + " higher"
	} else if f.goal.harmsSuccess(f.standing(f.result)) {
		success = "at least " + points(-upper, Down) + " lower"
	}
	return fmt.Sprintf("%s success is %s, %s. That rests on %s and %s%s.", spend, success, f.scope(),
		f.result.countTasks(), phrase.Count(f.result.Pairs, "pair"), phrase.When(f.candidate.Look > 0, ", at "+f.lookName()))
}

// ruledOut gives the candidate's best case.
func (f *finding) ruledOut() string {
	if f.result.Units < stats.MinTasks {
		return ""
	}
	// A bound that leaves next to everything open rules nothing out.
	const mostSaved = 0.9
	spend := "Nothing yet on spend."
	switch lower, upper, known := f.result.PerSolved.Get(); {
	case known && lower >= 1:
		spend = "It saves nothing."
	case known && (1-lower < mostSaved || upper < 1):
		spend = "It saves at most " + Percent(1-lower, Up) + "%."
	}
	if upper := f.result.Success.Upper.Or(0); upper > 0 {
		return spend + " Success is at most " + points(upper, Up) + " higher."
	}
	return spend + " Success is not higher."
}
