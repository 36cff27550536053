package frozen

import "paircheck/internal/base/opt"

// Unit is one arm of a block.
type Unit struct {
	Task       string
	Repetition int
	Arm        string
}

// Attempt is one whose outcome and tokens are both known.
type Attempt struct {
	Solved bool
	Tokens int64
}

// Outcomes holds each finished, valid unit's attempt and, if that failed, its retry.
type Outcomes map[Unit][]Attempt

func (o Outcomes) solved(unit Unit) bool { return len(o[unit]) > 0 && o[unit][len(o[unit])-1].Solved }

func (o Outcomes) tokens(unit Unit) (total float64) {
	for _, attempt := range o[unit] {
		total += float64(attempt.Tokens)
	}
	return total
}

// difference is one arm's value less another's.
func difference(tasks []string, arm, less string, value func(Unit) float64) Matrix {
	return matrixOf(tasks, func(task string, repetition int) float64 {
		return value(Unit{task, repetition, arm}) - value(Unit{task, repetition, less})
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Estimates is treatment less baseline: Delta in tokens, and Gamma in the use of a retry.
type Estimates struct {
	Valid       bool               `json:"valid"`
	Reason      opt.Value[string]  `json:"reason"`
	PairedUnits int                `json:"paired_units"`
	Delta       opt.Value[float64] `json:"delta"`
	Gamma       opt.Value[float64] `json:"gamma"`
	RetryMargin int                `json:"m_retry"`
	TaskDeltas  *Matrix            `json:"task_deltas"`
	TaskGammas  *Matrix            `json:"task_gammas"`
}

// TwoArm is the two-arm study's analysis.
type TwoArm struct {
	Valid       bool         `json:"valid"`
	Verdict     string       `json:"verdict"`
	Estimates   Estimates    `json:"estimates"`
	Delta       *Bootstrap   `json:"bootstrap_delta"`
	Gamma       *Bootstrap   `json:"bootstrap_gamma"`
	Corrections *Corrections `json:"corrections"`
	Gates       struct {
		Complete    bool            `json:"complete_pairs"`
		Tokens      bool            `json:"token_upper_bound_strictly_negative"`
		Retries     bool            `json:"retry_non_regression"`
		Corrections opt.Value[bool] `json:"correction_non_regression"`
	} `json:"gates"`
}

// analyzeTwoArm estimates nothing unless every unit ended solved. scores is nil without a review.
func analyzeTwoArm(tasks []string, outcomes Outcomes, scores Scores) TwoArm {
	result := TwoArm{Verdict: "inconclusive"}
	if scores != nil {
		corrections := compareCorrections(tasks, scores)
		result.Corrections = &corrections
		if corrections.Measured {
			result.Gates.Corrections = opt.Of(corrections.NonRegression)
		}
	}
	for _, block := range twoArmSchedule(tasks, 0) {
		if !outcomes.solved(Unit{block.Task, block.Repetition, Baseline}) || !outcomes.solved(Unit{block.Task, block.Repetition, Treatment}) {
			result.Estimates.Reason = opt.Of("incomplete_or_invalid_pair")
			return result
		}
	}
	deltas := difference(tasks, Treatment, Baseline, outcomes.tokens)
	gammas := difference(tasks, Treatment, Baseline, func(unit Unit) float64 { return oneIf(len(outcomes[unit]) > 1) })
	delta, gamma := bootstrap(deltas, InferenceSeed), bootstrap(gammas, InferenceSeed)
	result.Delta, result.Gamma = &delta, &gamma
	result.Estimates = Estimates{
		Valid: true, PairedUnits: len(tasks) * Repetitions, Delta: opt.Of(delta.Point), Gamma: opt.Of(gamma.Point), TaskDeltas: &deltas, TaskGammas: &gammas,
	}
	gates := &result.Gates
	gates.Complete, gates.Tokens, gates.Retries = true, delta.Upper < 0, gamma.Point <= 0 && gamma.Upper <= 0
	result.Valid = gates.Tokens && gates.Retries && gates.Corrections.Or(false)
	if result.Valid {
		result.Verdict = "demonstrated_token_savings_for_frozen_suite"
	}
	return result
}
