package report

import (
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// Gate is one time that a provider was tested before attempts. The notes say it in words.
type Gate struct {
	Arms      []string      `json:"arms"`
	Model     label.Label   `json:"model"`
	Probes    []label.Label `json:"probes"`
	Rounds    int           `json:"rounds"`
	OwnScript bool          `json:"own_script"`
	// Verdict is unknown for a gate that was cut short.
	Verdict       opt.Value[string] `json:"verdict"`
	AfterAttempts int               `json:"after_attempts"`
	Requests      int               `json:"requests"`
	// Uncounted is how many of them ended without their usage, which Spent therefore misses.
	Uncounted int          `json:"uncounted_requests"`
	Spent     usage.Amount `json:"spent"`
}
