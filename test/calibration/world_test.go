package calibration

import (
	"math"
	"math/rand/v2"
)

// A population is the truth behind a simulated study. It shares nothing with the planner's formulas, so each checks the other.
type population interface {
	// task draws a task, on which each arm then has runs. The control is arm 0.
	task(random *rand.Rand, changes []change) func(arm int) (spend float64, solved bool)
	// meanSpend is that of one of the control's runs.
	meanSpend() float64
}

// change is how a candidate truly differs from the control.
type change struct {
	// saving is in spend per solved task, and gain in success.
	saving, gain float64
	// A sizeLinked candidate saves on small tasks and loses on large ones. One that blows up is cheaper but for rare runs.
	// Neither changes its mean spend.
	sizeLinked, blowUp bool
	// breaksTasks takes the loss in success from whole tasks, and not evenly.
	breaksTasks bool
}

const (
	sizeLink                   = 0.25
	blowUpChance, blowUpFactor = 0.05, 6
)

func (c change) blow(random *rand.Rand) float64 {
	const mean = 1 + blowUpChance*(blowUpFactor-1)
	switch {
	case !c.blowUp:
		return 1
	case random.Float64() < blowUpChance:
		return blowUpFactor / mean
	}
	return 1 / mean
}

// world is a population with log-normal spend.
type world struct {
	// between, within and effect are standard deviations of ln spend: of tasks, of runs, and of the change's effect.
	between, within, effect float64
	// runaway is the chance that a run costs four times as much.
	runaway float64
	// mixed tasks do not always pass.
	mixed bool
}

var worlds = map[string]world{
	"quiet":   {between: 0.5, within: 0.2, effect: 0.1},
	"typical": {between: 0.9, within: 0.4, effect: 0.3, mixed: true},
	// heavy is what the first release took for typical. Its skewed cases are the documented ones.
	"heavy": {between: 0.8, within: 0.6, effect: 0.2, runaway: 0.03, mixed: true},
	"noisy": {between: 1.0, within: 0.9, effect: 0.3, runaway: 0.03, mixed: true},
}

// inSuite makes a change's effect true of each suite, and not just of their average.
func (w world) inSuite() world {
	w.effect = 0
	return w
}

func (w world) passRate() float64 {
	if w.mixed {
		return 0.7*0.98 + 0.2*0.70 + 0.1*0.20
	}
	return 1
}

// failures is what failed runs, which cost a quarter more, do to mean spend.
func failures(passRate float64) float64 { return 1.25 - 0.25*passRate }

func (w world) meanSpend() float64 {
	return math.Exp((w.between*w.between+w.within*w.within)/2) * (1 + 3*w.runaway) * failures(w.passRate())
}

func (w world) task(random *rand.Rand, changes []change) func(int) (float64, bool) {
	size, chance, rate := w.between*random.NormFloat64(), 1.0, w.passRate()
	if w.mixed {
		chance = [10]float64{0.2, 0.7, 0.7, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98}[random.IntN(10)]
	}
	scales, chances := []float64{math.Exp(size)}, []float64{chance}
	for _, c := range changes {
		scale := math.Exp(size) * (1 - c.saving) * math.Exp(w.effect*random.NormFloat64()-w.effect*w.effect/2)
		scale *= (rate + c.gain) / rate * failures(rate) / failures(rate+c.gain)
		if c.sizeLinked {
			scale *= math.Exp(sizeLink*size - (sizeLink+sizeLink*sizeLink/2)*w.between*w.between)
		}
		own := chance * (1 + c.gain/rate)
		switch {
		case c.gain > 0:
			own = chance + (1-chance)*c.gain/(1-rate)
		case c.breaksTasks && random.Float64() < -c.gain/rate:
			own = 0
		case c.breaksTasks:
			own = chance
		}
		scales, chances = append(scales, scale), append(chances, own)
	}
	return func(arm int) (float64, bool) {
		spend, solved := scales[arm]*math.Exp(w.within*random.NormFloat64()), random.Float64() < chances[arm]
		if random.Float64() < w.runaway {
			spend *= 4
		}
		if !solved {
			spend *= 1.25
		}
		if arm > 0 {
			spend *= changes[arm-1].blow(random)
		}
		return spend, solved
	}
}
