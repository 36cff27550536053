// Package trace is the blob in which an attempt keeps the outline of each request, and what the model answered.
// It holds names, sizes and the model's own words, but neither prompts nor tools' output.
package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/part"
)

const (
	schemaFamily = "paircheck.trace."
	schema       = schemaFamily + "v1"

	// MaxBytes bounds a trace, and maxBlocks the blocks of all its requests together. Later requests are left out.
	MaxBytes  = 64 << 20
	maxBlocks = 2_000_000
)

// Trace is an attempt's requests, in the order in which they ended.
type Trace struct {
	// Workspace is the folder in which the agent saw itself.
	Workspace string
	Steps     []Step
}

// Step is one request that ran a model.
type Step struct {
	// Number is the request's in the ledger.
	Number int `json:"number"`
	Outline
	Answer Answer `json:"answer"`
}

// Outline is a request without its text.
type Outline struct {
	// Blocks are in the order in which a provider caches them.
	Blocks []part.Block `json:"-"`
	// Asked hashes what the conversation was told to do, and Calls counts the tool calls in it.
	Asked    string  `json:"asked"`
	Calls    int     `json:"calls,omitzero"`
	HasTools bool    `json:"has_tools,omitzero"`
	Caching  Caching `json:"caching,omitzero"`
	// Results are those that follow the model's last turn.
	Results []Result `json:"results,omitempty"`
}

// Caching is what a request asks of the provider's cache. It is empty where the provider decides.
type Caching string

const (
	NoCache    Caching = "off"
	ShortCache Caching = "5m"
	LongCache  Caching = "1h"
)

// Result is what came back from a call.
type Result struct {
	// Call is as Call.Summary.
	Call  string `json:"call"`
	Bytes int    `json:"bytes"`
	// Failed says that the call was refused, or ended in an error.
	Failed bool `json:"failed,omitzero"`
	// Handles are the names that the agent made up in it, for a process or a subagent.
	Handles []string `json:"handles,omitempty"`
}

// Answer is what a model said, without its reasoning.
type Answer struct {
	Text  string `json:"text,omitzero"`
	Calls []Call `json:"calls,omitempty"`
	// Cut says that some of it is missing.
	Cut bool `json:"cut,omitzero"`
}

// Call asks the agent to run a tool.
type Call struct {
	ID        string   `json:"id,omitzero"`
	Namespace string   `json:"namespace,omitzero"`
	Name      string   `json:"name"`
	Form      CallForm `json:"form,omitzero"`
	// Arguments are JSON, or plain text for a Freeform call.
	Arguments string `json:"arguments"`
	// Summary is the tool and its command or file, in a line.
	Summary string `json:"summary"`
}

// CallForm is empty for an ordinary function.
type CallForm string

const (
	Freeform   CallForm = "freeform"
	ToolSearch CallForm = "tool_search"
)

type header struct {
	Schema    string `json:"schema"`
	Workspace string `json:"workspace"`
}

// line is a stored step. Blocks are numbered as they first appear, so a request adds only what is new in it.
type line struct {
	Step
	New []part.Block `json:"new,omitempty"`
	// Spans are ranges of those numbers, each from its first up to, but without, its second.
	Spans [][2]int `json:"spans"`
}

var lenient = jsontext.AllowInvalidUTF8(true)

// Writer builds a trace in memory.
type Writer struct {
	stored  bytes.Buffer
	numbers map[occurrence]int
	blocks  int
}

// occurrence tells apart equal blocks of one request, which keeps its spans long.
type occurrence struct {
	id      uint64
	earlier int
}

func NewWriter(workspace string) *Writer {
	w := &Writer{numbers: map[occurrence]int{}}
	appendLine(w, header{schema, workspace})
	return w
}

func (w *Writer) Add(step Step) {
	w.blocks += len(step.Blocks)
	if w.blocks > maxBlocks {
		return
	}
	stored, seen := line{Step: step}, map[uint64]int{}
	for _, block := range step.Blocks {
		key := occurrence{block.ID, seen[block.ID]}
		seen[block.ID]++
		number, known := w.numbers[key]
		if !known {
			number = len(w.numbers)
			w.numbers[key], stored.New = number, append(stored.New, block)
		}
		if last := len(stored.Spans) - 1; last >= 0 && stored.Spans[last][1] == number {
			stored.Spans[last][1]++
		} else {
			stored.Spans = append(stored.Spans, [2]int{number, number + 1})
		}
	}
	appendLine(w, stored)
}

func appendLine[T header | line](w *Writer, value T) {
	data, err := json.Marshal(value, lenient)
	// Half, since scrubbing may lengthen it.
	if err != nil || w.stored.Len()+len(data) > MaxBytes/2 {
		w.blocks = maxBlocks + 1 // later lines would name blocks that are not there
		return
	}
	w.stored.Write(append(data, '\n'))
}

func (w *Writer) Reader() io.Reader { return bytes.NewReader(w.stored.Bytes()) }

var errDamaged = errors.New("it is not a trace")

// Read decodes a trace. A block's ID is then its number.
func Read(source io.Reader) (Trace, error) {
	decoder := jsontext.NewDecoder(io.LimitReader(source, MaxBytes), lenient)
	var head header
	if json.UnmarshalDecode(decoder, &head) != nil || !strings.HasPrefix(head.Schema, schemaFamily) {
		return Trace{}, errDamaged
	} else if head.Schema != schema {
		return Trace{}, fmt.Errorf("%w: it is a %.80q", manifest.ErrTooNew, head.Schema)
	}
	read, room := Trace{Workspace: head.Workspace}, maxBlocks
	var blocks []part.Block
	for {
		var stored line
		if err := json.UnmarshalDecode(decoder, &stored); errors.Is(err, io.EOF) {
			return read, nil
		} else if err != nil {
			return Trace{}, errDamaged
		}
		for _, block := range stored.New {
			block.ID, block.Bytes = uint64(len(blocks)), max(block.Bytes, 0)
			blocks = append(blocks, block)
		}
		for _, span := range stored.Spans {
			if span[0] < 0 || span[0] > span[1] || span[1] > len(blocks) || span[1]-span[0] > room {
				return Trace{}, errDamaged
			}
			room -= span[1] - span[0]
			if spanned := blocks[span[0]:span[1]:span[1]]; stored.Blocks == nil {
				stored.Blocks = spanned
			} else {
				stored.Blocks = append(stored.Blocks, spanned...)
			}
		}
		read.Steps = append(read.Steps, stored.Step)
	}
}
