package agentlog

import (
	"cmp"
	"slices"
	"strings"

	"paircheck/internal/agent/outline"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/part"
)

// claudeSession follows one session's file, and then those of its subagents and side calls.
type claudeSession struct {
	books *books
	// folder is where its other files are.
	folder string
	namer  outline.Namer
	// places says where in which conversation each line is.
	places map[uint64]place
	// unsettled holds the conversations that may have a pending reply.
	unsettled []*thread
	// main and aside are the file's latest conversations.
	main, aside *thread
	shape       []part.Block
	billed      bool
	// compactions counts those of the file.
	compactions int
}

// place is the blocks of a thread that a line added, counted from the end of its opening.
type place struct {
	thread        *thread
	start, length int
}

// thread is one conversation.
type thread struct {
	context *profile.Context
	// opening counts the blocks of the system prompt and the tools, and length the others, those in after too.
	opening, length int
	// pending is the reply whose lines may still go on. It was asked for without the blocks in after.
	pending *reply
	after   []part.Block
	said    []outline.Piece
	// kept is what a compaction puts back after its summary.
	kept []part.Block
	// model is set for a side call.
	model label.Label
	// aside says that it is not the main one.
	aside bool
}

// follows reports whether a file is one of this session's.
func (s *claudeSession) follows(file string) bool {
	return s != nil && strings.HasPrefix(file, s.folder)
}

func (s *claudeSession) take(l line) {
	switch l.kind {
	case claudeTotals:
		sum := s.books.sumOf(l.state.session)
		sum.states = append(sum.states, l.state)
	case claudeEcho:
		s.books.echoes[l.reply.id] = l.reply
	default:
		s.namer.Workspace = cmp.Or(s.namer.Workspace, l.folder)
		s.extend(s.threadOf(l), l)
	}
}

// extend adds a line to its conversation.
func (s *claudeSession) extend(t *thread, l line) {
	switch l.kind {
	case claudeShape:
		s.shape = named(&s.namer, l.pieces)
		s.settle(t)
		t.context.Rewrite(slices.Concat(s.shape, t.context.Blocks()[t.opening:]))
		t.opening = len(s.shape)
		return
	case claudeCompacted:
		if s.books.isNew(key{id: l.id}) {
			s.compactions++
		}
	case claudeSideReply:
		l.reply.model, t.pending, t.aside = t.model, l.reply, true
		s.settle(t)
		*t = thread{context: &profile.Context{}, model: t.model} // a session may have thousands of these copies
	case claudeAssistant:
		t.aside = l.aside
		s.hear(t, l)
	default:
	}
	blocks := named(&s.namer, l.pieces)
	if l.kind == claudeUser {
		blocks, t.kept = append(blocks, t.kept...), nil
	}
	t.length += len(blocks)
	if t.pending == nil {
		t.context.Add(blocks...)
	} else {
		t.after = append(t.after, blocks...)
	}
	s.places[l.id] = place{t, t.length - len(blocks), t.length}
}

// hear takes one line of a reply. Each repeats the usage, and only the last may have the whole output.
func (s *claudeSession) hear(t *thread, l line) {
	if l.reply == nil {
		return
	}
	earlier := t.pending
	if earlier != nil && (earlier.id != l.reply.id || earlier.closed && l.reply.closed && promptOf(earlier) != promptOf(l.reply)) {
		s.settle(t)
	}
	if t.pending == nil || outputOf(l.reply) >= outputOf(t.pending) && hasPrompt(l.reply.passes) {
		t.pending = l.reply
	}
	t.said = append(t.said, l.pieces...)
	if last := len(s.unsettled) - 1; last < 0 || s.unsettled[last] != t {
		s.unsettled = append(s.unsettled, t)
	}
}

// settle bills the pending reply.
func (s *claudeSession) settle(t *thread) {
	if t.pending == nil {
		return
	}
	stands := s.books.bill(t.context, t.pending, t.said)
	if stands == counted && !t.aside && !s.billed {
		s.billed = true
		s.books.sessions++
	}
	if sum := s.books.sumOf(t.pending.session); stands != copied {
		sum.add(t.pending)
	} else if !t.aside {
		sum.hasCopies = true
	}
	t.context.Add(t.after...)
	t.pending, t.after, t.said = nil, t.after[:0], t.said[:0]
}

// threadOf returns the conversation that a line goes on with, or begins.
func (s *claudeSession) threadOf(l line) *thread {
	current := &s.main
	if l.aside || l.kind == claudeShape && s.main == nil {
		current = &s.aside
	}
	from, known := s.places[l.parent]
	known = known && l.parent != 0
	// A result may name its call as its parent. A prompt that follows an earlier line is a step back.
	rewinds := known && l.kind == claudeUser && from.length < from.thread.length && len(l.pieces) > 0 && l.pieces[0].Path.Kind == part.Prompt
	switch {
	case l.kind == claudeCompacted && *current != nil:
		*current = s.branch(place{thread: *current})
		(*current).kept = s.between(l.kept)
	case known && (rewinds || l.kind == claudeSideRequest):
		*current = s.branch(from)
	case known:
		*current = from.thread
	case l.root && (*current == nil || (*current).length > 0), *current == nil, l.kind == claudeSideRequest:
		*current = s.begin()
	}
	if l.kind == claudeSideRequest {
		(*current).model = l.model
	}
	return *current
}

// between returns the blocks from one line to another.
func (s *claudeSession) between(lines [2]uint64) []part.Block {
	first, last := s.places[lines[0]], s.places[lines[1]]
	if lines[0] == 0 || first.thread == nil || first.thread != last.thread {
		return nil
	}
	s.settle(first.thread)
	blocks := first.thread.context.Blocks()
	end := min(len(blocks), first.thread.opening+last.length)
	return blocks[min(end, first.thread.opening+first.start):end]
}

func (s *claudeSession) begin() *thread {
	opening := s.shape
	if opening == nil {
		opening = []part.Block{{Path: part.Opening, Unseen: true}}
	}
	t := &thread{context: &profile.Context{}, opening: len(opening)}
	t.context.Add(opening...)
	return t
}

func (s *claudeSession) branch(from place) *thread {
	s.settle(from.thread)
	return &thread{context: from.thread.context.Branch(from.thread.opening + from.length), opening: from.thread.opening, length: from.length}
}

func (s *claudeSession) endFile(file string) {
	for _, t := range s.unsettled {
		s.settle(t)
	}
	// The versions that log the system prompt also log their side calls. Some earlier ones give a compaction a subagent's file.
	if strings.Contains(file, "agent-acompact") {
		s.books.unloggedCompactions--
	} else if s.shape == nil {
		s.books.unloggedCompactions += s.compactions
	}
	s.unsettled, s.main, s.aside, s.shape, s.compactions = nil, nil, nil, nil, 0
}

func named(namer *outline.Namer, pieces []outline.Piece) []part.Block {
	blocks := make([]part.Block, len(pieces))
	for i, piece := range pieces {
		blocks[i] = namer.Name(piece)
	}
	return blocks
}

func promptOf(r *reply) (tokens int64) {
	for _, pass := range r.passes {
		tokens += pass.Prompt()
	}
	return tokens
}

func outputOf(r *reply) (tokens int64) {
	for _, pass := range r.passes {
		tokens += pass.Output
	}
	return tokens
}
