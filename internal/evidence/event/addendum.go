package event

import (
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
)

// Addendum is evidence about a finished run that can only come later. Exactly one of its pointers is set.
type Addendum struct {
	Review *Review `json:"review,omitzero"`
	Scores *Scores `json:"scores,omitzero"`
	Export *Export `json:"export,omitzero"`
}

// Review begins a blinded review.
type Review struct {
	// Key is drawn at random. It names and orders the packets, and is in none of them.
	Key digest.Hash `json:"key"`
	// Quorum is how many scores every packet needs before there is a result.
	Quorum int `json:"quorum"`
}

// Scores is what one reviewer gave at one time.
type Scores struct {
	Reviewer label.Label `json:"reviewer"`
	// Cells is keyed by the cell's ID.
	Cells map[string]Score `json:"cells"`
}

// Score is how much correction an output needs.
type Score string

const (
	ScoreNone    Score = "0"
	ScoreMinor   Score = "1"
	ScoreMajor   Score = "2"
	ScoreUnknown Score = "unknown"
)

// Export is a provider's own record of usage or cost, from all its pages.
type Export struct {
	// Provider is "anthropic" or "openai".
	Provider label.Label   `json:"provider"`
	Kind     ExportKind    `json:"kind"`
	Files    []digest.Hash `json:"files"`
	// Buckets is in order of time, and none overlaps another.
	Buckets []Bucket `json:"buckets"`
}

// ExportKind is what an export counts.
type ExportKind string

const (
	UsageExport ExportKind = "usage"
	CostExport  ExportKind = "cost"
)

// Bucket is the time from Start up to, but without, End.
type Bucket struct {
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Charges []Charge  `json:"charges,omitempty"`
}

// Charge is one line of an export: tokens in disjoint classes if it is of usage, and dollars if it is of cost.
type Charge struct {
	// Item is a model, or one of the items below.
	Item       label.Label `json:"item"`
	Input      int64       `json:"input,omitzero"`
	CacheRead  int64       `json:"cache_read,omitzero"`
	CacheWrite int64       `json:"cache_write,omitzero"`
	Output     int64       `json:"output,omitzero"`
	USD        money.USD   `json:"usd,omitzero"`
}

// The items that are not models.
const (
	ItemUngrouped label.Label = "[all]"
	ItemSearch    label.Label = "[search]"
	ItemOther     label.Label = "[other]"
)
