package frozen

import (
	"paircheck/internal/base/digest"
	"paircheck/internal/base/opt"
)

// Scores holds the severity, 0 to 2, of each unit whose severity is known.
type Scores map[Unit]int

// Corrections is treatment less baseline in what reviewers would have to correct.
type Corrections struct {
	Measured       bool               `json:"measured"`
	SeverityPoint  opt.Value[float64] `json:"severity_point"`
	SeverityUpper  opt.Value[float64] `json:"severity_q975"`
	IncidencePoint opt.Value[float64] `json:"incidence_point"`
	IncidenceUpper opt.Value[float64] `json:"incidence_q975"`
	TreatmentMajor opt.Value[int]     `json:"treatment_severity_2"`
	BaselineMajor  opt.Value[int]     `json:"baseline_severity_2"`
	NonRegression  bool               `json:"non_regression"`
}

func compareCorrections(tasks []string, scores Scores) Corrections {
	if len(scores) < 2*len(tasks)*Repetitions {
		return Corrections{}
	}
	major := map[string]int{}
	for unit, score := range scores {
		if score == 2 {
			major[unit.Arm]++
		}
	}
	severity := bootstrap(difference(tasks, Treatment, Baseline, func(unit Unit) float64 { return float64(scores[unit]) }), InferenceSeed)
	incidence := bootstrap(difference(tasks, Treatment, Baseline, func(unit Unit) float64 { return oneIf(scores[unit] > 0) }), InferenceSeed)
	return Corrections{
		true, opt.Of(severity.Point), opt.Of(severity.Upper), opt.Of(incidence.Point), opt.Of(incidence.Upper), opt.Of(major[Treatment]), opt.Of(major[Baseline]),
		max(severity.Point, severity.Upper, incidence.Point, incidence.Upper) <= 0 && major[Treatment] <= major[Baseline],
	}
}

// permutationOf returns the plan's order of the outputs for scoring, and its hash.
func permutationOf(seed Seed) (order []int, hash digest.Hash) {
	outputs := make([]byte, 2*Tasks*Repetitions)
	for i := range outputs {
		outputs[i] = byte(i)
	}
	shuffle(&seed, outputs)
	for _, output := range outputs {
		order = append(order, int(output))
	}
	return order, digest.Of(outputs)
}
