package agentlog

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"paircheck/internal/agent/outline"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/usage"
)

// codexThread follows one of Codex's files.
type codexThread struct {
	reader  *reader
	namer   outline.Namer
	context *profile.Context
	opening []part.Block
	// pending has come since the last usage. It may end with the reply that the next usage is for.
	pending []outline.Piece
	model   label.Label
	// origin is the first thread of which this one is a fork, or else its own id.
	origin string
	total  usage.Usage

	subagent, billed, summarising bool
	// hasRecords says that each reply has a line of its own, so the running totals only repeat those.
	hasRecords bool
	// counts is how many usages have come, and usageFirst says that they come before their replies, as in early versions.
	counts     int
	usageFirst bool
	// depth is above 0 while the history that a fork inherits is read.
	depth int
}

func (t *codexThread) take(l line) {
	switch l.kind {
	case codexMeta:
		t.begin(l)
	case codexTurn:
		t.model = cmp.Or(l.model, t.model)
	case codexItem, codexSummary:
		t.pending, t.summarising = append(t.pending, l.pieces...), l.kind == codexSummary
	case codexUsage:
		t.hasRecords, t.total = true, l.reply.total
		t.reader.codex.isNew(key{t.totalID(), promptOf(l.reply)})
		t.bill(l.reply)
	case codexCount:
		t.count(l.reply)
	case codexCompacted:
		t.namer.Restart()
		t.context, t.pending = t.context.Branch(len(t.opening)), nil
		t.add(l.pieces)
	default:
	}
}

// add leaves out the system prompt, which some models get as a message, so that the log has it twice.
func (t *codexThread) add(pieces []outline.Piece) {
	for _, piece := range pieces {
		if !slices.ContainsFunc(t.opening, func(block part.Block) bool { return block.ID == piece.ID }) {
			t.context.Add(t.namer.Name(piece))
		}
	}
}

func (t *codexThread) begin(l line) {
	origins, session := t.reader.origins, l.session
	if t.origin != "" {
		// A fork that copies its history copies that thread's first line too.
		if t.depth == 0 && t.counts == 0 {
			t.origin = cmp.Or(origins[session.id], session.id)
		}
		return
	}
	t.origin = cmp.Or(origins[session.forkedFrom], session.forkedFrom, session.id, "unnamed")
	origins[session.id], t.subagent, t.namer.Workspace = t.origin, l.aside, l.folder
	if len(l.pieces) > 0 {
		t.opening = append([]part.Block{{ID: 2, Path: part.Unlogged, Unseen: true}}, named(&t.namer, l.pieces)...)
		t.context.Rewrite(t.opening)
	}
	t.inherit(session)
}

// inherit reads the history that a fork leaves in the file of the thread that it came from.
func (t *codexThread) inherit(session *codexSession) {
	const deepest = 16
	if session.base == "" || t.depth == deepest {
		return
	}
	at := slices.IndexFunc(t.reader.files, func(file string) bool { return strings.Contains(file, session.base+".jsonl") })
	if at < 0 {
		t.opening = []part.Block{{Path: part.Opening, Unseen: true}}
		t.context.Rewrite(t.opening)
		return
	}
	base := t.reader.newCodexThread()
	base.depth = t.depth + 1
	eachBatch(t.reader.files[at:at+1], session.baseBytes, func(b *batch) {
		for _, l := range b.lines {
			base.take(l)
		}
	})
	t.context, t.opening, t.pending, t.namer, t.model, t.total = base.context, base.opening, base.pending, base.namer, base.model, base.total
}

// count bills a running total that has grown. A fork repeats those of its origin, under new times.
func (t *codexThread) count(r *reply) {
	before := t.total
	if t.hasRecords || r.total == before && r.total.Prompt() > 0 {
		return
	}
	t.total = r.total
	if grown := r.total.ByClass(); r.passes == nil {
		for class, tokens := range before.ByClass() {
			grown[class] = max(0, grown[class]-tokens)
		}
		r.passes = []usage.Usage{usage.Usage{Output: max(0, r.total.Output-before.Output)}.WithPrompt(grown)}
	}
	r.id = t.totalID()
	if r.total.Prompt() == 0 {
		r.id ^= uint64(r.time.UnixNano())
	}
	t.bill(r)
}

func (t *codexThread) totalID() uint64 {
	return maphash.Comparable(seed, struct {
		origin string
		total  usage.Usage
	}{t.origin, t.total})
}

func (t *codexThread) bill(r *reply) {
	if !hasPrompt(r.passes) {
		return
	}
	from, to := lastTurn(t.pending)
	if t.counts == 0 {
		t.usageFirst = from == len(t.pending)
	}
	t.counts++
	said := t.pending[from:to]
	if t.usageFirst {
		from = len(t.pending)
	}
	t.add(t.pending[:from])
	r.model = cmp.Or(r.model, t.model)
	asked := t.context
	if t.summarising {
		// That request has no tools, and a prompt of its own.
		asked = t.context.Branch(math.MaxInt)
		blocks := slices.DeleteFunc(asked.Blocks(), func(block part.Block) bool { return block.Path == part.Unlogged })
		asked.Rewrite(append(blocks, part.Block{ID: 1, Path: part.Compaction, Unseen: true}))
	}
	books := t.reader.codex
	if t.depth > 0 {
		asked.Send(profile.Request{Model: r.model, Time: r.time, Usage: r.passes[0]})
	} else if books.bill(asked, r, said) == counted && !t.billed && !t.subagent {
		t.billed = true
		books.sessions++
	}
	t.add(t.pending[from:])
	t.pending, t.summarising = nil, false
}

// lastTurn finds the model's latest run of pieces. It is empty, and at the end, if there is none.
func lastTurn(pieces []outline.Piece) (from, to int) {
	to = len(pieces)
	for to > 0 && !pieces[to-1].FromModel() {
		to--
	}
	if to == 0 {
		return len(pieces), len(pieces)
	}
	for from = to; from > 0 && pieces[from-1].FromModel(); {
		from--
	}
	return from, to
}
