package doc

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"paircheck/internal/base/termtext"
)

// Ink is the parameters of an ANSI colour sequence.
type Ink string

const (
	Plain  Ink = ""
	Bold   Ink = "1"
	Faint  Ink = "2"
	Red    Ink = "1;31"
	Green  Ink = "1;32"
	Yellow Ink = "1;33"
)

// Indent is one step of indentation.
const Indent = "  "

const (
	// Longer lines are hard to read, and on shorter ones nothing fits.
	widestPage, narrowestPage = 100, 20
	columnGap                 = "   "
)

// terminal lays out plain text. All text is made safe to print here, so no section can forget it.
type terminal struct {
	text  strings.Builder
	style Style
}

func newTerminal(style Style) *terminal {
	if style.Width > 0 {
		style.Width = min(max(style.Width, narrowestPage), widestPage)
	}
	return &terminal{style: style}
}

func (p *terminal) Gap() {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
}

func (*terminal) Fold(string) {}

func (p *terminal) paint(color Ink, text string) string {
	if !p.style.Color || color == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(color) + "m" + text + "\x1b[0m"
}

// Paragraph wraps text after lead, and lines up the following lines beneath it. A word is never split,
// so that a name or a hash can be copied.
func (p *terminal) Paragraph(color Ink, lead, text string) {
	hang := strings.Repeat(" ", len(lead))
	var line []string
	used := len(lead)
	flush := func() {
		p.text.WriteString(lead + p.paint(color, strings.Join(line, " ")) + "\n")
		lead, line, used = hang, nil, len(hang)
	}
	for word := range strings.SplitSeq(termtext.Line(text), " ") {
		if p.style.Width > 0 && len(line) > 0 && used+columnsOf(word) > p.style.Width {
			flush()
		}
		line, used = append(line, word), used+columnsOf(word)+1
	}
	flush()
}

// Table writes rows under headings or, if that is too wide, each row as a paragraph.
func (p *terminal) Table(columns []Column, rows [][]string) {
	widths, total := widthsOf(columns, rows), len(Indent)-len(columnGap)
	for _, width := range widths {
		total += width + len(columnGap)
	}
	if p.style.Width > 0 && total > p.style.Width {
		p.stack(columns, rows)
	} else {
		p.align(Indent, columnGap, columns, widths, rows)
	}
}

func widthsOf(columns []Column, rows [][]string) []int {
	widths := make([]int, len(columns))
	for i, c := range columns {
		widths[i] = columnsOf(termtext.Line(c.Heading))
		for _, row := range rows {
			widths[i] = max(widths[i], columnsOf(termtext.Line(row[i])))
		}
	}
	return widths
}

func (p *terminal) align(lead, gap string, columns []Column, widths []int, rows [][]string) {
	writeRow := func(color Ink, fieldAt func(int) string) {
		fields := make([]string, len(columns))
		for i, c := range columns {
			field := termtext.Line(fieldAt(i))
			padding := strings.Repeat(" ", widths[i]-columnsOf(field))
			fields[i] = field + padding
			if c.Right {
				fields[i] = padding + field
			}
		}
		p.text.WriteString(lead + p.paint(color, strings.TrimRight(strings.Join(fields, gap), " ")) + "\n")
	}
	writeRow(Faint, func(i int) string { return columns[i].Heading })
	for _, row := range rows {
		writeRow(Plain, func(i int) string { return row[i] })
	}
}

func (p *terminal) stack(columns []Column, rows [][]string) {
	for _, row := range rows {
		p.Paragraph(Bold, Indent, row[0])
		for i := 1; i < len(row); i++ {
			if row[i] != "" {
				p.Paragraph(Plain, Indent+Indent, columns[i].Heading+": "+row[i])
			}
		}
	}
}

// Fit cuts the middle out of a name that has more than so many characters.
func Fit(name string, most int) string {
	const gap = "..."
	letters := []rune(name)
	if len(letters) <= most {
		return name
	}
	end := (most - len(gap)) / 2
	return string(letters[:most-len(gap)-end]) + gap + string(letters[len(letters)-end:])
}

func columnsOf(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
