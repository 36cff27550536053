package manifest

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// Limits bounds one attempt.
type Limits struct {
	USD      Cap              `json:"attempt_usd"`
	Tokens   opt.Value[int64] `json:"attempt_tokens"`
	Requests int              `json:"requests"`
	Timeout  Duration         `json:"timeout"`
	Stall    Duration         `json:"stall"`
	Quiet    Duration         `json:"quiet"`
}

// Cap is the most that an attempt may spend. It is unknown if there is no cap.
type Cap struct{ opt.Value[money.USD] }

// noCap is how a manifest stores the lack of a cap.
const noCap = 1_000_000 * money.Dollar

func CapOf(most money.USD) Cap {
	if most == noCap {
		return Cap{}
	}
	return Cap{opt.Of(most)}
}

// Most returns an amount that no attempt exceeds, even without a cap.
func (c Cap) Most() money.USD { return c.Or(noCap) }

func (c Cap) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, c.Most())
}

func (c *Cap) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var most money.USD
	err := json.UnmarshalDecode(decoder, &most)
	*c = CapOf(most)
	return err
}

// Duration is stored the way that a study writes it, such as "15m0s".
type Duration time.Duration

func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// CanaryUSD caps a canary, unless the cap on an attempt is lower.
const CanaryUSD = money.Dollar
