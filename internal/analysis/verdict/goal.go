package verdict

import (
	"cmp"
	"math"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// Decision is what to do with a candidate.
type Decision string

const (
	Adopt     Decision = "adopt"
	Reject    Decision = "reject" // it is shown to be worse
	Drop      Decision = "drop"   // it is not worth more money
	Undecided Decision = "undecided"
)

// The effects that are worth looking for. A candidate that may still have one is not dropped.
const (
	HopedSaving = 0.20
	HopedGain   = 0.10
)

// Gain is how much better the candidate did: in success, or as minus the logarithm of its ratio of spend.
type Gain struct {
	Value, Lower, Upper float64
	// Spread is SE with an allowance for runs not yet seen.
	SE, Spread float64
}

// Standing is all that a decision rests on. A gain without an interval is unknown.
type Standing struct{ Spend, Success opt.Value[Gain] }

// Condition is met when the lower bound of a gain is above Floor. Hoped is the gain that is worth looking for.
type Condition struct{ Floor, Hoped float64 }

// Goal is a question's conditions. Spend is unknown if there is none on spend.
type Goal struct {
	Question manifest.Question
	Spend    opt.Value[Condition]
	Success  Condition
}

func GoalOf(a manifest.Analysis) Goal {
	g := Goal{Question: cmp.Or(a.Question, manifest.Saving), Success: Condition{Floor: -a.Margin}}
	if margin, given := a.SpendMargin.Get(); given {
		g.Spend = opt.Of(Condition{Floor: -math.Log(stable(1 + margin))})
	}
	switch g.Question {
	case manifest.Saving:
		g.Spend = opt.Of(Condition{Hoped: -math.Log(1 - HopedSaving)})
	case manifest.Better:
		g.Success = Condition{Hoped: HopedGain}
	case manifest.NoWorse:
	}
	return g
}

func (g Goal) meetsSpend(s Standing) bool {
	condition, applies := g.Spend.Get()
	gain, known := s.Spend.Get()
	return !applies || known && gain.Lower > condition.Floor
}

func (g Goal) meetsSuccess(s Standing) bool {
	gain, known := s.Success.Get()
	return known && gain.Lower > g.Success.Floor
}

// Met reports whether the numbers answer the question with yes.
func (g Goal) Met(s Standing) bool { return g.meetsSpend(s) && g.meetsSuccess(s) }

func (g Goal) harmsSpend(s Standing) bool {
	condition, applies := g.Spend.Get()
	gain, known := s.Spend.Get()
	return applies && known && gain.Upper < condition.Floor
}

func (g Goal) harmsSuccess(s Standing) bool {
	gain, known := s.Success.Get()
	return known && gain.Upper < 0 && !g.meetsSuccess(s)
}

// short reports whether a gain is not as far past its floor as a look's bar asks.
func (c Condition) short(gain Gain, look method.Look) bool {
	room, unit := gain.Value-c.Floor, gain.SE
	if look.Last() {
		unit = gain.Spread // earlier, the guard would be wider than many a real saving
	}
	return room < look.Bar*unit || room <= 0 && look.Bar > 0
}

// futile reports whether more runs are unlikely to meet the condition, and the gain is unlikely to be what was hoped.
func (c Condition) futile(gain Gain, look method.Look, hasty bool) bool {
	// Each early look is another chance to drop a good candidate, so it asks for more.
	errors := 2.25
	if hasty || look.Last() {
		errors = 1.28
	}
	return c.short(gain, look) && gain.Value+max(errors*gain.SE, 0.9*gain.Spread) < c.Hoped
}

// mayShowHarm keeps a run going: whoever asks whether a change is no worse needs to hear that it is worse.
func (g Goal) mayShowHarm(s Standing, look method.Look) bool {
	onCourse := func(floor float64, seen opt.Value[Gain]) bool {
		gain, known := seen.Get()
		return known && floor-gain.Value > max(look.Bar, 0)*gain.SE
	}
	return g.Question == manifest.NoWorse && !look.Last() &&
		(onCourse(g.Spend.Or(Condition{}).Floor, s.Spend) || onCourse(g.Success.Floor, s.Success))
}

func (g Goal) futileOnSpend(s Standing, look method.Look) bool {
	condition, applies := g.Spend.Get()
	gain, known := s.Spend.Get()
	// In a study that is large enough for its question, a good candidate seldom falls short of the bar.
	largeEnough := condition.Hoped-condition.Floor >= 2.5*gain.SE*math.Sqrt(float64(look.Percent)/100)
	return applies && known && !g.meetsSpend(s) && condition.futile(gain, look, largeEnough)
}

func (g Goal) futileOnSuccess(s Standing, look method.Look) bool {
	gain, known := s.Success.Get()
	return known && !g.meetsSuccess(s) && g.Success.futile(gain, look, false)
}

// Decide is the decision at a look, going by the numbers alone.
func (g Goal) Decide(s Standing, look method.Look) Decision {
	switch {
	case g.Met(s):
		return Adopt
	case g.harmsSpend(s) || g.harmsSuccess(s):
		return Reject
	case (g.futileOnSpend(s, look) || g.futileOnSuccess(s, look)) && !g.mayShowHarm(s, look):
		return Drop
	}
	return Undecided
}

// Ends reports whether a candidate needs no more runs after a look. With `looks: true`, only the question's main condition can end it early.
func (g Goal) Ends(a manifest.Analysis, s Standing, look method.Look) bool {
	if a.Design == manifest.Sequential {
		return g.Decide(s, look) != Undecided
	}
	condition, gain := g.Spend.Or(Condition{}), s.Spend
	if g.Question == manifest.Better {
		condition, gain = g.Success, s.Success
	}
	return g.Met(s) || gain.Known() && condition.short(gain.Or(Gain{}), look)
}
