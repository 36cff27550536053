package route

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/label"
)

// The results of Check that are not the name of a field.
const (
	Match     label.Label = "match"
	Malformed label.Label = "malformed"
)

const bindingSubtype = "iop_binding"

// Expected is what a binding must state: the arm's route, agent, model and effort.
type Expected struct {
	Route
	Agent, Model, Effort string
}

// FromLine returns a copy of a line of an agent's output if it is a binding event, however incomplete.
func FromLine(line []byte) (binding []byte, ok bool) {
	if !bytes.Contains(line, []byte(`"`+bindingSubtype+`"`)) {
		return nil, false
	}
	var head struct {
		Type    string `json:"type"`
		Subtype string `json:"subtype"`
	}
	// A flawed binding must reach Check, which refuses it.
	err := json.Unmarshal(line, &head, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || head.Type != "system" || head.Subtype != bindingSubtype {
		return nil, false
	}
	return bytes.Clone(bytes.TrimSpace(line)), true
}

// Check returns Match, Malformed, or the name of the first field that is missing or differs.
// It takes the whole event or the bare binding. Fields that it does not know are ignored.
func Check(binding []byte, expected Expected) label.Label {
	fields, ok := fieldsOf(binding)
	if !ok {
		return Malformed
	}
	cellID, _ := fields.text("cell_id")
	for _, field := range []struct {
		name    label.Label
		matches bool
	}{
		{"cell_id", cellID != ""},
		{"caller", fields.has("caller", expected.Agent)},
		{"requested_route_kind", fields.hasKind("requested_route_kind", expected.Kind)},
		{"requested_route_id", fields.has("requested_route_id", expected.ID)},
		{"requested_model", fields.has("requested_model", expected.Model)},
		{"requested_effort", fields.has("requested_effort", expected.Effort)},
		{"effective_route_kind", fields.hasKind("effective_route_kind", expected.Kind)},
		{"effective_route_id", fields.has("effective_route_id", expected.ID)},
		{"effective_model", fields.has("effective_model", expected.Model)},
		{"effective_effort", fields.has("effective_effort", expected.Effort)},
		{"effective_bindings", stagesMatch(fields["effective_bindings"], expected.stages())},
	} {
		if !field.matches {
			return field.name
		}
	}
	return Match
}

func (e Expected) stages() []Stage {
	if len(e.Stages) == 0 && !e.IsPreset() {
		return []Stage{{Stage: "request", Model: e.Model, Effort: e.Effort}}
	}
	return e.Stages
}

func stagesMatch(list jsontext.Value, expected []Stage) bool {
	var stated []object
	if json.Unmarshal(list, &stated) != nil || len(stated) != len(expected) {
		return false
	}
	for i, want := range expected {
		if !stated[i].has("stage", want.Stage) || !stated[i].has("model", want.Model) || !stated[i].has("effort", want.Effort) {
			return false
		}
	}
	return true
}

type object map[string]jsontext.Value

func fieldsOf(binding []byte) (object, bool) {
	var outer, inner object
	if json.Unmarshal(binding, &outer) != nil || outer == nil {
		return nil, false
	}
	if outer["binding"] == nil && outer["subtype"] == nil {
		return outer, true
	}
	isEvent := outer.has("type", "system") && outer.has("subtype", bindingSubtype)
	ok := isEvent && json.Unmarshal(outer["binding"], &inner) == nil && inner != nil
	return inner, ok
}

// text reads null as empty, which is how a gateway states that no effort was set.
func (o object) text(name string) (text string, ok bool) {
	ok = json.Unmarshal(o[name], &text) == nil
	return text, ok
}

func (o object) has(name, want string) bool {
	text, ok := o.text(name)
	return ok && text == want
}

func (o object) hasKind(name, want string) bool {
	text, ok := o.text(name)
	return ok && plainKind(text) == plainKind(want)
}
