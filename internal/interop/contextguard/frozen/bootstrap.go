package frozen

import (
	"math"
	"slices"

	"paircheck/internal/base/digest"
)

const resamples = 10_000

// Matrix has a value for each task and repetition.
type Matrix [][Repetitions]float64

func matrixOf(tasks []string, value func(task string, repetition int) float64) Matrix {
	matrix := make(Matrix, len(tasks))
	for i, task := range tasks {
		for repetition := range Repetitions {
			matrix[i][repetition] = value(task, repetition)
		}
	}
	return matrix
}

// Interval is a mean of task means and its 95% percentile interval.
type Interval struct {
	Point float64 `json:"point"`
	Lower float64 `json:"q025"`
	Upper float64 `json:"q975"`
}

// Bootstrap is an interval and the trace of its draws.
type Bootstrap struct {
	Interval
	DrawsHash  digest.Hash `json:"sampled_index_sha256"`
	FirstDraws []int       `json:"sampled_index_prefix"`
	Resamples  int         `json:"resamples"`
	Tasks      int         `json:"task_draws_per_resample"`
}

// bootstrap divides last. Whole numbers then stay exact, so a bound of zero is never rounded across its threshold.
func bootstrap(values Matrix, seed Seed) Bootstrap {
	sums, total := make([]float64, len(values)), 0.0
	for i, row := range values {
		sums[i] = row[0] + row[1] + row[2]
		total += sums[i]
	}
	totals, draws := make([]float64, resamples), make([]byte, 0, resamples*len(sums))
	for i := range totals {
		for range sums {
			task := seed.below(uint64(len(sums)))
			totals[i], draws = totals[i]+sums[task], append(draws, byte(task))
		}
	}
	cells := float64(len(sums) * Repetitions)
	result := Bootstrap{
		Interval:  Interval{total / cells, quantile(totals, 1, 40) / cells, quantile(totals, 39, 40) / cells},
		DrawsHash: digest.Of(draws), Resamples: resamples, Tasks: len(sums),
	}
	for _, draw := range draws[:Tasks*Repetitions] {
		result.FirstDraws = append(result.FirstDraws, int(draw))
	}
	return result
}

// quantile is Hyndman and Fan's type 7, at part/whole.
func quantile(values []float64, part, whole float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	position := float64(len(sorted)-1) * part
	below := math.Floor(position / whole)
	beyond := position - below*whole
	return (sorted[int(below)]*(whole-beyond) + sorted[min(int(below)+1, len(sorted)-1)]*beyond) / whole
}
