package wire

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

// Reply is what a provider's answer said about itself.
type Reply struct {
	Outcome   event.Outcome
	ErrorCode label.Label
	// Error is the provider's own error, as it was sent. It may quote the key.
	Error []byte
	Model label.Label
	// ID is the provider's name for the reply.
	ID string
	// Helpers are the other models that worked within the reply without writing it.
	Helpers []label.Label
	// Tools are the distinct tools that the reply calls, up to maxTools.
	Tools []label.Label
	Usage []usage.Usage
	// FinalUsage says that Usage is the closing count, that it adds up, and that it counts a prompt.
	FinalUsage bool
	// Rewritten counts the cache reads in Usage that the provider also counts as written.
	Rewritten int64
	// Charged is the cost that a gateway states.
	Charged opt.Value[money.USD]
	// FalseStart says that a reply was cut before any output, by something that another try may not meet.
	FalseStart bool
	// RetryAfter is the end of a usage window if the reply is refused, and otherwise the wait that it asks for.
	RetryAfter RetryAfter
}

// Step says what a relay does with one event of a stream.
type Step int

const (
	// Pass sends the event on.
	Pass Step = iota
	// Ping sends on what only keeps the connection open: a comment, a blank line or a ping event.
	Ping
	// Withhold drops an event that only the meter asked for.
	Withhold
	// Last is the event that ends the reply.
	Last
)

// tally is one protocol's running count of one reply.
type tally interface {
	event(data []byte, state *progress)
	body(data []byte, state *progress)
	// usage returns the model, the passes so far, and whether they are a sound closing count.
	usage(state progress) (model string, passes []usage.Usage, final bool)
}

// progress is how far a reply has come, in the terms that all protocols share.
type progress struct {
	// begun: the model has started. stopped: it has said why it stops. ended: nothing more will come.
	begun, stopped, ended bool
	// wrote says that there is output, and not only an announcement of some.
	wrote bool
	// usageOnly describes the latest event.
	usageOnly bool
	// ambiguous says that something which held usage could not be read in just one way.
	ambiguous bool
	// failure is the event or body that reported an error.
	failure        []byte
	tools, helpers []label.Label

	id        string
	rewritten int64
	charged   opt.Value[money.USD]
}

// maxTools bounds the tools that are noted for one reply.
const maxTools = 64

// call notes that the reply calls a tool, unless name is empty.
func (p *progress) call(name string) {
	if name == "" || len(p.tools) == maxTools {
		return
	}
	if tool := label.Of(name); !slices.Contains(p.tools, tool) {
		p.tools = append(p.tools, tool)
	}
}

func (p *progress) fail(data []byte) { p.failure, p.ended = bytes.Clone(data), true }

// decode reads an event or a body as far as it can, and reports whether it is a JSON object at all.
func decode[T any](data []byte, state *progress) (T, bool) {
	var value T
	if json.Unmarshal(data, &value, jsontext.AllowInvalidUTF8(true)) == nil {
		return value, jsontext.Value(data).Kind() == '{'
	}
	state.ambiguous = state.ambiguous || bytes.Contains(data, []byte(`"usage"`)) || bytes.Contains(data, []byte(`"usageMetadata"`))
	_ = json.Unmarshal(data, &value, lenient) // Keep what came before the fault: there is no better count.
	return value, jsontext.Value(data).Kind() == '{' && jsontext.Value(data).IsValid(lenient)
}

// Decoder follows one reply that came with a successful status. Its memory does not grow with a stream.
type Decoder struct {
	tally      tally
	state      progress
	addedUsage bool
}

func (r Request) NewDecoder() *Decoder {
	if !r.Endpoint.Generates() {
		return &Decoder{tally: freeTally{}}
	}
	return &Decoder{tally: r.Endpoint.newTally(), addedUsage: r.addedUsage}
}

// Event takes the data of a stream's next event.
func (d *Decoder) Event(data []byte) Step {
	if isPing(data) {
		return Ping
	}
	if d.state.ended {
		return Pass
	}
	d.state.usageOnly = false
	d.tally.event(data, &d.state)
	switch {
	case d.state.ended:
		return Last
	case d.state.usageOnly && d.addedUsage:
		return Withhold
	default:
		return Pass
	}
}

