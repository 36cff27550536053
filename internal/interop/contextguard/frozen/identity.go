package frozen

import (
	"encoding/binary"
	"fmt"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
)

// compact sorts keys, and escapes only quotes, backslashes and control characters.
func compact[T any](value T) []byte {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = (*jsontext.Value)(&data).Format(jsontext.ReorderRawObjects(true))
	}
	if err != nil {
		panic(err) // only this package's own types come here, and their numbers are finite
	}
	return data
}

// canonical returns the form in which a value is hashed and stored: one line of ASCII with sorted keys.
func canonical[T any](value T) (line []byte) {
	for _, unit := range utf16.Encode([]rune(string(compact(value)))) {
		if unit > '~' {
			line = fmt.Appendf(line, `\u%04x`, unit)
		} else {
			line = append(line, byte(unit))
		}
	}
	return append(line, '\n')
}

// domainHash hashes a value under a label, such as "pair-id.v1".
func domainHash[T any](label string, value T) digest.Hash {
	return digest.OfText("contextguard.bench."+label, string(canonical(value)))
}

// Identity names one attempt.
type Identity struct {
	Candidate  digest.Hash `json:"candidate_hash"`
	Task       string      `json:"task_id"`
	Repetition int         `json:"repetition"`
	Arm        string      `json:"arm"`
	Attempt    int         `json:"attempt"`
	Namespace  string      `json:"namespace"`
}

func (i Identity) parts() []jsontext.Value {
	return []jsontext.Value{compact(i.Candidate), compact(i.Task), compact(i.Repetition), compact(i.Arm), compact(i.Attempt), compact(i.Namespace)}
}

func (i Identity) RunID() digest.Hash {
	body := compact(append([]jsontext.Value{compact("contextguard.bench.measurement-substrate.v2")}, i.parts()...))
	head := binary.BigEndian.AppendUint64([]byte("contextguard.bench.run-id.v2\x00"), uint64(len(body)))
	return digest.Of(append(head, body...))
}
