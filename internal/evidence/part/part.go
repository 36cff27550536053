// Package part names what a prompt is made of, so that spend can be put down to it.
package part

import (
	"cmp"
	"slices"
	"strings"
)

// Kind is the first level of the tree of parts. It is all that an event holds of a part.
type Kind string

const (
	System       Kind = "system"
	Tools        Kind = "tools"
	Instructions Kind = "instructions"
	Prompt       Kind = "prompt"
	ToolResults  Kind = "tool_results"
	// History is the model's own earlier words, read again.
	History      Kind = "history"
	Output       Kind = "output"
	Unattributed Kind = "unattributed"
)

// Parameters stands for what a request sets besides its prompt. It has no tokens, so it is not among the Kinds.
const Parameters Kind = "parameters"

// Kinds lists the first level in its usual order.
func Kinds() []Kind {
	return []Kind{System, Tools, Instructions, Prompt, ToolResults, History, Output, Unattributed}
}

// Path is a part's place in the tree. Name and Detail may be free text, and are empty where the path ends.
type Path struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name,omitzero"`
	Detail string `json:"detail,omitzero"`
}

// Of returns the path that has up to two names below a kind.
func Of(kind Kind, names ...string) Path {
	path := Path{Kind: kind}
	for _, name := range names {
		path = path.Child(name)
	}
	return path
}

// Child returns the path one level down, or the same one if there is no name or no further level.
func (p Path) Child(name string) Path {
	if p.Name == "" {
		p.Name = name
	} else if p.Detail == "" {
		p.Detail = name
	}
	return p
}

// List returns the path's levels.
func (p Path) List() []string {
	return slices.DeleteFunc([]string{string(p.Kind), p.Name, p.Detail}, func(name string) bool { return name == "" })
}

func (p Path) String() string { return strings.Join(p.List(), " > ") }

// Below writes the path without its kind.
func (p Path) Below() string { return strings.Join(p.List()[1:], " > ") }

// Compare orders paths as the tree lists them.
func Compare(a, b Path) int {
	return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Detail, b.Detail))
}

var kinds = Kinds()

// The parts that rules know by name.
var (
	Opening     = Of(System, "opening context")
	Reminders   = Of(System, "reminders")
	Environment = Of(System, "environment")
	Skills      = Of(Instructions, "skills")
	Hooks       = Of(Instructions, "hooks")
	Deferred    = Of(Tools, "deferred names")
	Unlogged    = Of(Tools, "definitions")
	Words       = Of(History, "text")
	Calls       = Of(History, "tool calls")
	Reasoning   = Of(History, "reasoning")
	Summary     = Of(History, "summary")
	ServerTools = Of(ToolResults, "the provider's tools")
	Background  = Of(ToolResults, "background tasks")
	Compaction  = Of(System, "compaction")
	Searches    = Of(ToolResults, "search fees")
)

// ServerPrefix begins the name of an MCP server's part.
const ServerPrefix = "mcp__"

// Phrase is a few words of a request.
type Phrase struct {
	Hash uint64
	Path Path
	// Whole is false for one of fewer words, at the start of a text.
	Whole bool
}

// Block is a stretch of a prompt that belongs to one part.
type Block struct {
	// ID is the same for equal blocks.
	ID   uint64 `json:"-"`
	Path Path   `json:"path"`
	// Bytes is its size in JSON. An image has a nominal one.
	Bytes int `json:"bytes"`
	// Unseen stands for text that is known to be there, and that the source does not hold.
	Unseen bool `json:"-"`
}

// FromModel reports whether the block is something that the model said in this conversation.
func (b Block) FromModel() bool { return b.Path.Kind == History && b.Path != Summary }
