// Package event is the vocabulary of the ledger. Events hold no free text: that lives in blobs.
package event

import (
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/usage"
)

// Event is one line of the ledger. Exactly one of the pointers is set.
type Event struct {
	Time time.Time `json:"time"`
	// Attempt is set for Reserved, Request, Reply, Receipt, Unchecked and Check.
	Attempt AttemptID `json:"attempt,omitzero"`

	Frozen   *Frozen   `json:"frozen,omitzero"`
	Session  *Session  `json:"session,omitzero"`
	Gate     *Gate     `json:"gate,omitzero"`
	Reserved *Reserved `json:"reserved,omitzero"`
	Request  *Request  `json:"request,omitzero"`
	Reply    *Reply    `json:"reply,omitzero"`
	Receipt  *Receipt  `json:"receipt,omitzero"`
	Outage   *Outage   `json:"outage,omitzero"`
	Window   *Window   `json:"window,omitzero"`
	Stopped  *Stopped  `json:"stopped,omitzero"`
	Seal     *Seal     `json:"seal,omitzero"`
	// Unchecked is a receipt but for its check, which follows. It lets a later session check work that is already paid for.
	Unchecked *Receipt `json:"unchecked,omitzero"`
	Check     *Check   `json:"check,omitzero"`
	// Addendum is the only kind that follows the seal.
	Addendum *Addendum `json:"annex,omitzero"`
}

// AttemptID is an identity that is launched at most once.
type AttemptID string

// IDOf returns the identity of a cell's attempt, counting from 1.
func IDOf(cell string, number int) AttemptID { return AttemptID(cell + "-" + strconv.Itoa(number)) }

// Frozen is the first event. It ties the chain to the manifest.
type Frozen struct {
	Manifest digest.Hash `json:"manifest"`
}

// Session is recorded each time a runner takes up the folder.
type Session struct {
	Version label.Label `json:"version"`
	Budget  Budget      `json:"budget"`
	// Fleet is the run's name in a fleet's database, if the session's attempts go there.
	Fleet label.Label `json:"fleet,omitzero"`
	// Updated names the arms whose agent now runs on another program of the host than the frozen one.
	Updated []string `json:"updated,omitempty"`
}

// Budget caps a whole study. It is in the ledger and not the manifest because it may be raised.
type Budget struct {
	USD    opt.Value[money.USD] `json:"total_usd"`
	Tokens opt.Value[int64]     `json:"total_tokens"`
}

// Within returns the budget with no total above the other's.
func (b Budget) Within(other Budget) Budget {
	return Budget{USD: lower(b.USD, other.USD), Tokens: lower(b.Tokens, other.Tokens)}
}

func lower[T ~int64](a, b opt.Value[T]) opt.Value[T] {
	if limit, known := b.Get(); known {
		return opt.Of(min(a.Or(limit), limit))
	}
	return a
}

// String names the totals that are set.
func (b Budget) String() string {
	var totals []string
	if usd, capped := b.USD.Get(); capped {
		totals = append(totals, usd.String())
	}
	if tokens, capped := b.Tokens.Get(); capped {
		totals = append(totals, humanize.Comma(tokens)+" tokens")
	}
	return strings.Join(totals, " or ")
}

// Admits reports whether another request may leave. If not, it names the total that was reached.
func (b Budget) Admits(spent usage.Spend) (Limit, bool) {
	if total, capped := b.USD.Get(); capped && spent.USD >= total {
		return LimitTotalUSD, false
	}
	if total, capped := b.Tokens.Get(); capped && spent.Tokens >= total {
		return LimitTotalTokens, false
	}
	return "", true
}

// Reserved is durable before an attempt is launched.
type Reserved struct {
	Cell string `json:"cell"`
	// Worker is the one in a fleet that the attempt was given to.
	Worker label.Label `json:"worker,omitzero"`
}

// Outage names lost attempts that use up no replacement, because their cause was failing every cell of their arm.
type Outage struct {
	Excused []AttemptID `json:"excused"`
}

// Window is recorded before a run waits for a usage window, once no attempt is running.
type Window struct {
	// SetAside names the attempts that the window cut, and the finished ones whose blocks start again.
	SetAside []AttemptID `json:"set_aside"`
}

// Stopped says why a session ended with work left.
type Stopped struct {
	Cause StopCause `json:"cause"`
}

// StopCause is why a run stopped early.
type StopCause string

const (
	StopSignal  StopCause = "signal"
	StopBudget  StopCause = "budget"
	StopRefused StopCause = "provider_refused"
	StopOutage  StopCause = "outage"
	StopCanary  StopCause = "canary"
	StopGate    StopCause = "gate"
	StopChanged StopCause = "agent_changed"
	StopInvalid StopCause = "invalid_attempts"
	StopHeld    StopCause = "held"
	StopError   StopCause = "error"
)

// Seal ends a finished run. Its hash is the run's head.
type Seal struct {
	Attempts int         `json:"attempts"`
	Spent    usage.Spend `json:"spent"`
}
