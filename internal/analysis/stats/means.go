package stats

import "math"

// Mean is one arm's mean result on a task. It serves arms that ran apart, whose repetitions form no pairs.
type Mean struct {
	// Spend is finite and not negative, and Solved is from 0 to 1.
	Spend, Solved float64
}

// Rate is a success rate with its interval.
type Rate struct {
	Value float64 `json:"rate"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// SuccessRate gives Wilson's interval for at least one task. The task is the unit, so repetitions never narrow it.
func SuccessRate(tasks []Mean, alpha float64) Rate {
	var solved float64
	for _, task := range tasks {
		solved += task.Solved
	}
	n, k := float64(len(tasks)), square(Normal(1-alpha))
	rate := solved / n
	centre, half := (solved+k/2)/(n+k), math.Sqrt(k*n*rate*(1-rate)+k*k/4)/(n+k)
	return Rate{rate, max(0, min(rate, centre-half)), min(1, max(rate, centre+half))}
}

// SuccessBetween is AcrossTasks' difference in success, from both arms' means on the same tasks.
func SuccessBetween(control, candidate []Mean, alpha float64) Difference {
	return sampleOfMeans(control, candidate).successAcrossTasks(alpha)
}

// PerSolvedBetween is AcrossTasks' ratio of spend per solved task, from both arms' means on the same tasks.
func PerSolvedBetween(control, candidate []Mean, alpha float64) Ratio {
	return sampleOfMeans(control, candidate).jackknife(perSolved, Unguarded(alpha))
}

func sampleOfMeans(control, candidate []Mean) *sample {
	s := &sample{tasks: make([]summary, len(control)), pairs: len(control), tasksWithSpend: len(control)}
	for i := range control {
		mean := amounts{control[i].Spend, candidate[i].Spend, control[i].Solved, candidate[i].Solved}
		s.tasks[i] = summary{index: i, withSpend: 1, mean: mean, others: s.sum}
		s.sum = s.sum.plus(mean)
	}
	s.addLater()
	return s
}