// longestPing spares larger events a second decoding.
const longestPing = 128

func isPing(data []byte) bool {
	if len(data) > longestPing || !bytes.Contains(data, []byte(`"ping"`)) && !bytes.Contains(data, []byte(`"keepalive"`)) {
		return len(bytes.TrimSpace(data)) == 0
	}
	var ping struct {
		Type scalar `json:"type"`
	}
	return json.Unmarshal(data, &ping) == nil && (ping.Type == "ping" || ping.Type == "keepalive")
}

// Generating reports whether there is any sign that the model has started, so that the reply may be billed.
func (d *Decoder) Generating() bool {
	if d.state.begun || d.state.stopped || d.state.ambiguous {
		return true
	}
	_, passes, _ := d.tally.usage(d.state)
	return anyUsed(passes)
}

// Wrote reports whether the model has written anything, or has finished.
func (d *Decoder) Wrote() bool { return d.state.wrote || d.state.stopped || d.state.ambiguous }

func anyUsed(passes []usage.Usage) bool {
	return slices.ContainsFunc(passes, func(pass usage.Usage) bool { return pass.Prompt()+pass.Output > 0 })
}

// HasPrompt reports whether usage counts a prompt. Every request has one, so a gateway that says 0 does not know.
func HasPrompt(passes []usage.Usage) bool {
	return slices.ContainsFunc(passes, func(pass usage.Usage) bool { return pass.Prompt() > 0 })
}

// Body takes the whole of a reply that is not a stream.
func (d *Decoder) Body(data []byte) { d.tally.body(data, &d.state) }

// Reply returns what is known so far. broken says that the connection failed, rather than closed normally.
func (d *Decoder) Reply(broken bool) Reply {
	model, passes, final := d.tally.usage(d.state)
	reply := Reply{Outcome: event.Cut}
	switch {
	case d.state.failure != nil:
		reply = readFailure(0, nil, d.state.failure)
		if d.Generating() && reply.Outcome != event.Refused {
			reply.Outcome, reply.FalseStart = event.Cut, reply.Outcome == event.Unavailable && !d.Wrote()
		}
	case d.state.ended && model == "" && len(passes) == 0 && !d.Generating():
		reply = GatewayPage(nil)
	case d.state.ended, d.state.stopped && !broken:
		reply.Outcome = event.Answered
	default:
		reply.FalseStart = !d.Wrote()
	}
	reply.ID, reply.Helpers, reply.Rewritten, reply.Charged = d.state.id, d.state.helpers, d.state.rewritten, d.state.charged
	reply.Model, reply.Tools, reply.Usage = label.Of(model), d.state.tools, passes
	reply.FinalUsage = final && HasPrompt(passes) && !d.state.ambiguous
	return reply
}

// freeTally is for replies that carry no usage.
type freeTally struct{}

func (freeTally) event(_ []byte, state *progress)              { state.stopped = true }
func (freeTally) body(_ []byte, state *progress)               { state.stopped = true }
func (freeTally) usage(progress) (string, []usage.Usage, bool) { return "", nil, false }

// service returns a tier, speed or region, or nothing if it is one of the names for the standard service.
func service(name scalar, standard ...scalar) label.Label {
	if slices.Contains(standard, name) {
		return ""
	}
	return label.Of(string(name))
}

// maxCount is far beyond any context window, and keeps sums far from overflow.
const maxCount = 1e9

// count is a number in a provider's usage. Null and absent are unknown, which is not zero.
type count struct {
	// n is 0 unless known.
	n     int64
	known bool
	// invalid marks a value that no count can be: negative, fractional, huge or not a number.
	invalid bool
}

func (c *count) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	*c = count{}
	if err != nil || !present(value) {
		return err
	}
	if n, err := strconv.ParseFloat(string(value), 64); err == nil && n >= 0 && n <= maxCount && n == math.Trunc(n) {
		*c = count{n: int64(n), known: true}
	} else {
		c.invalid = true
	}
	return nil
}

func (c count) below(earlier count) bool { return c.known && c.n < earlier.n }

func anyInvalid(counts ...count) bool {
	return slices.ContainsFunc(counts, func(c count) bool { return c.invalid })
}
