// Package cell is the unit of evidence: one arm's result for one task and repetition.
// Run folders and other tools' results both become cells, and one engine analyses them.
package cell

import (
	"slices"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// Status says which of a cell's two results, outcome and spend, can be trusted.
type Status string

const (
	Valid       Status = "valid"
	CostInvalid Status = "cost_invalid" // the outcome counts, the spend does not
	Invalid     Status = "invalid"      // neither counts
	Absent      Status = "absent"       // never run, or not yet finished
)

// Cell is one arm of a block.
type Cell struct {
	Task       string   `json:"task"`
	Arm        string   `json:"arm"`
	Repetition int      `json:"repetition"`
	Status     Status   `json:"status"`
	Reasons    []Reason `json:"reasons"`
	// Solved is known for valid and cost-invalid cells only.
	Solved   opt.Value[bool] `json:"solved"`
	Attempts int             `json:"attempts"`
	// Tokens and USD cover completed attempts, and are unknown where usage or a price is missing.
	Tokens usage.Tokens         `json:"tokens"`
	USD    opt.Value[money.USD] `json:"usd"`
	// PricedByPaircheck says that the cell was imported without a cost, and that USD comes from its tokens.
	PricedByPaircheck bool `json:"priced_by_paircheck,omitzero"`
	// Outside is what the arm reports having spent where the meter cannot see. It is no part of Tokens or USD.
	Outside usage.Amount `json:"outside"`
	// FirstCacheRead is what the first main request read from a cache that only earlier attempts can have filled.
	FirstCacheRead opt.Value[int64] `json:"first_request_cache_read"`
	// CarriedCacheRead adds what the attempts' other requests read in that way, if the run's method looks at them.
	CarriedCacheRead opt.Value[int64] `json:"carried_cache_read"`
	// SelfReported is the total that the agent itself gave, if it gave one.
	SelfReported opt.Value[int64] `json:"self_reported_tokens"`
	// Millis is how long the agent ran in those attempts, less its waits for the provider. Requests counts their model requests.
	Millis   opt.Value[int64] `json:"time_ms"`
	Requests opt.Value[int64] `json:"requests"`
	// AfterLook says that the cell comes after the look at which its arm stopped. It is not judged, even if it ran.
	AfterLook bool `json:"after_look,omitzero"`
	// Pending says that the analysis has not got to the cell, or to its replacement. It never gets to one that is AfterLook.
	Pending bool `json:"-"`

	// Unknown is a cautious estimate of what cut replies and failed tries cost beyond Tokens and USD.
	Unknown usage.Spend `json:"unknown,omitzero"`
	// Shape is set for a valid cell whose requests are known.
	Shape *Shape `json:"-"`
	// Versions holds the share of the cell's replies that came from each version of each model.
	Versions map[Version]float64 `json:"-"`
	// ColdExtra is how much more those carried reads would have cost without the cache.
	ColdExtra money.USD `json:"-"`
	// Recorded is what the meter saw of the completed attempts, even if Tokens or USD is unknown.
	Recorded usage.Spend `json:"-"`
	// Lost is what the meter saw of attempts lost to outside events.
	Lost usage.Spend `json:"-"`
	// DearerTry is the most by which a try that was set aside cost more than Recorded, and LongerTry took more than Millis.
	DearerTry usage.Spend `json:"-"`
	LongerTry int64       `json:"-"`
}

// Version is one of the models that answer to a name.
type Version struct {
	Choice
	// Name is a snapshot's date, or else the model's own name.
	Name string
}

// Choice is what versions are compared within. A name without a date may stand for any snapshot, so dates go with dates.
type Choice struct {
	Asked label.Label
	Dated bool
}

// StatusOf returns the status of a finished cell with these reasons.
func StatusOf(reasons []Reason) Status {
	switch {
	case slices.ContainsFunc(reasons, func(r Reason) bool { return !r.OnCostAxis() }):
		return Invalid
	case len(reasons) > 0:
		return CostInvalid
	default:
		return Valid
	}
}

// Shape splits a cell's metered spend by what it paid for, in tokens or billionths of a dollar as the study's metric is.
type Shape struct {
	// Opening is the prompt of each attempt's first request.
	Opening int64
	// Repeated is that fixed part of the prompt again, in the later requests, of which there are Repeats.
	Repeated, Repeats int64
	// Growth is the rest of the later prompts.
	Growth int64
	// Misses is the surcharge for sending again, uncached, what an earlier request had sent.
	Misses int64
	// Output includes searches.
	Output int64
}

func (s Shape) Add(other Shape) Shape {
	return Shape{
		s.Opening + other.Opening, s.Repeated + other.Repeated, s.Repeats + other.Repeats,
		s.Growth + other.Growth, s.Misses + other.Misses, s.Output + other.Output,
	}
}
