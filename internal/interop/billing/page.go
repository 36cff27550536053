package billing

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
)

// rawPage has both providers' fields. Which of them are set tells the four kinds of export apart.
type rawPage struct {
	Data    []rawBucket     `json:"data"`
	HasMore opt.Value[bool] `json:"has_more"`
	Error   jsontext.Value  `json:"error"`
}

type rawBucket struct {
	StartingAt time.Time   `json:"starting_at"`
	EndingAt   time.Time   `json:"ending_at"`
	StartTime  int64       `json:"start_time"`
	EndTime    int64       `json:"end_time"`
	Results    []rawResult `json:"results"`
}

type rawResult struct {
	Model  string           `json:"model"`
	Output opt.Value[int64] `json:"output_tokens"`
	Amount jsontext.Value   `json:"amount"`

	// Anthropic's.
	Uncached      opt.Value[int64] `json:"uncached_input_tokens"`
	CacheRead     int64            `json:"cache_read_input_tokens"`
	CacheCreation struct {
		Short int64 `json:"ephemeral_5m_input_tokens"`
		Long  int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Currency    string `json:"currency"`
	CostType    string `json:"cost_type"`
	Description string `json:"description"`

	// OpenAI's. Input includes what was read from the cache and written to it.
	Input      opt.Value[int64] `json:"input_tokens"`
	Cached     int64            `json:"input_cached_tokens"`
	CacheWrite int64            `json:"input_cache_write_tokens"`
	LineItem   string           `json:"line_item"`
}

const (
	anthropic label.Label = "anthropic"
	openAI    label.Label = "openai"

	// Bounds on one line, far beyond any real one, that keep sums from overflowing.
	maxTokens = 1e13
	maxUSD    = 1_000_000 * money.Dollar
)

func readPage(value jsontext.Value) (p page, err error) {
	var raw rawPage
	if err := json.Unmarshal(value, &raw); err != nil {
		return p, err
	}
	if strings.Contains(string(raw.Error), "ending date must be after starting date") {
		return p, errDateRange
	}
	if raw.Data == nil || !raw.HasMore.Known() {
		return p, errors.New("it lacks data or has_more")
	}
	p.hasMore = raw.HasMore.Or(false)
	for _, b := range raw.Data {
		provider, bucket := anthropic, event.Bucket{Start: b.StartingAt.UTC(), End: b.EndingAt.UTC()}
		if b.StartingAt.IsZero() {
			provider, bucket = openAI, event.Bucket{Start: time.Unix(b.StartTime, 0).UTC(), End: time.Unix(b.EndTime, 0).UTC()}
		}
		p.provider = cmp.Or(p.provider, provider)
		if p.provider != provider {
			return p, errors.New("it mixes two providers' buckets")
		}
		if !bucket.Start.Before(bucket.End) || bucket.Start.Year() < 2000 || bucket.End.Year() > 9999 || b.Results == nil {
			return p, errors.New("a bucket lacks its results, or a start and a later end")
		}
		for _, result := range b.Results {
			kind, read := event.UsageExport, result.usage
			if result.Amount != nil {
				kind, read = event.CostExport, result.cost
			}
			p.kind = cmp.Or(p.kind, kind)
			if p.kind != kind {
				return p, errors.New("it mixes usage and cost")
			}
			charge, err := read(provider)
			if err != nil {
				return p, fmt.Errorf("in the bucket from %s, %w", stamp(bucket.Start), err)
			}
			bucket.Charges = append(bucket.Charges, charge)
		}
		p.buckets = append(p.buckets, bucket)
	}
	return p, nil
}

func (r rawResult) usage(provider label.Label) (event.Charge, error) {
	charge := event.Charge{Item: cmp.Or(label.Of(r.Model), event.ItemUngrouped), Output: r.Output.Or(0)}
	input, known := r.Uncached.Get()
	charge.Input, charge.CacheRead, charge.CacheWrite = input, r.CacheRead, r.CacheCreation.Short+r.CacheCreation.Long
	if provider == openAI {
		input, known = r.Input.Get()
		charge.Input, charge.CacheRead, charge.CacheWrite = input-r.Cached-r.CacheWrite, r.Cached, r.CacheWrite
	}
	if !known || !r.Output.Known() {
		return charge, errors.New("a result has neither an amount nor input and output tokens")
	}
	for _, count := range []int64{charge.Input, charge.CacheRead, charge.CacheWrite, charge.Output} {
		if count < 0 || count > maxTokens {
			return charge, errors.New("the token counts are impossible")
		}
	}
	return charge, nil
}

func (r rawResult) cost(provider label.Label) (event.Charge, error) {
	item, number, currency, shift := r.anthropicItem(), "", r.Currency, int32(-2)
	if provider == openAI {
		var amount struct {
			Value    jsontext.Value `json:"value"`
			Currency string         `json:"currency"`
		}
		if json.Unmarshal(r.Amount, &amount) != nil {
			return event.Charge{}, errors.New("an amount is not an object with a value in dollars")
		}
		item, number, currency, shift = r.openAIItem(), strings.Trim(string(amount.Value), `"`), amount.Currency, 0
	} else if json.Unmarshal(r.Amount, &number) != nil {
		return event.Charge{}, errors.New("an amount is not a string of cents")
	}
	if !strings.EqualFold(currency, "usd") {
		return event.Charge{}, fmt.Errorf("the currency is %.20q, and the ledger is in US dollars", currency)
	}
	usd, isAmount := dollars(number, shift)
	if !isAmount {
		return event.Charge{}, fmt.Errorf("%.40q is not an amount", number)
	}
	return event.Charge{Item: item, USD: usd}, nil
}

// dollars reads a number whose point must move by shift places to make dollars.
func dollars(number string, shift int32) (money.USD, bool) {
	amount, err := decimal.NewFromString(number)
	// OpenAI writes zero as 0E-6176.
	if err != nil || amount.IsZero() {
		return 0, err == nil
	}
	// Parse bounds the digits and the exponent before any arithmetic.
	if _, err := money.Parse(number); err != nil {
		return 0, false
	}
	usd, err := money.Parse(amount.Shift(shift).Round(9).String())
	return usd, err == nil && max(usd, -usd) <= maxUSD
}

func (r rawResult) anthropicItem() label.Label {
	switch {
	case r.CostType == "web_search":
		return event.ItemSearch
	case r.Model != "":
		return label.Of(r.Model)
	case r.CostType == "" && r.Description == "":
		return event.ItemUngrouped
	}
	return event.ItemOther
}

// openAIItem reads a line item such as "gpt-5-mini-2025-08-07, cached input", which may follow a tier and a bar.
func (r rawResult) openAIItem() label.Label {
	name, _, _ := strings.Cut(r.LineItem, ",")
	switch {
	case name == "":
		return event.ItemUngrouped
	case strings.Contains(strings.ToLower(name), "web search"):
		return event.ItemSearch
	}
	return label.Of(strings.TrimSpace(name[strings.LastIndexByte(name, '|')+1:]))
}

func stamp(t time.Time) string { return t.Format(time.RFC3339) }
