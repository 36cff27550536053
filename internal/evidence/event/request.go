package event

import (
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// Role says which part of an agent made a request.
type Role string

const (
	Main     Role = "main"
	Subagent Role = "subagent"
	Side     Role = "side" // titles, summaries, routing
)

// Request is recorded before the meter forwards a request, so one in flight at a crash is known.
type Request struct {
	// Number counts an attempt's requests from 1.
	Number int `json:"number"`
	// Endpoint names the provider's operation, such as "messages" or "count_tokens".
	Endpoint label.Label `json:"endpoint"`
	// Generates is false for token counting and the like, which carry no usage.
	Generates bool        `json:"generates"`
	Role      Role        `json:"role,omitzero"`
	Model     label.Label `json:"model,omitzero"`
	Effort    label.Label `json:"effort,omitzero"`
	Stream    bool        `json:"stream,omitzero"`
	Bytes     int64       `json:"bytes"`
	// Estimate stands for the request's cost if its end is never recorded.
	Estimate usage.Spend `json:"estimate,omitzero"`
	// Sent is when a fleet's database recorded the request, which the ledger may hear of much later.
	Sent time.Time `json:"sent,omitzero"`
}

// Outcome says how a request ended. It follows from status and error code, never from a message's words.
type Outcome string

const (
	// Answered is a reply that arrived whole.
	Answered Outcome = "answered"
	// Rejected is the request's own fault, such as a context overflow: an ordinary outcome.
	Rejected Outcome = "rejected"
	// Refused is a refused key, an empty balance or a usage window that is used up.
	Refused Outcome = "refused"
	// Unavailable is a rate limit, a server error, a gateway's own page or a failed connection, before any output.
	Unavailable Outcome = "unavailable"
	// Cut is a reply that the provider began and then broke off.
	Cut Outcome = "cut"
	// Stalled is a reply that went silent.
	Stalled Outcome = "stalled"
	// Abandoned is a reply that was still coming when the meter stopped draining.
	Abandoned Outcome = "abandoned"
)

// GatewayPage is the error code of a reply that came from something in front of the provider.
const GatewayPage label.Label = "gateway_page"

// UsageWindow is the error code of a used-up allowance: OpenAI's own, and ours for the other providers.
const UsageWindow label.Label = "usage_limit_reached"

// MayBeBilled reports whether a model may have run for a request that ended so.
func (o Outcome) MayBeBilled() bool { return o != Rejected && o != Refused && o != Unavailable }

// Reply is recorded when a request ends, however it ends.
type Reply struct {
	Number  int     `json:"number"`
	Outcome Outcome `json:"outcome"`
	// Status is 0 if no HTTP status arrived.
	Status    int         `json:"status,omitzero"`
	ErrorCode label.Label `json:"error_code,omitzero"`
	// Error is the blob that holds the provider's or the connection's error text.
	Error digest.Hash `json:"error,omitzero"`
	// Model is the model that the reply names.
	Model label.Label `json:"model,omitzero"`
	// AsAsked says that Model is another name for the model asked for, whose price applies.
	AsAsked bool `json:"as_asked,omitzero"`
	// Helpers are the other models that worked within the reply without writing it, such as an advisor.
	Helpers []label.Label `json:"helpers,omitempty"`
	// ID hashes the provider's name for the reply, and Prompt the text that it answers.
	ID     label.Label `json:"id,omitzero"`
	Prompt label.Label `json:"prompt,omitzero"`
	// Route is the route that a gateway declared in the reply's header.
	Route label.Label `json:"route,omitzero"`
	// Tools are the distinct tools that the reply calls, up to a bound.
	Tools []label.Label `json:"tools,omitempty"`
	// Repeated counts the calls to those of them that it calls more than once.
	Repeated map[label.Label]int `json:"repeated,omitempty"`
	// Usage is what the provider had reported by the end, one entry for each pass that it bills.
	Usage []usage.Usage `json:"usage,omitempty"`
	// FinalUsage says that Usage is the provider's closing count, and counts a prompt.
	FinalUsage bool `json:"final_usage,omitzero"`
	// Unknown is a cautious estimate of what was billed beyond Usage: for the rest of a reply, or for tries that failed.
	Unknown usage.Spend `json:"unknown,omitzero"`
	// Charged is the cost that a gateway states.
	Charged opt.Value[money.USD] `json:"charged_usd,omitzero"`
	// Underpriced is how much more than our prices Usage may cost: where it has no rate, or Charged is higher.
	Underpriced money.USD `json:"underpriced_usd,omitzero"`
	// SentBefore estimates how many tokens of the prompt the attempt had already sent to that model.
	SentBefore int64 `json:"sent_before,omitzero"`
	// Parts has an entry for each of Usage. The first release recorded neither it nor Miss.
	Parts []Split `json:"parts,omitempty"`
	Miss  *Miss   `json:"miss,omitzero"`

	FirstByteMillis int64 `json:"first_byte_ms,omitzero"`
	Millis          int64 `json:"ms"`
	// Retries counts how often the meter asked again. The other fields describe the last try, but Millis covers all.
	Retries int `json:"retries,omitzero"`
	// WaitedMillis is the part of Millis that went on tries which found the provider unavailable, and on waits.
	WaitedMillis int64 `json:"waited_ms,omitzero"`
	// HeldMillis is how long the request waited for room under a cap, before it was sent.
	HeldMillis int64 `json:"held_ms,omitzero"`
	// SilentMillis is for how long an abandoned reply had sent nothing.
	SilentMillis int64 `json:"silent_ms,omitzero"`
	// RetryAt, in UTC, is when the provider says to come back: a usage window's end, or a wait that was too long.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// Unseen returns what counts against the caps besides the reply's priced usage.
func (r *Reply) Unseen() usage.Spend { return r.Unknown.Add(usage.Spend{USD: r.Underpriced}) }

// Repeat counts one more call to a tool that is in Tools.
func (r *Reply) Repeat(tool label.Label) {
	if r.Repeated == nil {
		r.Repeated = map[label.Label]int{}
	}
	r.Repeated[tool] = max(1, r.Repeated[tool]) + 1
}

// Limit names a cap that the study set.
type Limit string

// The limits, named by their keys in the study.
const (
	LimitRequests      Limit = "requests"
	LimitAttemptUSD    Limit = "attempt_usd"
	LimitAttemptTokens Limit = "attempt_tokens"
	LimitTotalUSD      Limit = "total_usd"
	LimitTotalTokens   Limit = "total_tokens"
)
