package doc

import (
	"strings"

	"paircheck/internal/base/phrase"
	"paircheck/internal/base/termtext"
)

// markdown lays out GitHub's Markdown. All text is escaped here, so no section can forget it.
type markdown struct {
	text   strings.Builder
	inList bool
}

func (m *markdown) Gap() { m.inList = false }

func (m *markdown) Paragraph(color Ink, lead, text string) {
	text = escapeMarkdown(text)
	if color != Plain && color != Faint {
		text = "**" + text + "**"
	}
	lead = strings.TrimSpace(lead)
	if lead == "" || !m.inList {
		m.text.WriteByte('\n')
	}
	m.inList = lead != ""
	if lead == "-" {
		text = "- " + text
	} else if m.inList {
		text = "- " + lead + ": " + text
	}
	m.text.WriteString(text + "\n")
}

func (m *markdown) Table(columns []Column, rows [][]string) {
	headings, rules := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		headings[i], rules[i] = escapeMarkdown(c.Heading), "---"+phrase.When(c.Right, ":")
	}
	m.text.WriteString("\n| " + strings.Join(headings, " | ") + " |\n| " + strings.Join(rules, " | ") + " |\n")
	for _, row := range rows {
		for _, field := range row {
			m.text.WriteString("| " + escapeMarkdown(field) + " ")
		}
		m.text.WriteString("|\n")
	}
	m.inList = false
}

// GitHub makes mentions, issue links and web links even of escaped text, so a word joiner breaks those up.
var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", `*`, `\*`, `_`, `\_`, `~`, `\~`, `[`, `\[`, `]`, `\]`, `|`, `\|`, `$`, `\$`, `&`, `&amp;`, `<`, `&lt;`, `>`, `&gt;`,
	`@`, "@&#8288;", `#`, "\\#&#8288;", `://`, ":&#8288;//", `www.`, "www&#8288;.",
)

func escapeMarkdown(text string) string {
	text = markdownEscaper.Replace(strings.TrimSpace(termtext.Line(text)))
	// A name at the start of a line could begin a list.
	word, rest, spaced := strings.Cut(text, " ")
	if spaced && strings.ContainsAny(word[len(word)-1:], "-+.)") && strings.Trim(word[:len(word)-1], "0123456789") == "" {
		return word[:len(word)-1] + `\` + word[len(word)-1:] + " " + rest
	}
	return text
}

const FoldEnd = "\n</details>\n"

func (m *markdown) Fold(summary string) {
	m.text.WriteString("\n<details><summary>" + summary + "</summary>\n")
}
