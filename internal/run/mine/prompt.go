package mine

import (
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
)

var (
	// Lines that credit people or serve tools, wherever in a message they stand: a squashed one has them throughout.
	trailer = lazy.Regexp(`(?i)^[\s*-]*(?:` +
		`(?:[a-z-]*(?:ed|off)-(?:by|on|with)|thanks-to|(?:change|message|git-svn|ghstack-source|fbshipit-source)-id|pr-url|reviewers?|subscribers|differential revision|bug-url)\s*:.*` +
		`|(?:cc|author)\s*:(?:.*@.*|(?-i:(?:\s+\p{Lu}\S*){1,4}))` +
		`|(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see(?: also)?|link|issue|bug):?(?:[\s,]+(?:[\w./-]*#\d+|https?://\S+|gh-\d+))+\.?` +
		`|\(cherry picked from commit \w+\)|this reverts commit \w+\.?` +
		`|merge (?:pull request #\d+|(?:remote-tracking )?branch(?:es)? '|tag '|commit ').*|see merge request .*` +
		`|\W*generated (?:with|by) \[.*|-{3,}` +
		`)\s*$`)
	// Such a line is a ticket only below the subject, where "Fix UTF-8" is not.
	ticket     = lazy.Regexp(`^\s*(?i:fixe[sd]|close[sd]|resolve[sd]|refs|(?:fix|ref|see|issue|bug):):?(?:[\s,]+[A-Z]+-\d+)+\.?\s*$`)
	pullNumber = lazy.Regexp(`(?m)\s*\([#!]\d+\)$|\s*\[(?:skip ci|ci skip)\]`)
	// A link to the project's tracker names people, and leads to the fix.
	trackerLink = lazy.Regexp(`https?://\S+/(?:pull|pulls|commit|issues|merge_requests)/\w+\S*`)
	address     = lazy.Regexp(`<?[\pL\d._%+-]+@[\pL\d-]+(?:\.[\pL\d-]+)*\.\pL{2,}>?(?:\(|:\S)?`)
	// Elsewhere, a word after @ is as likely a decorator or a package.
	mention    = lazy.Regexp(`(?i)\b(thanks(?: to)?|thank you|by|cc|from|h/t)([ ,:]+)@[\w-]+(?:(?:, | and | )@[\w-]+)*([^\w/-]|$)`)
	homeFolder = lazy.Regexp(`(^|[\s"'(=` + "`" + `])/(?:home|Users)/[^/\s]+`)
	blankLines = lazy.Regexp(`\n{3,}`)
	credit     = lazy.Regexp(`(?im)^[\s*-]*[a-z-]*(?:ed|off)-by:\s*([^<\n]+?)\s*(?:<|$)`)
)

// Prompt returns a commit message without trailers and personal details. People are the names to take out,
// besides those that its trailers credit.
func Prompt(message string, people []string) string {
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\r\n", "\n"), "\uFFFD")
	people = slices.Clone(people)
	for _, match := range credit().FindAllStringSubmatch(message, -1) {
		people = append(people, match[1])
	}
	lines := strings.Split(message, "\n")
	lines = append(lines[:1], slices.DeleteFunc(lines[1:], ticket().MatchString)...)
	text := strings.Join(slices.DeleteFunc(lines, trailer().MatchString), "\n")
	text = pullNumber().ReplaceAllString(text, "")
	text = trackerLink().ReplaceAllString(text, "[link]")
	text = address().ReplaceAllStringFunc(text, func(match string) string {
		if strings.ContainsAny(match, "(:") { // a call, or a remote
			return match
		}
		return "[address]"
	})
	text = mention().ReplaceAllString(text, "${1}${2}someone${3}")
	text = homeFolder().ReplaceAllString(text, "${1}~")
	for _, name := range people {
		// A name of one word, such as "root" or "Mark", may as well be a word of the task.
		if strings.Contains(strings.TrimSpace(name), " ") {
			text = strings.ReplaceAll(text, name, "someone")
		}
	}
	return strings.TrimSpace(blankLines().ReplaceAllString(text, "\n\n"))
}

const minPromptWords = 8

var promptWord = lazy.Regexp(`[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\pL\d][\pL\d_'.-]*`)

// isThin reports whether a prompt is too short to say what is wanted.
func isThin(prompt string) bool {
	return len(promptWord().FindAllString(prompt, minPromptWords)) < minPromptWords
}

var slugWord = lazy.Regexp(`[a-z0-9]+`)

// taskName returns a name that starts with a hash's first digits, and goes on with the first words of a text.
func taskName(hash, text string) string {
	const longest = 44
	subject, _, _ := strings.Cut(text, "\n")
	name := hash[:10]
	for _, word := range slugWord().FindAllString(strings.ToLower(subject), -1) {
		if len(name)+1+len(word) > longest {
			break
		}
		name += "-" + word
	}
	return name
}
