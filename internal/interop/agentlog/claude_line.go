package agentlog

import (
	"bytes"
	"cmp"

	"paircheck/internal/agent/outline"
	"paircheck/internal/base/label"
	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

func (p *parser) claudeLine(f *fields) (line, bool) {
	l := line{id: idOf(f.uuid), parent: idOf(f.parent), root: string(f.parent) == "null", aside: string(f.sidechain) == "true"}
	if f.cwd != nil && !bytes.Equal(f.cwd, p.cwd) {
		p.cwd, p.cwdText = f.cwd, f.cwd.Text()
	}
	if f.cwd != nil {
		l.folder = p.cwdText
	}
	switch string(f.kind) {
	case `"user"`:
		l.kind, p.items = claudeUser, wire.AppendContent(p.items, wire.Item{Role: wire.UserRole}, f.message.Get("content"))
	case `"assistant"`:
		l.kind, l.reply = claudeAssistant, p.claudeReply(f)
	case `"attachment"`:
		return p.claudeAttachment(l, f), true
	case `"api-request-shape"`:
		l.kind = claudeShape
		p.items, _ = wire.MessagesOpening(f.shape.Get("tools"), f.shape.Get("system"))
	case `"system"`:
		l.kind = claudeAttachment // it adds nothing, but later lines follow it
		if f.subtype.Equals("compact_boundary") {
			kept := f.metadata.Get("preservedSegment")
			l.kind, l.kept = claudeCompacted, [2]uint64{idOf(kept.Get("headUuid")), idOf(kept.Get("tailUuid"))}
		}
	default:
		return l, false
	}
	l.pieces = p.cut()
	return l, true
}

// claudeReply returns nil for a message that no model wrote, such as an error.
func (p *parser) claudeReply(f *fields) *reply {
	var id, model, content, stated, stop skim.Value
	for key, value := range f.message.Members() {
		switch string(key) {
		case "id":
			id = value
		case "model":
			model = value
		case "content":
			content = value
		case "usage":
			stated = value
		case "stop_reason":
			stop = value
		}
	}
	if model.Equals("<synthetic>") {
		return nil
	}
	p.items = wire.AppendContent(p.items, wire.Item{Role: wire.ModelRole}, content)
	if !bytes.Equal(stated, p.stated) || !bytes.Equal(model, p.statedModel) {
		served, passes := wire.MessagesUsage(model.Text(), stated)
		p.stated, p.statedModel, p.served, p.passes = stated, model, label.Of(served), passes
	}
	if len(p.passes) == 0 {
		p.damaged++
	}
	return &reply{id: cmp.Or(idOf(id), idOf(f.uuid)), session: idOf(f.session), time: timeOf(f.timestamp), model: p.served, passes: p.passes, closed: stop.Is('"')}
}

func (p *parser) claudeEcho(text skim.Value) (line, bool) {
	const within = 1024 // most such lines hold a command's output, which is slow to step over
	if !bytes.Contains(text[:min(len(text), within)], []byte(`{"message"`)) {
		return line{}, false
	}
	echoed := text.Get("data").Get("message")
	if !echoed.Get("type").Equals("assistant") {
		return line{}, false
	}
	r := p.claudeReply(&fields{message: echoed.Get("message"), timestamp: echoed.Get("timestamp"), session: text.Get("sessionId")})
	p.items = p.items[:0]
	return line{kind: claudeEcho, reply: r}, r != nil && r.id != 0
}

func (p *parser) claudeAttachment(l line, f *fields) line {
	l.kind = claudeAttachment
	if f.rendered != nil {
		for shown := range f.rendered.Elements() {
			p.items = wire.AppendContent(p.items, wire.Item{Role: wire.SystemRole}, shown.Get("content"))
		}
		l.pieces = p.cut()
		return l
	}
	// Older versions log what they attach, and not the words around it.
	attached, text := f.attachment, ""
	switch attached.Get("type").Text() {
	case "model_call":
		return sideCall(l, f)
	case "hook_success", "hook_additional_context":
		content := attached.Get("content")
		text = content.Text()
		for piece := range content.Elements() {
			text += piece.Text() + "\n"
		}
		if event := attached.Get("hookEvent").Text(); text != "" && (content.Is('[') || event == "SessionStart" || event == "UserPromptSubmit") {
			l.pieces = outline.CutText(nil, wire.SystemRole, event+" hook additional context: "+text)
		}
		return l
	case "skill_listing":
		text = "The following skills are available:\n" + attached.Get("content").Text()
	case "nested_memory":
		text = "Contents of " + attached.Get("path").Text() + ":\n" + attached.Get("content").Get("content").Text()
	}
	l.pieces = outline.CutText(nil, wire.SystemRole, text)
	return l
}

func sideCall(l line, f *fields) line {
	if came := f.attachment.Get("came"); came != nil {
		l.kind, l.reply = claudeSideReply, &reply{id: l.id, session: idOf(f.session), time: timeOf(f.timestamp), closed: true}
		_, l.reply.passes = wire.MessagesUsage("", came.Get("usage"))
		return l
	}
	sent := f.attachment.Get("sent")
	l.kind, l.model, l.parent = claudeSideRequest, label.Of(sent.Get("model").Text()), 0
	// The first run of lines that it was made from is the conversation that it borrows.
	for run := range sent.Get("from").Get("runs").Elements() {
		l.parent = idOf(run.Get("last"))
		break
	}
	return l
}

func hasPrompt(passes []usage.Usage) bool { return len(passes) > 0 && passes[0].Prompt() > 0 }
