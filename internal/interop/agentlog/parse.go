package agentlog

import (
	"hash/maphash"
	"time"

	"paircheck/internal/agent/outline"
	"paircheck/internal/base/label"
	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

// line is what a profile needs of one line of a log. It points into none of the line's bytes.
type line struct {
	kind   lineKind
	pieces []outline.Piece
	// reply is set where the line states usage.
	reply *reply
	// id names the line, and parent the one that it follows. They are 0 where there is none.
	id, parent uint64
	// kept names the first and the last line that a compaction leaves as they are.
	kept [2]uint64
	// root says that it starts a conversation, and aside that this is not the main one.
	root, aside bool
	// folder is where the agent works, and model is what later replies come from. Either may be empty.
	folder  string
	model   label.Label
	session *codexSession
	state   *costState
}

type lineKind int

const (
	claudeUser lineKind = iota
	claudeAttachment
	claudeAssistant
	// claudeShape is the system prompt and the tools of the requests that follow.
	claudeShape
	claudeCompacted
	// A side call, such as a compaction, has a line for its request and another for its reply.
	claudeSideRequest
	claudeSideReply
	// claudeEcho is a subagent's reply, as older versions repeat it in its parent's file.
	claudeEcho
	claudeTotals

	codexMeta
	codexTurn
	codexItem
	// codexSummary is the item that a request for a compaction got.
	codexSummary
	codexUsage
	// codexCount is the running total that older versions write, and newer ones repeat.
	codexCount
	codexCompacted
)

// reply is what one reply was billed.
type reply struct {
	id uint64
	// session is Claude Code's, which its subagents share.
	session uint64
	time    time.Time
	model   label.Label
	passes  []usage.Usage
	// closed says that the usage is from the reply's end.
	closed bool
	// total is a Codex thread's usage so far.
	total usage.Usage
}

var seed = maphash.MakeSeed()

func idOf(value skim.Value) uint64 {
	if !value.Is('"') {
		return 0
	}
	return maphash.Bytes(seed, value)
}

func timeOf(value skim.Value) time.Time {
	parsed, _ := time.Parse(time.RFC3339, value.Text()) // a reply without one is left out by --since
	return parsed
}

// fields are the members of a line that either agent's reader needs.
type fields struct {
	kind, subtype, uuid, parent, sidechain, cwd, timestamp, session skim.Value
	message, attachment, rendered, shape, payload, metadata         skim.Value
}

// parser reads the lines of one batch.
type parser struct {
	damaged int
	items   []wire.Item
	// stated is the latest usage, which Claude Code repeats in each line of a reply, and what it came to.
	stated, statedModel skim.Value
	served              label.Label
	passes              []usage.Usage
	// cwd is the latest working folder, as it was written and as text.
	cwd     skim.Value
	cwdText string
}

func (p *parser) line(text skim.Value) (line, bool) {
	var f fields
	for key, value := range text.Members() {
		switch string(key) {
		case "type":
			f.kind = value
			switch {
			case value.Equals("cost-state"):
				return line{kind: claudeTotals, state: readCostState(text)}, true
			case value.Equals("progress"):
				return p.claudeEcho(text)
			case !isKnown(value):
				return line{}, false
			}
		case "subtype":
			f.subtype = value
		case "uuid":
			f.uuid = value
		case "parentUuid":
			f.parent = value
		case "isSidechain":
			f.sidechain = value
		case "cwd":
			f.cwd = value
		case "sessionId":
			f.session = value
		case "timestamp":
			f.timestamp = value
		case "message":
			f.message = value
		case "attachment":
			f.attachment = value
		case "rendered":
			f.rendered = value
		case "shape":
			f.shape = value
		case "payload":
			f.payload = value
		case "metadata", "compactMetadata":
			f.metadata = value
		}
		// The rest repeats a tool's result, often with whole files.
		if f.message != nil && f.uuid != nil && f.parent != nil && f.sidechain != nil && f.kind.Equals("user") {
			break
		}
	}
	if f.payload != nil {
		return p.codexLine(&f)
	}
	return p.claudeLine(&f)
}

func isKnown(kind skim.Value) bool {
	switch string(kind) {
	case `"user"`, `"assistant"`, `"attachment"`, `"system"`, `"api-request-shape"`,
		`"session_meta"`, `"turn_context"`, `"response_item"`, `"token_usage_record"`, `"event_msg"`, `"compacted"`:
		return true
	}
	return false
}

// cut turns the parser's items into pieces, and forgets them.
func (p *parser) cut() (pieces []outline.Piece) {
	for _, item := range p.items {
		pieces = outline.Cut(pieces, item)
	}
	p.items = p.items[:0]
	return pieces
}
