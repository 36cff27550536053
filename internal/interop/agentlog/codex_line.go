package agentlog

import (
	"cmp"

	"paircheck/internal/agent/outline"
	"paircheck/internal/base/label"
	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

// codexSession is what the first line of a thread's file says.
type codexSession struct {
	id, forkedFrom string
	// base is the thread whose file holds this one's earlier history, in its first baseBytes.
	base      string
	baseBytes int64
}

func (p *parser) codexLine(f *fields) (l line, matters bool) {
	payload := f.payload
	switch string(f.kind) {
	case `"session_meta"`:
		base := payload.Get("history_base")
		l.kind, l.folder, l.aside = codexMeta, payload.Get("cwd").Text(), payload.Get("source").Get("subagent") != nil
		l.session = &codexSession{id: payload.Get("id").Text(), forkedFrom: payload.Get("forked_from_id").Text(), base: base.Get("thread_id").Text()}
		l.session.baseBytes, _ = base.Get("end_byte_offset").Int()
		l.pieces = outline.CutText(nil, wire.SystemRole, payload.Get("base_instructions").Get("text").Text())
		return l, true
	case `"turn_context"`:
		l.kind, l.model = codexTurn, label.Of(payload.Get("model").Text())
	case `"response_item"`:
		l.kind, p.items = codexItem, wire.AppendResponsesItem(p.items, payload)
		if string(f.metadata.Get("compaction_output")) == "true" {
			l.kind = codexSummary
		}
	case `"token_usage_record"`:
		l.kind, l.reply = codexUsage, p.codexReply(f, payload.Get("usage"), payload.Get("thread_token_usage"))
		l.reply.id, l.reply.model = cmp.Or(idOf(payload.Get("response_id")), idOf(f.timestamp)), label.Of(payload.Get("model").Text())
	case `"event_msg"`:
		if !payload.Get("type").Equals("token_count") || !payload.Get("info").Is('{') {
			return l, false
		}
		info := payload.Get("info")
		l.kind, l.reply = codexCount, p.codexReply(f, info.Get("last_token_usage"), info.Get("total_token_usage"))
	case `"compacted"`:
		l.kind = codexCompacted
		for item := range payload.Get("replacement_history").Elements() {
			p.items = wire.AppendResponsesItem(p.items, item)
		}
		if len(p.items) == 0 {
			p.items = wire.AppendContent(p.items, wire.Item{Role: wire.UserRole}, payload.Get("message"))
		}
	default:
		return l, false
	}
	l.pieces = p.cut()
	return l, true
}

func (p *parser) codexReply(f *fields, own, total skim.Value) *reply {
	r := &reply{time: timeOf(f.timestamp), closed: true}
	r.total, _ = codexCounts(total)
	if pass, sound := codexCounts(own); sound {
		r.passes = []usage.Usage{pass}
	} else if own.Is('{') {
		p.damaged++
	}
	return r
}

// codexCounts reads usage in which the input includes the cache, and the output the reasoning.
func codexCounts(stated skim.Value) (_ usage.Usage, sound bool) {
	const most = 1 << 50
	var input, read, written, output int64
	sound = stated.Is('{')
	for key, value := range stated.Members() {
		count, _ := value.Int()
		sound = sound && count >= 0 && count < most
		switch string(key) {
		case "input_tokens":
			input = count
		case "cached_input_tokens":
			read = count
		case "cache_write_input_tokens":
			written = count
		case "output_tokens":
			output = count
		}
	}
	if !sound || read+written > input {
		return usage.Usage{}, false
	}
	return usage.Usage{Input: input - read - written, CacheRead: read, CacheWrite5m: written, Output: output}, true
}
