package direct

import (
	"paircheck/internal/analysis/forecast"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// Reach is whether the study could detect an effect of the direct one's size, at typical noise.
type Reach struct {
	// Pairs is as many as the study plans and its budget buys. Limited says that the budget buys fewer than it plans.
	Pairs   int  `json:"pairs"`
	Limited bool `json:"limited"`
	// Detectable is the smallest saving that so many show 4 times in 5. It is unknown if they show none.
	Detectable opt.Value[float64] `json:"detectable_saving"`
	Detects    opt.Value[bool]    `json:"detects"`
	// NeededPairs and NeededUSD are the size and the price of a study that would. They are unknown if none is practical.
	NeededPairs opt.Value[int]       `json:"needed_pairs"`
	NeededUSD   opt.Value[money.USD] `json:"needed_usd"`
}

func (e *Estimate) addReach(design forecast.Design) {
	for i := range e.Comparisons {
		c := &e.Comparisons[i]
		// A block has every arm. One whose cost is unknown is taken to cost what the control does.
		block := c.Direct.Control
		for _, other := range e.Comparisons {
			if other.Direct.Ratio.Known() {
				block = block.Add(other.Direct.Candidate)
			} else {
				block = block.Add(c.Direct.Control)
			}
		}
		c.Budget = reachOf(design, block, c.Direct.Ratio)
	}
}

func reachOf(design forecast.Design, block usage.Amount, ratio opt.Value[float64]) Reach {
	planned := len(design.Limits) * design.Repetitions
	affordable := int64(planned)
	if total, capped := design.Budget.USD.Get(); capped && block.USD.Or(0) > 0 {
		affordable = min(affordable, int64(total/block.USD.Or(0)))
	}
	if total, capped := design.Budget.Tokens.Get(); capped && block.Tokens.Or(0) > 0 {
		affordable = min(affordable, total/block.Tokens.Or(0))
	}
	reach := Reach{Pairs: int(affordable), Limited: int(affordable) < planned}
	// The direct effect is on spend alone, so it is sized as a saving, whatever the study asks.
	design.Analysis = design.Analysis.AskingInstead(manifest.Saving)
	design.Limits = design.Limits[:min(len(design.Limits), max(1, reach.Pairs))]
	design.Repetitions = max(1, reach.Pairs/len(design.Limits))

	// A rise is as hard to show as the saving that would undo it.
	const least, most = 1e-4, 0.99
	change := ratio.Or(1)
	saving := 1 - min(change, 1/change)
	power := forecast.PowerOf(design, forecast.Assume(forecast.Typical, design.Analysis.Scope), min(max(saving, least), most))
	if power.Detectable.Or(1) < most {
		reach.Detectable = power.Detectable
	}
	if !ratio.Known() {
		return reach
	}
	reach.Detects = opt.Of(saving >= reach.Detectable.Or(1))
	if needed, practical := power.Needed.Get(); practical && saving > least {
		reach.NeededPairs = opt.Of(needed.Tasks * needed.Repetitions)
		if each, known := block.USD.Get(); known {
			reach.NeededUSD = opt.Of(money.USD(min(float64(each)*float64(reach.NeededPairs.Or(0)), 1e18)))
		}
	}
	return reach
}
