package outline

import (
	"strings"

	"paircheck/internal/evidence/part"
)

const longestName = 200

// shorten cuts a line between words, so that a secret in it is whole, and can be scrubbed, or else gone.
func shorten(text string, most int) string {
	if len(text) <= most {
		return strings.Clone(text) // a name must not keep a whole prompt in memory
	}
	return text[:max(strings.LastIndexByte(text[:most], ' '), 0)] + " ..."
}

// divide starts a new part at each line for which begins returns a path. It is given the rest of the text too.
func divide(text string, path part.Path, emit emitter, begins func(line, rest string) (part.Path, bool)) {
	start, at := 0, 0
	for line := range strings.Lines(text) {
		if next, is := begins(strings.TrimRight(line, " \t\r\n"), text[at:]); is && next != path {
			if at > start {
				emit(path, text[start:at])
			}
			start, path = at, next
		}
		at += len(line)
	}
	if at > start {
		emit(path, text[start:])
	}
}

// byHeading divides Markdown. A subsection stays with its section, unless that is the title.
func byHeading(text string, file part.Path, emit emitter) {
	fence, depth := "", 0
	divide(text, file, emit, func(line, _ string) (part.Path, bool) {
		if bare := strings.TrimLeft(line, " "); fence != "" && strings.HasPrefix(bare, fence) {
			fence = ""
			return file, false
		} else if fence == "" && (strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~")) {
			fence = bare[:3]
		}
		if line == "</INSTRUCTIONS>" || strings.HasPrefix(line, "--- End of Context from: ") {
			return file, true
		}
		line = strings.TrimPrefix(line, "\uFEFF")
		title := strings.TrimLeft(line, "#")
		level := len(line) - len(title)
		isHeading := fence == "" && level > 0 && level <= 6 && strings.HasPrefix(title, " ")
		if !isHeading || depth > 1 && level > depth {
			return file, false
		}
		depth = level
		return file.Child(shorten(strings.TrimSpace(title), longestName)), true
	})
}

// byCodexFile tells the user's own AGENTS.md from the project's, which Codex joins under one title.
func byCodexFile(text string, file part.Path, emit emitter) {
	if title, rest, has := strings.Cut(text, "<INSTRUCTIONS>"); has {
		emit(file, title)
		text = text[len(text)-len(rest)-len("<INSTRUCTIONS>"):]
	}
	if at := strings.Index(text, "\n--- project-doc ---\n"); at >= 0 {
		byHeading(text[:at], part.Of(part.Instructions, "~/.codex/AGENTS.md"), emit)
		text = text[at:]
	}
	byHeading(text, file, emit)
}

// byBuiltinFile finds the instruction files that the builtin agent puts after its prompt, each under its name.
func byBuiltinFile(text string, path part.Path, emit emitter) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		title := "\n\n# " + name + "\n\n"
		if before, after, has := strings.Cut(text, title); has {
			byHeading(before, path, emit)
			text, path = after, instructions.Child(name)
			emit(path, title)
		}
	}
	byHeading(text, path, emit)
}

func listedName(line string) (string, bool) {
	item, listed := strings.CutPrefix(line, "- ")
	name, rest, _ := strings.Cut(item, " ")
	// Claude Code puts a skill's own name after its folder's, where they differ.
	hasOther := strings.HasPrefix(rest, "(") && (strings.Contains(rest, "): ") || strings.HasSuffix(rest, ")"))
	return shorten(strings.TrimSuffix(name, ":"), longestName), listed && (strings.HasSuffix(name, ":") || name == item || hasOther)
}

// byListItem divides lines such as "- name: what it does". A paragraph after the list is the agent's own.
func byListItem(text string, list part.Path, emit emitter) {
	listed, gap := false, false
	divide(text, list, emit, func(line, _ string) (part.Path, bool) {
		name, isItem := listedName(line)
		ended := listed && gap && !isItem && line != ""
		listed, gap = listed || isItem, line == ""
		if ended {
			return reminders, true
		}
		return list.Child(name), isItem
	})
}

func byCodexSkill(text string, skills part.Path, emit emitter) {
	divide(text, skills, emit, func(line, _ string) (part.Path, bool) {
		if name, isItem := listedName(line); isItem && strings.Contains(line, "(file: ") {
			return skills.Child(name), true
		}
		return skills, strings.HasPrefix(line, "#")
	})
}

func bySkillTag(text string, skills part.Path, emit emitter) {
	divide(text, skills, emit, func(line, rest string) (part.Path, bool) {
		if strings.TrimSpace(line) != "<skill>" {
			return skills, false
		}
		_, named, _ := strings.Cut(rest[:min(len(rest), 2*longestName)], "<name>")
		name, _, _ := strings.Cut(named, "</name>")
		return skills.Child(shorten(name, longestName)), true
	})
}

// byServerHeading reads the headings of Claude Code's list of servers. One with a space is in a server's own text.
func byServerHeading(text string, outer part.Path, emit emitter) {
	divide(text, reminders, emit, func(line, _ string) (part.Path, bool) {
		name, isHeading := strings.CutPrefix(line, "## ")
		return outer.Child(part.ServerPrefix + shorten(name, longestName)), isHeading && !strings.Contains(name, " ")
	})
}
