package rehearsal

import (
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/evidence/trace"
)

// moveOf returns the move that says again what a model said.
func moveOf(answer trace.Answer) move {
	said := move{text: answer.Text}
	for _, made := range answer.Calls {
		again := call{tool: tool{name: made.Name, namespace: made.Namespace}, id: made.ID, arguments: jsontext.Value(made.Arguments)}
		switch {
		case made.Form == trace.Freeform:
			again.kind, again.arguments = freeform, encode(made.Arguments)
		case !again.arguments.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)):
			again.arguments = jsontext.Value("{}") // the agent refuses it, as it did what the model wrote
		case made.Form == trace.ToolSearch:
			again.kind = toolSearch
		}
		said.calls = append(said.calls, again)
	}
	return said
}

// hasText is false where a model made its calls without a word.
func (m move) hasText() bool { return m.text != "" || len(m.calls) == 0 }

// itemID tells a reply's calls apart.
func (r reply) itemID(call int) string {
	if call == 0 {
		return r.id
	}
	return r.id + strconv.Itoa(call)
}

func (r reply) callID(prefix string, call int) string {
	return cmp.Or(r.calls[call].id, prefix+r.itemID(call))
}
