// Package outline says which part each stretch of a prompt belongs to, by the marks that the agents leave in it.
package outline

import (
	"bytes"
	"hash/maphash"
	"path"
	"slices"
	"strings"

	"paircheck/internal/evidence/part"
	"paircheck/internal/provider/wire"
)

// mediaBytes stands for an image or a document, at about the 1,500 tokens of a screenshot.
const mediaBytes = 6000

var seed = maphash.MakeSeed()

// Piece is a block whose name may still depend on what came before it. Cutting needs no state, so it can run in parallel.
type Piece struct {
	part.Block
	kind pieceKind
	// call ties a result to its call, and target is where that call's results belong.
	call   uint64
	target part.Path
}

type pieceKind int

const (
	plain pieceKind = iota
	definition
	call
	result
	// developerText is Codex's way of sending its own prompt, the user's settings and a hook's output alike.
	developerText
)

// Tool returns the tool that the piece calls, if it is a call.
func (p Piece) Tool() (string, bool) { return p.Path.Detail, p.kind == call }

func (p Piece) IsResult() bool { return p.kind == result }

// Cut adds an item's pieces.
func Cut(pieces []Piece, item wire.Item) []Piece {
	whole := Piece{Block: part.Block{Bytes: len(item.Value)}, call: maphash.String(seed, item.CallID)}
	whole.ID = maphash.Bytes(seed, item.Value) ^ whole.call
	if item.Media {
		whole.Bytes = mediaBytes
	}
	switch {
	case item.Kind == wire.Definition:
		whole.kind, whole.Path = definition, part.Of(part.Tools, item.Tool)
	case item.Kind == wire.Reasoning:
		whole.Path = part.Reasoning
	case item.Kind == wire.Call:
		whole.kind, whole.Path, whole.target = call, part.Calls.Child(item.Tool), targetOf(item)
		whole.Bytes += len(item.Tool)
	case item.Kind == wire.Result:
		whole.kind = result
		return cutResult(pieces, whole, item)
	case item.Role == wire.ModelRole:
		whole.Path = part.Words
	case !item.Value.Is('"'):
		whole.Path = part.Of(part.Prompt)
	default:
		return CutText(pieces, item.Role, item.Value.Text())
	}
	return append(pieces, whole)
}

// CutText adds the pieces of what the system, the developer or the user says.
func CutText(pieces []Piece, role, text string) []Piece {
	cutText(role, text, func(piece Piece, _ string) { pieces = append(pieces, piece) })
	return pieces
}

func cutText(role, text string, emit func(piece Piece, section string)) {
	outer := part.Of(part.Prompt)
	if role == wire.SystemRole || role == wire.DeveloperRole {
		outer = systemPrompt
	}
	eachSection(text, outer, 0, func(path part.Path, section string) {
		piece := textPiece(path, section)
		if role == wire.DeveloperRole && path == outer {
			piece.kind = developerText
		}
		emit(piece, section)
	})
}

func textPiece(path part.Path, text string) Piece {
	// The size that it has in JSON, like every other block's.
	size := len(text) + strings.Count(text, "\n") + strings.Count(text, `"`) + strings.Count(text, `\`) + strings.Count(text, "\t")
	return Piece{Block: part.Block{ID: maphash.String(seed, strings.TrimSpace(text)), Path: path, Bytes: size}}
}

// cutResult takes off what agents append to a tool's output. The same tags within the output are left alone.
func cutResult(pieces []Piece, whole Piece, item wire.Item) []Piece {
	end := item.Value[max(0, len(item.Value)-32):]
	if !item.Value.Is('"') || !bytes.Contains(end, []byte("</system-reminder>")) && !bytes.Contains(end, []byte("</hook_context>")) {
		return append(pieces, whole)
	}
	text := item.Value.Text()
	output := withoutAdditions(text)
	own := textPiece(whole.Path, output)
	whole.ID, whole.Bytes = own.ID^whole.call, own.Bytes
	return CutText(append(pieces, whole), wire.SystemRole, strings.TrimSpace(text[len(output):]))
}

func withoutAdditions(text string) string {
	for {
		tag := "system-reminder>"
		if strings.HasSuffix(strings.TrimSpace(text), "</hook_context>") {
			tag = "hook_context>"
		}
		if !strings.HasSuffix(strings.TrimSpace(text), "</"+tag) {
			return text
		}
		at := strings.LastIndex(text, "<"+tag)
		if at < 0 {
			return text
		}
		text = text[:at]
	}
}

// Place is what is known of where an agent works.
type Place struct {
	// Workspace is left out of the names of files.
	Workspace string
	// Servers names its MCP servers, since not every agent marks their tools.
	Servers []string
}

// Namer gives the pieces of one conversation their final names. It takes them in order.
type Namer struct {
	Place
	targets            map[uint64]part.Path
	hasSystem, hasUser bool
}

func (n *Namer) Name(piece Piece) part.Block {
	block := piece.Block
	switch piece.kind {
	case definition:
		block.Path = n.underServer(block.Path)
	case call:
		if n.targets == nil {
			n.targets = map[uint64]part.Path{}
		}
		n.targets[piece.call] = piece.target
	case result:
		target, known := n.targets[piece.call]
		if !known {
			target = part.Of(part.ToolResults)
		}
		target.Detail = n.short(target.Detail)
		block.Path = n.underServer(target)
	case developerText:
		if n.hasUser {
			block.Path = part.Hooks
		} else if n.hasSystem {
			block.Path = part.Of(part.Instructions, "developer instructions")
		}
	case plain:
		if block.Path.Kind == part.Instructions {
			block.Path.Name = n.short(block.Path.Name)
		}
	}
	n.hasSystem = n.hasSystem || block.Path.Kind == part.System
	n.hasUser = n.hasUser || block.Path == environment || block.Path.Kind == part.Prompt
	return block
}

// Restart is for a conversation that a compaction has cut back to its system prompt.
func (n *Namer) Restart() { n.hasUser = false }

// underServer puts an MCP server's tool below that server.
func (n *Namer) underServer(of part.Path) part.Path {
	tool, server := of.Name, ""
	if rest, marked := strings.CutPrefix(tool, part.ServerPrefix); marked {
		server, _, _ = strings.Cut(rest, "__")
	} else if at := slices.IndexFunc(n.Servers, func(name string) bool { return strings.HasPrefix(strings.TrimPrefix(tool, "mcp_"), name+"_") }); at >= 0 {
		server = n.Servers[at]
	} else if rest, marked := strings.CutPrefix(tool, "mcp_"); marked {
		server, _, _ = strings.Cut(rest, "_")
	}
	if server == "" {
		return of
	}
	return part.Of(of.Kind, part.ServerPrefix+server, tool)
}

// short names a file alike in every attempt and on every machine.
func (n *Namer) short(file string) string {
	if !path.IsAbs(file) {
		return file
	}
	if inside, found := strings.CutPrefix(file, n.Workspace+"/"); found && n.Workspace != "" {
		return inside
	}
	for _, folder := range []string{"/.claude/", "/.codex/", "/.gemini/", "/.config/"} {
		if at := strings.Index(file, folder); at >= 0 {
			return "~" + file[at:]
		}
	}
	return file
}
