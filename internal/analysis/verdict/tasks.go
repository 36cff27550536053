package verdict

import (
	"cmp"
	"math"
	"slices"

	"paircheck/internal/base/opt"
)

// Influence is the task that moves spend per solved task most. Where tasks are pooled, it stands for its unit.
type Influence struct {
	Task         string  `json:"task"`
	RatioWithout float64 `json:"ratio_without_it"`
	// WholeEffect says that next to nothing of the change in spend is left without it.
	WholeEffect bool `json:"whole_effect"`
}

func (f *finding) influence() opt.Value[Influence] {
	// A task is the whole effect if it carries most of it, and stands out from the noise of the others.
	const leastEffect, mostLeft, leastShift = 0.02, 0.25, 0.7
	most, known := f.measured.Influence.Get()
	if !known {
		return opt.Value[Influence]{}
	}
	with, without := math.Log(f.dropped.PerSolved.Ratio.Or(1)), math.Log(stable(most.RatioWithout))
	whole := math.Abs(with) >= leastEffect && without/with < mostLeft &&
		f.dropped.PerSolved.SE.Known() && math.Abs(with-without) >= leastShift*f.dropped.PerSolved.SE.Or(0)
	return opt.Of(Influence{f.pairing.tasks[most.Task], stable(most.RatioWithout), whole})
}

func (f *finding) fallen() (names []string) {
	if f.dropped.Success.Difference.Or(0) >= 0 {
		return nil
	}
	change := map[string]float64{}
	for task, pairs := range f.tasks {
		gained := 0
		for _, pair := range pairs {
			if pair.Candidate.Solved && !pair.Control.Solved {
				gained++
			} else if pair.Control.Solved && !pair.Candidate.Solved {
				gained--
			}
		}
		if name := f.pairing.tasks[task]; gained < 0 {
			names, change[name] = append(names, name), float64(gained)/float64(len(pairs))
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(change[a], change[b]), cmp.Compare(a, b)) })
	return names
}
