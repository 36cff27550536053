// Package jsonl reads the output of agents that print one JSON event a line. It is strict where
// the output contradicts itself, and passes over fields and events that it does not know.
package jsonl

import (
	"bytes"
	"cmp"
	"errors"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/agent"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/route"
)

// The ways in which output contradicts itself.
const (
	NotJSON           label.Label = "not_json"
	DuplicateKey      label.Label = "duplicate_key"
	ResultBeforeStart label.Label = "result_before_start"
	ForeignSession    label.Label = "foreign_session"
	NoEnding          label.Label = "no_ending"
)

// Dialect is what one agent's events mean.
type Dialect interface {
	// Event tells the run what an event says.
	Event(Event, *Run)
	// SelfReport gives the usage, hooks and turn limit, and a signal that the agent caught. The reader adds the rest.
	SelfReport(agent.End, *Run) event.SelfReport
	Failures(agent.End) []agent.Failure
}

// Event is one line, by its top-level keys.
type Event map[string]jsontext.Value

// Text cut inside a character, by the agent or by a tool, is no contradiction.
var anyText = jsontext.AllowInvalidUTF8(true)

// Text returns a field, or nothing if it is not a string.
func (e Event) Text(name string) string {
	text, _ := Field[string](e, name)
	return text
}

// Field returns a field, and whether it is there in the shape of a T.
func Field[T any](e Event, name string) (T, bool) {
	var value, none T
	if json.Unmarshal(e[name], &value, anyText) != nil {
		return none, false
	}
	return value, true
}

// Run is what every agent's output has in common: one session, turns that end, and tool calls.
type Run struct {
	// Busy says that the agent has work in hand although its turn has ended.
	Busy bool
	// Waiting says that it waits for a command or a hook, after which it may have more to do.
	Waiting bool

	contradiction  label.Label
	session        string
	started, ended bool
	tools, denied  map[label.Label]int
	calls          map[string]bool
}

// Session notes the session that an event names, if it names one.
func (r *Run) Session(id string) {
	r.session = cmp.Or(r.session, id)
	if id != "" && id != r.session {
		r.contradict(ForeignSession)
	}
}

// Start notes the start of a turn.
func (r *Run) Start() { r.started, r.ended = true, false }

// Result notes the end of a turn. Several turns may end in a row.
func (r *Run) Result() {
	if !r.started {
		r.contradict(ResultBeforeStart)
	}
	r.ended = true
}

// Abort notes an error that ends the run, and may come before it has started.
func (r *Run) Abort() { r.ended = true }

// Call counts a tool call, once however many events repeat its id. A call without an id always counts.
func (r *Run) Call(id, tool string) {
	if tool == "" || r.calls[id] {
		return
	}
	if r.tools == nil {
		r.tools, r.calls = map[label.Label]int{}, map[string]bool{}
	}
	r.calls[id] = id != ""
	r.tools[label.Of(tool)]++
}

// UseSkill counts the use of a skill, once its call has succeeded.
func (r *Run) UseSkill(name string) {
	if name != "" && r.tools != nil {
		r.tools[agent.SkillCall(name)]++
	}
}

// Uncall takes back a call that the agent then would not or could not make.
func (r *Run) Uncall(tool string) {
	if name := label.Of(tool); r.tools[name] > 1 {
		r.tools[name]--
	} else {
		delete(r.tools, name)
	}
	r.Deny(tool)
}

// Deny counts a call that was not made.
func (r *Run) Deny(tool string) {
	if r.denied == nil {
		r.denied = map[label.Label]int{}
	}
	r.denied[label.Of(tool)]++
}

// Ended reports whether the last turn has ended.
func (r *Run) Ended() bool { return r.ended }

func (r *Run) contradict(how label.Label) { r.contradiction = cmp.Or(r.contradiction, how) }

func NewReader(dialect Dialect) agent.Reader { return &reader{dialect: dialect} }

type reader struct {
	dialect Dialect
	run     Run
	cut     bool
}

func (r *reader) Line(line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	var next Event
	err := json.Unmarshal(line, &next, anyText)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		r.run.contradict(DuplicateKey)
	case err != nil && line[len(line)-1] != '\n':
		r.cut = true
	case err != nil || next == nil:
		r.run.contradict(NotJSON)
	default:
		// A binding is the gateway's statement, and no part of the agent's session.
		if _, isBinding := route.FromLine(line); !isBinding {
			r.dialect.Event(next, &r.run)
		}
	}
}

func (r *reader) Resting() bool { return r.run.ended && !r.run.Busy && !r.run.Waiting }

func (r *reader) SelfReport(end agent.End) event.SelfReport {
	run := r.run
	run.denied = maps.Clone(run.denied)
	if r.cut && !end.Killed {
		run.contradict(NotJSON)
	}
	if end.Clean && !end.Killed && !run.ended {
		run.contradict(NoEnding)
	}
	said := r.dialect.SelfReport(end, &run)
	said.Interrupted = end.Status.Known() && (said.Interrupted || event.Killed(end.Status) && (!run.ended || run.Busy))
	said.Contradiction, said.Tools, said.Denied = run.contradiction, maps.Clone(run.tools), run.denied
	return said
}

func (r *reader) Failures(end agent.End) []agent.Failure { return r.dialect.Failures(end) }
