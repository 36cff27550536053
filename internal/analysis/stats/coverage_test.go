package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"paircheck/internal/analysis/stats"
)

// Dropped pairs leave a suite's tasks with unequal repetitions, some with one. Each bound must still hold about
// 97.5% of the time. The arms truly cost the same per solved task, and the candidate solves 10 points less.
func TestSuiteBoundsHoldAfterDroppedPairs(t *testing.T) {
	const studies, tasks, repetitions = 4000, 12, 3
	const controlChance, candidateChance = 0.9, 0.8
	for _, dropped := range []float64{0, 0.1, 0.3, 0.5} {
		random := rand.New(rand.NewPCG(1, 2))
		run := func(size, chance float64) stats.Run {
			return stats.Run{Spend: size * chance * math.Exp(0.6*random.NormFloat64()), Solved: random.Float64() < chance}
		}
		var falseSaving, falseSuccess float64
		for range studies {
			study := make([]stats.Task, tasks)
			for i := range study {
				size := math.Exp(0.8 * random.NormFloat64())
				for range repetitions {
					if random.Float64() >= dropped {
						study[i] = append(study[i], stats.Pair{Control: run(size, controlChance), Candidate: run(size, candidateChance)})
					}
				}
			}
			e := stats.WithinSuite(study, alpha)
			if e.PerSolved.Obstacle == stats.None && e.PerSolved.Upper < 1 {
				falseSaving += 100.0 / studies
			}
			if e.Success.Lower > candidateChance-controlChance {
				falseSuccess += 100.0 / studies
			}
		}
		t.Logf("%2.0f%% dropped: spend gate wrong in %.1f%%, success gate in %.1f%%", 100*dropped, falseSaving, falseSuccess)
		if max(falseSaving, falseSuccess) > 3.5 {
			t.Error("a gate is wrong too often")
		}
	}
}
