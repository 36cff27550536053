package outline

import (
	"path"
	"strings"

	"paircheck/internal/evidence/part"
)

var (
	systemPrompt    = part.Of(part.System, "prompt")
	reminders       = part.Reminders
	environment     = part.Environment
	subagentNotices = part.Background.Child("subagents")
)

// How the builtin agent's system prompts begin.
const (
	builtinWithShell    = "You are a coding agent. Do the task in the current folder"
	builtinWithoutShell = "You are a coding assistant. You have no tools"
)

// mark is how an agent begins a section of text, at the start of a line.
type mark struct {
	opens string
	path  part.Path
	// name, if set, finds the next level of the path in the rest of the line. Without one the line is no mark.
	name func(rest string) string
	// ends holds what may end the section. A closing tag belongs to it. With none, the next mark ends it.
	ends []string
	// inner divides the section. It may be nil.
	inner func(section string, path part.Path, emit emitter)
	// nests says that other sections lie between its tags.
	nests bool
	// agentOnly keeps it from matching a user's own words.
	agentOnly bool
}

type emitter func(path part.Path, text string)

var instructions = part.Of(part.Instructions)

// marksByOpening finds the marks by their first byte.
var marksByOpening [256][]mark

func init() {
	const toEnd = "\x00"
	for _, m := range []mark{
		// Claude Code. The billing header is not part of the prompt, and changes between conversations.
		{opens: "x-anthropic-billing-header:", agentOnly: true, inner: func(string, part.Path, emitter) {}},
		{opens: "<system-reminder>", path: reminders, ends: []string{"</system-reminder>"}, nests: true},
		{opens: "Contents of ", path: instructions, name: claudeFile, ends: []string{"\nContents of /"}, inner: byHeading, agentOnly: true},
		{opens: "# Environment\nYou have been invoked", path: environment, agentOnly: true},
		{opens: "As you answer the user's questions", path: environment, agentOnly: true},
		{opens: "The following deferred tools are", path: part.Deferred, ends: []string{"\n\n"}, agentOnly: true},
		{opens: "Available agent types for the Agent tool", path: part.Of(part.Tools, "Agent"), ends: []string{"\n\n"}, agentOnly: true},
		{opens: "The following skills are available", path: part.Skills, inner: byListItem, agentOnly: true},
		{opens: "# MCP Server Instructions", path: instructions, inner: byServerHeading, agentOnly: true},
		{opens: "Base directory for this skill: ", path: part.Skills, name: path.Base, ends: []string{toEnd}},
		{opens: "<task-notification>", path: part.Background, ends: []string{"</task-notification>"}},
		{opens: "This session is being continued from a previous conversation", path: part.Summary, ends: []string{toEnd}},
		{opens: "CRITICAL: Respond with TEXT ONLY. Do NOT call any tools.", path: part.Compaction, ends: []string{toEnd}},
		{opens: "Stop hook feedback:", path: part.Hooks.Child("Stop"), ends: []string{toEnd}},
		{opens: "Today's date is ", path: reminders, agentOnly: true},
		{opens: "<total_tokens>", path: reminders, ends: []string{"</total_tokens>"}, agentOnly: true},
		// Codex.
		{opens: "# AGENTS.md instructions", path: instructions.Child("AGENTS.md"), ends: []string{"</INSTRUCTIONS>"}, inner: byCodexFile},
		{opens: "<user_instructions>", path: instructions.Child("AGENTS.md"), ends: []string{"</user_instructions>"}, inner: byCodexFile},
		{opens: "<skills_instructions>", path: part.Skills, ends: []string{"</skills_instructions>"}, inner: byCodexSkill},
		{opens: "<tools>\nDeferred tool", path: part.Deferred, ends: []string{"</tools>"}, agentOnly: true},
		{opens: "<environment_context>", path: environment, ends: []string{"</environment_context>"}},
		{opens: "<subagent_notification>", path: subagentNotices, ends: []string{"</subagent_notification>"}},
		{opens: "<skill>", path: part.Skills, ends: []string{"</skill>"}, inner: bySkillTag},
		{opens: "<turn_aborted>", path: reminders, ends: []string{"</turn_aborted>"}},
		{opens: "<hook_prompt", path: part.Hooks, ends: []string{"</hook_prompt>"}},
		{opens: "Another language model started to solve this problem", path: part.Summary, ends: []string{toEnd}},
		{opens: "You are performing a CONTEXT CHECKPOINT COMPACTION", path: part.Compaction, ends: []string{toEnd}},
		// Gemini CLI.
		{opens: "<session_context>", path: environment, ends: []string{"</session_context>"}, nests: true},
		{opens: "--- Context from: ", path: instructions, name: upTo(" ---"), ends: []string{"--- End of Context from: "}, inner: byHeading},
		{opens: "The following are instructions provided by the tool server '", path: instructions, name: server("'"), ends: []string{"---[end of server instructions]---"}},
		{opens: "<hook_context>", path: part.Hooks, ends: []string{"</hook_context>"}},
		{opens: "<available_skills>", path: part.Skills, ends: []string{"</available_skills>"}, inner: bySkillTag},
		{opens: "<state_snapshot>", path: part.Summary, ends: []string{"</state_snapshot>"}},
		{opens: "You are a specialized system component responsible for distilling", path: part.Compaction, ends: []string{toEnd}},
		// OpenCode.
		{opens: "You are a context summarization agent", path: part.Compaction, ends: []string{toEnd}},
		{opens: "Here is the conversation so far:\n\n<conversation>", path: part.Compaction, ends: []string{toEnd}},
		{
			opens: "Instructions from: ", path: instructions, name: strings.TrimSpace, inner: byHeading, agentOnly: true,
			ends: []string{"\nInstructions from: ", "\n<mcp_instructions>", "\nSkills provide specialized instructions"},
		},
		{opens: `  <server name="`, path: instructions, name: server(`"`), ends: []string{"</server>"}, agentOnly: true},
		// The builtin agent, with its shell and without.
		{opens: builtinWithShell, path: systemPrompt, ends: []string{toEnd}, inner: byBuiltinFile, agentOnly: true},
		{opens: builtinWithoutShell, path: systemPrompt, ends: []string{toEnd}, inner: byBuiltinFile, agentOnly: true},
	} {
		marksByOpening[m.opens[0]] = append(marksByOpening[m.opens[0]], m)
	}
}

