package frozen

import (
	"paircheck/internal/base/digest"
	"paircheck/internal/base/opt"
)

// The contrasts of the three-arm study, control first.
var (
	Primary    = [2]string{Host, Reference}
	Diagnostic = [2]string{Legacy, Reference}
)

// Effect is control less candidate, so a saving is positive.
type Effect struct {
	Method    string             `json:"method"`
	Point     opt.Value[float64] `json:"point"`
	Lower     opt.Value[float64] `json:"q025"`
	Upper     opt.Value[float64] `json:"q975"`
	Tasks     int                `json:"task_count,omitzero"`
	Resamples int                `json:"resamples,omitzero"`
}

func effectOf(values Matrix) Effect {
	b := bootstrap(values, InferenceSeed)
	return Effect{"task_cluster_bootstrap_v2", opt.Of(b.Point), opt.Of(b.Lower), opt.Of(b.Upper), b.Tasks, b.Resamples}
}

// Effects is descriptive, so none of its gates ever passes.
type Effects struct {
	Primary              [2]string   `json:"primary_contrast"`
	Diagnostic           [2]string   `json:"diagnostic_contrast"`
	TaskOrder            digest.Hash `json:"task_ids_sha256"`
	Failures             int         `json:"retained_unfavorable_runs"`
	Tokens               Effect      `json:"token_effect"`
	DiagnosticTokens     Effect      `json:"diagnostic_token_effect"`
	Correction           Effect      `json:"correction_effect"`
	DiagnosticCorrection Effect      `json:"diagnostic_correction_effect"`
	Retrieval            Effect      `json:"retrieval_effect"`
	DiagnosticRetrieval  Effect      `json:"diagnostic_retrieval_effect"`
	QualityGate          bool        `json:"quality_gate"`
	FailureGate          bool        `json:"failure_gate"`
	CorrectionGate       bool        `json:"correction_gate"`
	RetrievalGate        bool        `json:"retrieval_gate"`
	ShiftedCostGate      bool        `json:"shifted_cost_gate"`
}

const taskOrderLabel = "v2.task-order.v1"

// effectsOf needs an outcome for every unit, and gives the correction effects if every unit has a score too.
func effectsOf(tasks []string, outcomes Outcomes, scores Scores) Effects {
	contrast := func(arms [2]string, value func(Unit) float64) Effect {
		return effectOf(difference(tasks, arms[0], arms[1], value))
	}
	unavailable := Effect{Method: "unavailable"}
	effects := Effects{
		Primary: Primary, Diagnostic: Diagnostic, TaskOrder: domainHash(taskOrderLabel, tasks),
		Tokens: contrast(Primary, outcomes.tokens), DiagnosticTokens: contrast(Diagnostic, outcomes.tokens),
		Correction: unavailable, DiagnosticCorrection: unavailable, Retrieval: unavailable, DiagnosticRetrieval: unavailable,
	}
	if len(scores) == len(outcomes) {
		score := func(unit Unit) float64 { return float64(scores[unit]) }
		effects.Correction, effects.DiagnosticCorrection = contrast(Primary, score), contrast(Diagnostic, score)
	}
	for _, attempts := range outcomes {
		for _, attempt := range attempts {
			if !attempt.Solved {
				effects.Failures++
			}
		}
	}
	return effects
}

// SignFlip is the test that the candidate solves about as much as the unmodified host.
type SignFlip struct {
	Method     string      `json:"method"`
	Contrast   [2]string   `json:"contrast"`
	TaskOrder  digest.Hash `json:"task_ids_sha256"`
	Point      float64     `json:"point"`
	Margin     float64     `json:"ni_margin"`
	P          float64     `json:"p_value"`
	Tasks      int         `json:"task_count"`
	AllSuccess bool        `json:"degenerate_all_success"`
	Passed     bool        `json:"noninferiority_pass"`
}

// signFlipOf adds in task order and compares without tolerance: which ties count depends on that very rounding.
func signFlipOf(tasks []string, outcomes Outcomes, margin float64) SignFlip {
	test := SignFlip{
		Method: "exact_task_cluster_sign_permutation_v1", Contrast: Primary, TaskOrder: domainHash(taskOrderLabel, tasks),
		Margin: margin, Tasks: len(tasks), AllSuccess: true,
	}
	var centred []float64
	for _, row := range difference(tasks, Reference, Host, func(unit Unit) float64 {
		test.AllSuccess = test.AllSuccess && outcomes.solved(unit)
		return oneIf(outcomes.solved(unit))
	}) {
		mean := (row[0] + row[1] + row[2]) / Repetitions
		test.Point, centred = test.Point+mean, append(centred, mean+margin)
	}
	count, patterns, extreme := float64(len(tasks)), 1<<len(tasks), 0
	test.Point /= count
	for signs := range patterns {
		sum := 0.0
		for i, value := range centred {
			if signs>>i&1 == 1 {
				value = -value
			}
			sum += value
		}
		if sum/count >= test.Point+margin {
			extreme++
		}
	}
	test.P = float64(extreme+1) / float64(patterns+1)
	test.Passed = !test.AllSuccess && test.Point > -margin && test.P < 0.05
	return test
}
