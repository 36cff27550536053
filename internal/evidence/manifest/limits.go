package manifest

import (
	"time"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// Limits bounds one attempt.
type Limits struct {
	USD      money.USD        `json:"attempt_usd"`
	Tokens   opt.Value[int64] `json:"attempt_tokens"`
	Requests int              `json:"requests"`
	Timeout  Duration         `json:"timeout"`
	Stall    Duration         `json:"stall"`
	Quiet    Duration         `json:"quiet"`
}

// Duration is stored the way that a study writes it, such as "15m0s".
type Duration time.Duration

// MarshalText writes the duration.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Limits that no study sets.
const (
	// MaxReplacements is how often a cell's attempt is replaced after an outside event.
	MaxReplacements = 2
	// CanaryUSD caps a canary, unless the cap on an attempt is lower.
	CanaryUSD = money.Dollar
)
