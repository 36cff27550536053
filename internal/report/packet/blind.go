package packet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	hidden = "[hidden]"
	// A shorter word, such as an arm named "a", occurs everywhere and tells nothing.
	shortestWord = 3
	// From this length on a text is hidden only as it stands, which is fast for any number of them.
	shortestPhrase = 24
)

// blinder hides the same texts in every arm's packets, so that what is hidden does not give the arm away.
type blinder struct {
	phrases *strings.Replacer
	// words is nil if there are none.
	words *regexp.Regexp
}

func newBlinder(texts []string) blinder {
	var phrases, words []string
	texts = slices.SortedFunc(slices.Values(texts), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, text := range slices.Compact(texts) {
		switch {
		case !strings.ContainsFunc(text, unicode.IsLetter) || !utf8.ValidString(text):
		case len(text) >= shortestPhrase:
			phrases = append(phrases, text, hidden)
		case len(text) >= shortestWord:
			words = append(words, regexp.QuoteMeta(text))
		}
	}
	b := blinder{phrases: strings.NewReplacer(phrases...)}
	if words != nil {
		b.words = regexp.MustCompile("(?i)" + strings.Join(words, "|"))
	}
	return b
}

func (b blinder) hide(text string) string {
	text = b.phrases.Replace(text)
	if b.words == nil {
		return text
	}
	var blind strings.Builder
	done := 0
	for _, match := range b.words.FindAllStringIndex(text, -1) {
		if isEdge(text, match[0]) && isEdge(text, match[1]) {
			blind.WriteString(text[done:match[0]] + hidden)
			done = match[1]
		}
	}
	return blind.String() + text[done:]
}

// isEdge reports whether a word may begin or end here. Those in snake_case and camelCase do.
func isEdge(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	cased := func(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }
	return !cased(before) || !cased(after) || unicode.IsLower(before) && unicode.IsUpper(after)
}

// unshared returns the texts that some lists have and others lack.
func unshared(lists [][]string) (texts []string) {
	counts := map[string]int{}
	for _, list := range lists {
		for _, text := range slices.Compact(slices.Sorted(slices.Values(list))) {
			counts[text]++
		}
	}
	for text, count := range counts {
		if count < len(lists) {
			texts = append(texts, text)
		}
	}
	return texts
}

func trimmedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// commonPrompt returns one prompt for all arms, and the lines that only some of them were given.
// It is the lines they share; or the control's whole prompt, if those are too few to state the task.
func commonPrompt(prompts []string) (prompt string, own []string) {
	var lines [][]string
	shortest := len(prompts[0])
	for _, text := range prompts {
		lines, shortest = append(lines, trimmedLines(text)), min(shortest, len(strings.TrimSpace(text)))
	}
	own = slices.DeleteFunc(unshared(lines), func(line string) bool { return line == "" })
	for line := range strings.Lines(prompts[0]) {
		if !slices.Contains(own, strings.TrimSpace(line)) {
			prompt += line
		}
	}
	if 2*len(strings.TrimSpace(prompt)) < shortest {
		prompt = prompts[0]
	}
	return strings.TrimSpace(prompt), own
}
