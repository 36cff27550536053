package forecast

import (
	"math"
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// TypicalAttempt is about the mean price of Claude Code on a SWE-bench task, in published runs.
const TypicalAttempt = 65 * money.Cent

// PriceSource says where the price of an attempt comes from.
type PriceSource string

const (
	TypicalPrice PriceSource = "typical"
	PilotPrice   PriceSource = "pilot"
	GivenPrice   PriceSource = "given"
	CapPrice     PriceSource = "attempt_usd" // the cap is below the typical price
)

// Purchase is what a budget buys in a sequential design.
type Purchase struct {
	USD     money.USD   `json:"usd"`
	Attempt money.USD   `json:"attempt_usd"`
	Source  PriceSource `json:"price_source"`
	// Pairs is the most that each candidate gets, on so many different Tasks.
	Pairs int `json:"pairs"`
	Tasks int `json:"tasks"`
	// SuccessMargin is the narrowest margin that success meets 4 times in 5, if the arms solve equally many tasks.
	SuccessMargin opt.Value[float64] `json:"success_margin"`
	Questions     []Answer           `json:"questions"`
	// MoreTasks says that a task for each pair would help the study's question more than twice the money.
	MoreTasks bool `json:"more_tasks_help_more"`
}

// Answer is what a budget buys for one question.
type Answer struct {
	Question manifest.Question `json:"question"`
	// Detectable is the smallest effect that meets the question's main condition 4 times in 5: a saving, a gain in success,
	// or the spend margin that an unchanged candidate meets.
	Detectable opt.Value[float64] `json:"smallest_effect"`
	// The Prospect is that of the effect that is hoped for.
	Prospect
	Unchanged Prospect `json:"if_unchanged"`
	// Needed is the budget that gives the hoped effect an 80% chance. It is unknown if no budget would on these tasks.
	Needed opt.Value[money.USD] `json:"needed_usd"`
}

// Prospect is how a study is expected to end.
type Prospect struct {
	Adopt    float64   `json:"adopt_chance"`
	Decision float64   `json:"decision_chance"`
	Expected money.USD `json:"expected_usd"`
}

// shop prices schedules.
type shop struct {
	Design
	noise Noise
	// block is the price of one cell of each arm. unspent is what the last block's caps leave over.
	block, unspent float64
	source         PriceSource
}

func shopFor(d Design, noise Noise) shop {
	caps := make([]money.USD, len(d.Limits))
	for i, limits := range d.Limits {
		caps[i] = limits.USD.Or(0)
	}
	slices.Sort(caps)
	usualCap, arms := caps[len(caps)/2], len(d.Arms)
	block, source := times(TypicalAttempt, arms), TypicalPrice
	switch {
	case d.Price.Known():
		block, source = times(d.Price.Or(0), arms), GivenPrice
	case noise.perBlock.Or(0) > 0:
		block, source = noise.perBlock.Or(0), PilotPrice
	case usualCap > 0 && usualCap < TypicalAttempt:
		block, source = times(usualCap, arms), CapPrice
	}
	return shop{d, noise, float64(block), max(0, float64(times(usualCap, arms)-block)), source}
}

func (s shop) schedule(question manifest.Question, budget float64) schedule {
	bought := s.scheduleAt(s.size())
	bought.analysis = bought.analysis.AskingInstead(question)
	bought.worth, bought.most = budget/s.block, max(0, math.Floor((budget-s.unspent)/s.block))
	return bought
}

func (s shop) prospect(bought schedule, truth effect) Prospect {
	c := bought.chances(s.noise, truth)
	return Prospect{rounded(c.adopt), rounded(c.decided), cents(c.pairs * s.block)}
}

func cents(amount float64) money.USD {
	return money.USD(math.Round(min(amount, 1e18)/float64(money.Cent))) * money.Cent
}

func (s shop) purchase(budget money.USD, saving float64) *Purchase {
	own := s.schedule(s.Analysis.Question, float64(budget))
	p := &Purchase{
		USD: budget, Attempt: money.USD(s.block) / money.USD(len(s.Arms)), Source: s.source,
		Pairs: own.pairs(), Tasks: min(own.pairs(), own.size.Tasks), MoreTasks: s.needsTasks(float64(budget), saving),
	}
	if min(p.Tasks, own.units) >= stats.MinTasks {
		p.SuccessMargin = opt.Of(rounded(own.outlook(s.noise, p.Pairs).NarrowestMargin(method.Level(s.Analysis, 0, own.candidates))))
	}
	for _, question := range manifest.Questions() {
		bought, hoped := s.schedule(question, float64(budget)), hopedFor(question, saving)
		p.Questions = append(p.Questions, Answer{
			Question: question, Detectable: s.detectable(bought), Needed: s.needed(question, hoped),
			Prospect: s.prospect(bought, hoped), Unchanged: s.prospect(bought, effect{}),
		})
	}
	return p
}

func (s shop) detectable(bought schedule) opt.Value[float64] {
	const mostSaved = 0.9 // as for verdict.Ratio.TooWide
	if !bought.measures(bought.pairs()) {
		return opt.Value[float64]{}
	}
	outlook, level := bought.outlook(s.noise, bought.pairs()), method.Level(bought.analysis, 0, bought.candidates)
	switch saving := outlook.DetectableSaving(level); {
	case bought.analysis.Question == manifest.Better:
		return outlook.DetectableGain(level)
	case saving > mostSaved:
		return opt.Value[float64]{}
	case bought.analysis.Question == manifest.NoWorse:
		return opt.Of(rounded(1/(1-saving) - 1))
	default:
		return opt.Of(rounded(saving))
	}
}

func (s shop) needed(question manifest.Question, hoped effect) opt.Value[money.USD] {
	budget := func(pairs float64) float64 { return pairs*s.block + s.unspent }
	pairs, possible := stats.Smallest(stats.MinTasks, func(pairs float64) bool {
		return s.schedule(question, budget(pairs)).chances(s.noise, hoped).adopt >= stats.Power
	}).Get()
	if !possible {
		return opt.Value[money.USD]{}
	}
	return opt.Of(cents(math.Ceil(budget(float64(pairs))/float64(money.Dollar)) * float64(money.Dollar)))
}

// needsTasks compares twice the money on these tasks with the same money on a new task for each pair.
func (s shop) needsTasks(budget, saving float64) bool {
	question := s.Analysis.Question
	richer, wider := s.schedule(question, 2*budget), s.schedule(question, budget)
	wider.size = verdict.Size{Tasks: int(min(wider.most, stats.LargestSize)), Repetitions: 1}
	wider.units = wider.size.Tasks
	if s.Analysis.Scope == manifest.ScopeSuite || wider.units <= richer.units {
		return false
	}
	hoped := hopedFor(question, saving)
	if gain := wider.chances(s.noise, hoped).adopt - richer.chances(s.noise, hoped).adopt; math.Abs(gain) >= 0.01 {
		return gain > 0
	}
	return !s.needed(question, hoped).Known()
}
