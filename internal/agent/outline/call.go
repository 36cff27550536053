package outline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"paircheck/internal/base/skim"
	"paircheck/internal/evidence/part"
	"paircheck/internal/provider/wire"
)

// subject is what a call works on. At most one field is set.
type subject struct{ command, file, skill string }

func subjectOf(tool string, arguments skim.Value) (s subject) {
	if arguments.Is('"') {
		arguments = skim.Value(arguments.Text())
	}
	if !arguments.Is('{') {
		return subject{command: scriptedCommand(arguments)}
	}
	isSkill := strings.EqualFold(tool, "skill") || tool == "activate_skill"
	for key, value := range arguments.Members() {
		switch name := string(key); {
		case isSkill && (name == "skill" || name == "name" || name == "command"):
			return subject{skill: value.Text()}
		case name == "command" || name == "cmd":
			s.command = commandOf(value)
		case name == "file_path", name == "filePath", name == "absolute_path", name == "notebook_path":
			return subject{file: value.Text()}
		case name == "path" && !slices.Contains([]string{"grep", "glob"}, strings.ToLower(tool)):
			s.file = value.Text()
		}
	}
	if s.file != "" {
		s.command = "" // an editor's command, such as "view"
	}
	return s
}

// commandOf takes a string or a list of words.
func commandOf(value skim.Value) string {
	var words []string
	for word := range value.Elements() {
		words = append(words, word.Text())
	}
	if len(words) == 3 && isShell(words[0], words[1]) {
		return words[2]
	}
	return value.Text() + strings.Join(words, " ")
}

// scriptedCommand finds the first shell command in one of Codex's scripts.
func scriptedCommand(script []byte) string {
	_, rest, _ := strings.Cut(string(script), "tools.exec_command(")
	_, rest, _ = strings.Cut(rest, "cmd")
	rest = strings.TrimLeft(rest, `"' `)
	rest = strings.TrimLeft(strings.TrimPrefix(rest, ":"), " \n")
	if rest != "" && strings.ContainsRune("'`", rune(rest[0])) {
		return upTo(rest[:1])(rest[1:])
	}
	for quoted := range skim.Value("[" + rest).Elements() {
		return quoted.Text()
	}
	return ""
}

// targetOf says where a call's results belong.
func targetOf(call wire.Item) part.Path {
	switch s := subjectOf(call.Tool, call.Value); {
	case s.skill != "":
		return part.Skills.Child(shorten(s.skill, longestName))
	case s.file != "":
		return part.Of(part.ToolResults, call.Tool, shorten(path.Clean(s.file), 4*longestName))
	default:
		return part.Of(part.ToolResults, call.Tool, shorten(programOf(s.command), longestName))
	}
}

// Summary writes a call in a line: its tool, and its command, its file or else its arguments.
func (p Place) Summary(tool string, arguments skim.Value) string {
	s := subjectOf(tool, arguments)
	what := s.command + s.file + s.skill
	if what == "" && arguments.Is('"') {
		arguments = skim.Value(arguments.Text())
	}
	if what == "" && arguments.Is('{') {
		// In the order of their names, since an agent may send them back in another.
		var values []string
		for key, value := range arguments.Members() {
			values = append(values, string(key)+"="+cmp.Or(value.Text(), string(value)))
		}
		slices.Sort(values)
		what = strings.Join(values, " ")
	} else if what == "" {
		what = string(arguments)
	}
	if p.Workspace != "" {
		what = strings.ReplaceAll(strings.TrimPrefix(what, "cd "+p.Workspace+" && "), p.Workspace+"/", "")
	}
	return strings.TrimSuffix(tool+": "+shorten(strings.Join(strings.Fields(what), " "), longestName), ": ")
}
