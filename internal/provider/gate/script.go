package gate

import (
	"slices"
	"strings"

	"paircheck/internal/base/yamlfile"
)

// Script is the replay probe's conversation.
type Script struct {
	// Document opens the first user message.
	Document string
	Turns    []Turn
}

// Turn is a question, and the strings that its reply must contain.
type Turn struct {
	Ask    string
	Expect []string
}

// ReadScript reads a script in YAML or JSON.
func ReadScript(path string) (*Script, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	var script Script
	file.Root.Map(yamlfile.Keys{
		"document": func(n yamlfile.Node) { script.Document = n.Text() },
		"turns": func(n yamlfile.Node) {
			for _, item := range n.List() {
				script.Turns = append(script.Turns, readTurn(item))
			}
		},
	})
	if blank(script.Document) {
		file.Root.Fail("the script has no document", "add `document:` with the text that the questions are about")
	}
	if !slices.ContainsFunc(script.Turns, func(t Turn) bool { return len(t.Expect) > 0 }) {
		file.Root.Fail("the script expects nothing, so a wrong answer would pass", "add `turns:`, each with `ask` and `expect`")
	}
	return &script, file.Problems.Err()
}

func readTurn(n yamlfile.Node) (turn Turn) {
	n.Map(yamlfile.Keys{
		"ask":    func(n yamlfile.Node) { turn.Ask = n.Text() },
		"expect": func(n yamlfile.Node) { turn.Expect = n.Texts() },
	})
	if blank(turn.Ask) {
		n.Fail("the turn asks nothing", "add `ask:` with a question")
	}
	if slices.ContainsFunc(turn.Expect, blank) {
		n.Fail("the turn expects an empty string, which every reply contains", "give `expect` words of the right answer")
	}
	return turn
}

func blank(text string) bool { return strings.Trim(text, " \t\r\n*`") == "" }
