package wire

import (
	"bytes"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/skim"
)

var (
	// promptMembers hold what the model reads, in any of the protocols.
	promptMembers = []string{"tools", "system", "instructions", "systemInstruction", "system_instruction", "messages", "input", "contents"}
	// formMembers say how the prompt is laid out, which changes from turn to turn while its text does not.
	formMembers = []string{"role", "type", "cache_control"}
)

// PromptTexts yields each string of the prompt, as the JSON spells it.
func (r Request) PromptTexts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(r.Body), lenient)
		for more := true; more; {
			if decoder.PeekKind() != '"' {
				_, err := decoder.ReadToken()
				more = err == nil
				continue
			}
			quoted, err := decoder.ReadValue()
			if err != nil {
				return
			}
			text := quoted[1 : len(quoted)-1]
			if parent, position := decoder.StackIndex(decoder.StackDepth()); parent != '{' || position%2 == 0 {
				more = yield(text)
			} else if !isPrompt(decoder.StackDepth(), string(text)) {
				more = decoder.SkipValue() == nil
			}
		}
	}
}

// unsaidMembers have no bearing on what a model reads or writes, but for the model's own name.
var unsaidMembers = []string{"model", "metadata", "client_metadata", "user", "prompt_cache_key", "safety_identifier", "stream", "stream_options"}

// Said yields the members of a request that decide the model's answer.
func (r Request) Said() iter.Seq2[string, skim.Value] {
	return func(yield func(string, skim.Value) bool) {
		for name, value := range skim.Value(bytes.TrimSpace(r.Body)).Members() {
			if !slices.Contains(unsaidMembers, string(name)) && !yield(string(name), value) {
				return
			}
		}
	}
}

// Canonical returns one spelling for equal JSON values.
func Canonical(value []byte) []byte {
	canonical := jsontext.Value(slices.Clone(value))
	_ = canonical.Canonicalize(lenient) // if it cannot be, its bytes will do
	return canonical
}

// IsPromptMember reports whether a member of a request holds what the model reads.
func IsPromptMember(name string) bool { return slices.Contains(promptMembers, name) }

func isPrompt(depth int, name string) bool {
	if depth == 1 {
		return IsPromptMember(name)
	}
	return !slices.Contains(formMembers, name)
}
