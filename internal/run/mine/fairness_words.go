package mine

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
)

// This file finds the names, values and texts that a change chooses and its tests then rely on.

var (
	keywords = wordsOf(`and as assert async await case catch class const def default elif else except export exports false False for from func function
		if import in is let module new nil None not null of or raise range require return self switch this throw true True try undefined var while with`)
	// common are the members and types of the languages themselves.
	common = wordsOf(`any bool error float float64 int length size str string strings fmt math Math errors JSON Object Array String Number time os re json`)

	// reached matches the ways in which a test reaches into code, unlike a variable of its own.
	reached   = lazy.Regexp(`\.(\w+)|(\w+)[(:]|[(,]\s*(\w+)=|\b([A-Z]\w*)|(?m:^(?:import|from|.*require\().*)|\{[\w, ]+\}`)
	called    = lazy.Regexp(`\w+\(`)
	objectKey = lazy.Regexp(`\{[\w, ]*,[\w, ]*\}|[{,]\s*\w+:|(?m:^\w+: .*,$)`)
	errorName = lazy.Regexp(`\b(?:\w+(?:Error|Exception|Warning)|[eE]rr[A-Z]\w*)\b`)
	number    = lazy.Regexp(`(?:^|[^\w.)\] ]|return|[^\w)\]] )\s*(-\d[\d_.]*)|\b(\d[\d_]*(?:\.\d+)?)\b`)
	chosen    = lazy.Regexp(`(?m)(?:\breturn|^[A-Z_]+ =) (\d|None|null|undefined|[tT]rue|[fF]alse|\[\]|\{\}|""|'')(?:, nil)?;?$`)
	pattern   = lazy.Regexp(`[(,:=]\s*/((?:[^/\\\n]|\\.)+)/`)
	docstring = lazy.Regexp(`(?ms)^\s*r?""".*?"""`)

	// spoken holds the words by which a prompt may give a value.
	spoken = map[string]string{
		"0": "zero", "1": "one", "2": "two twice", "3": "three", "4": "four", "5": "five", "10": "ten", "100": "hundred percent",
		"None": "none nothing null", "null": "null nothing", "undefined": "undefined nothing", "[]": "empty", "{}": "empty", `""`: "empty", "''": "empty",
		",": "comma commas", "-": "dash dashes hyphen hyphens", "_": "underscore underscores", ";": "semicolon semicolons", ":": "colon colons",
		".": "dot dots period", "/": "slash slashes", `"`: "quote quotes", "'": "quote quotes",
	}
)

func (c change) testText() string { return strings.Join(codeLines(c.tests, '+'), "\n") }

// sides returns the lines of code that the change adds, and those that it deletes.
func (c change) sides() (added, deleted string) {
	return strings.Join(codeLines(c.code, '+'), "\n"), strings.Join(codeLines(c.code, '-'), "\n")
}

// ungiven returns those of some names or values that the prompt does not give.
func (c change) ungiven(things []string) []string {
	prompt := strings.ToLower(c.prompt)
	given, numbers := wordsOf(prompt), numbersIn(prompt)
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(things))), func(thing string) bool {
		return strings.HasPrefix(thing, "__") || given[strings.ToLower(thing)] || slices.Contains(numbers, thing) ||
			slices.ContainsFunc(strings.Fields(spoken[thing]), func(word string) bool { return given[word] })
	})
}

// newNames returns the members, keys and errors that are new to the code, even where the word was in use elsewhere.
func (c change) newNames() []string {
	added, deleted := c.sides()
	known, old := wordsOf(c.around), wordsOf(deleted)
	// What the code only calls is not its own choice.
	names := slices.DeleteFunc(identifier().FindAllString(called().ReplaceAllString(added, "("), -1), func(word string) bool { return known[word] || common[word] })
	for word := range wordsOf(strings.Join(slices.Concat(objectKey().FindAllString(added, -1), errorName().FindAllString(added, -1)), " ")) {
		if !old[word] {
			names = append(names, word)
		}
	}
	was, is := declaredIn(strings.Split(c.before, "\n")), declaredIn(strings.Split(c.after, "\n"))
	for _, name := range declaredIn(patchLines(c.code, '+')) {
		if count(is, name) > count(was, name) {
			names = append(names, name)
		}
	}
	used := wordsOf(strings.Join(append(reached().FindAllString(c.testText(), -1), literals(c.testText())...), " "))
	return slices.DeleteFunc(c.ungiven(names), func(name string) bool { return keywords[name] || !used[name] })
}

// newValues returns the numbers that both the change and its tests hold, and the constants that it newly returns.
func (c change) newValues() []string {
	added, deleted := c.sides()
	tested, old := numbersIn(c.testText()), numbersIn(deleted)
	// These three are in most arithmetic.
	values := slices.DeleteFunc(numbersIn(added), func(n string) bool {
		return slices.Contains([]string{"0", "1", "2"}, n) || slices.Contains(old, n) || !slices.Contains(tested, n)
	})
	for _, match := range chosen().FindAllStringSubmatch(added, -1) {
		if !strings.Contains(deleted, match[0]) && strings.Contains(c.testText(), match[1]) {
			values = append(values, match[1])
		}
	}
	return c.ungiven(values)
}

func numbersIn(text string) (numbers []string) {
	for _, match := range number().FindAllStringSubmatch(text, -1) {
		numbers = append(numbers, strings.TrimRight(match[1]+match[2], "."))
	}
	return numbers
}

// newMessages returns the new texts of the code that the tests quote, whole or in part.
func (c change) newMessages() (messages []string) {
	tests, prompt, old := c.testText(), strings.ToLower(c.prompt), literals(c.before)
	expected := literals(tests)
	for _, match := range pattern().FindAllStringSubmatch(tests, -1) {
		expected = append(expected, strings.Trim(match[1], "^$"))
	}
	added, deleted := c.sides()
	written := slices.Concat(literals(docstring().ReplaceAllString(added, "")),
		slices.DeleteFunc(literals(docstring().ReplaceAllString(c.after, "")), func(text string) bool { return !strings.Contains(text, "\n") || slices.Contains(old, text) }))
	for _, text := range written {
		for _, piece := range placeholder().Split(text, -1) {
			piece = strings.TrimSpace(piece)
			if piece == "" || slices.ContainsFunc(literals(deleted), func(was string) bool { return strings.Contains(was, piece) }) {
				continue
			}
			if slices.ContainsFunc(quoted(piece, expected), func(part string) bool {
				return len(c.ungiven([]string{part})) > 0 && (len(part) < 3 || !strings.Contains(prompt, strings.ToLower(part)))
			}) {
				messages = append(messages, fmt.Sprintf("%.40q", piece))
			}
		}
	}
	return messages
}

// quoted returns the parts of a text that some expected texts hold: all of it, all of one of them, or two words in a row.
func quoted(text string, expected []string) (parts []string) {
	words := strings.Fields(text)
	for _, other := range expected {
		if strings.Contains(other, text) {
			parts = append(parts, text)
		} else if len(other) > 2 && strings.Contains(text, other) {
			parts = append(parts, other)
		}
		for i := 1; i < len(words); i++ {
			if pair := words[i-1] + " " + words[i]; strings.Contains(other, pair) {
				parts = append(parts, pair)
			}
		}
	}
	return parts
}