// eachSection divides a text. What no mark claims belongs to outer.
func eachSection(text string, outer part.Path, depth int, emit emitter) {
	const deepest = 4 // each level reads its text again
	if strings.HasPrefix(text, "<") && outer == systemPrompt {
		// Codex wraps each of its own further messages in a tag.
		if _, _, marked := markAt(text, outer); !marked {
			outer = reminders
		}
	}
	for text != "" {
		start, found, named := nextMark(text, outer)
		if start > 0 {
			emit(outer, text[:start])
		}
		text = text[start:]
		if text == "" {
			return
		}
		end := found.length(text, outer)
		switch {
		case found.nests && depth < deepest:
			within(text[:end], named, depth+1, emit)
		case found.inner != nil:
			found.inner(text[:end], named, emit)
		default:
			emit(named, text[:end])
		}
		text = text[end:]
	}
}

// nextMark returns the text's length if it has none.
func nextMark(text string, outer part.Path) (at int, found mark, named part.Path) {
	for line := range strings.Lines(text) {
		if found, named, marked := markAt(text[at:], outer); marked {
			return at, found, named
		}
		at += len(line)
	}
	return at, found, named
}

func markAt(text string, outer part.Path) (mark, part.Path, bool) {
	fromAgent := outer.Kind != part.Prompt
	for _, m := range marksByOpening[text[0]] {
		rest, opens := strings.CutPrefix(text, m.opens)
		// Gemini CLI gives the date in the middle of its environment.
		if !opens || m.agentOnly && !fromAgent || outer == environment && m.path == reminders {
			continue
		}
		if m.name == nil {
			return m, m.path, true
		}
		line, _, _ := strings.Cut(rest, "\n")
		if name := shorten(m.name(line), longestName); name != "" {
			return m, m.path.Child(name), true
		}
	}
	if event := hookEvent(text); event != "" && fromAgent {
		return mark{}, part.Hooks.Child(event), true
	}
	return mark{}, part.Path{}, false
}

// hookEvent reads a line such as "PostToolUse:Bash hook additional context: ...".
func hookEvent(text string) string {
	name, rest, _ := strings.Cut(text[:min(len(text), 160)], " ")
	for _, how := range []string{"hook success:", "hook additional context:", "hook blocking error", "hook stopped continuation"} {
		if strings.HasPrefix(rest, how) && !strings.Contains(name, "\n") {
			event, _, _ := strings.Cut(name, ":")
			return strings.Clone(event)
		}
	}
	return ""
}

// length measures the section with which text starts, and the blank space after it.
func (m mark) length(text string, outer part.Path) int {
	end := len(text)
	if first := strings.IndexByte(text, '\n') + 1; m.ends == nil && first > 0 {
		next, _, _ := nextMark(text[first:], outer)
		end = first + next
	}
	for _, closing := range m.ends {
		if at := strings.Index(text[1:end], closing) + 1; at > 0 && closing[0] == '\n' {
			end = at
		} else if at > 0 {
			rest, _, _ := strings.Cut(text[at:], "\n")
			end = at + len(rest)
		}
	}
	return len(text) - len(strings.TrimLeft(text[end:], "\r\n"))
}

// within divides what a pair of tags holds. Both tags go with the first section.
func within(section string, outer part.Path, depth int, emit emitter) {
	opening, inside, _ := strings.Cut(section, ">")
	inside = strings.TrimLeft(inside, "\n")
	head := section[:len(section)-len(inside)]
	if at := strings.LastIndex(inside, "</"+opening[1:]); at >= 0 {
		inside = inside[:at]
	}
	tail := section[len(head)+len(inside):]
	eachSection(inside, outer, depth, func(path part.Path, text string) {
		emit(path, head+text+tail)
		head, tail = "", ""
	})
}

// claudeFile reads "PATH (what it is):".
func claudeFile(rest string) string {
	rest, isTitle := strings.CutSuffix(strings.TrimSpace(rest), ":")
	if at := strings.LastIndex(rest, " ("); at >= 0 {
		rest = rest[:at]
	}
	if !isTitle || !strings.ContainsAny(rest, `/\`) {
		return ""
	}
	return rest
}

func upTo(end string) func(string) string {
	return func(rest string) string {
		name, _, _ := strings.Cut(rest, end)
		return name
	}
}

func server(end string) func(string) string {
	return func(rest string) string { return part.ServerPrefix + upTo(end)(rest) }
}
