package method

import (
	"cmp"
	"math"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/evidence/manifest"
)

// Look is a point at which a study is judged.
type Look struct {
	// Percent is how much of the study's size comes before it.
	Percent int
	// Bar is how many standard errors an estimate must be past its limit, for more runs to be worth their price.
	Bar float64
	// tail is how often one end of an interval may be wrong, before spend and success stretch its distance.
	tail, spend, success float64
}

// Last reports whether the study ends here at the latest.
func (l Look) Last() bool { return l.Percent == 100 }

// In each of these, the chance that a bound is wrong at any look is at most 2.5%. They must never change.
var (
	once = []Look{{100, 1, 0.025, 1, 1}}
	// O'Brien and Fleming's levels.
	thrice = []Look{{50, 0, 0.0021, 1, 1}, {75, 1, 0.0097, 1, 1}, {100, 1, 0.0215, 1, 1}}
	tenths = atTenths()
)

// atTenths stretches the bounds as Wang and Tsiatis do. That leaves some error unspent, which goes to the last bounds on spend.
func atTenths() (looks []Look) {
	bars := []float64{-1.2, -0.4, 0.1, 0.6, 1, 1.3, 1.6, 1.85, 2.05, 1}
	late := map[int]float64{70: 1.09, 80: 1.04, 90: 1, 100: 0.95}
	for i, bar := range bars {
		percent := 10 * (i + 1)
		stretch := math.Pow(float64(percent)/100, -0.25)
		looks = append(looks, Look{percent, bar, 0.0125, cmp.Or(late[percent], stretch), stretch})
	}
	return looks
}

// Looks returns a study's looks. One that cannot stop early has one.
func Looks(a manifest.Analysis) []Look {
	switch {
	case a.Design == manifest.Sequential:
		return tenths
	case a.Looks:
		return thrice
	}
	return once
}

// LookAt returns a look by its number, from 1. The number 0 is the last look.
func LookAt(a manifest.Analysis, number int) Look {
	looks := Looks(a)
	if number == 0 {
		number = len(looks)
	}
	return looks[number-1]
}

// Level is how sure the bounds are at a look. Candidates share the error rate, so all bounds hold at once.
func Level(a manifest.Analysis, look, candidates int) stats.Level {
	at := LookAt(a, look)
	level := stats.Unguarded(at.tail / float64(max(1, candidates)))
	if Of(a).Guarded {
		level.Spend, level.Guarded = level.Spend/2, true
	}
	if a.SpendMargin.Known() {
		// Such a study drops fewer candidates early, which leaves no error unspent.
		at.spend = at.success
	}
	level.Spend, level.Success = stats.Stretched(level.Spend, at.spend), stats.Stretched(level.Success, at.success)
	return level
}
