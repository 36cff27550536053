// Package doc lays out what commands print: text for a terminal, Markdown and JSON. It makes all text safe to print.
package doc

import (
	"fmt"
	"strings"

	"paircheck/internal/base/termtext"
)

// Format names a view.
type Format string

const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "md"
	CSV      Format = "csv"
)

// Style is what the terminal can show. Only the text format uses it.
type Style struct {
	Color bool
	// Width is in columns. With 0 nothing is wrapped, which suits a pipe.
	Width int
}

// Document is a page of text or of Markdown.
type Document struct {
	layout
	text *strings.Builder
}

// layout is what text and Markdown do differently.
type layout interface {
	// Gap starts a new section.
	Gap()
	// Paragraph writes text after lead, which is an indent, a bullet or a label.
	Paragraph(color Ink, lead, text string)
	// Table writes rows under headings.
	Table(columns []Column, rows [][]string)
	// Fold starts a part that a reader of Markdown has to open. The caller ends it with FoldEnd.
	Fold(summary string)
}

// Column is a table's column. Its heading may be empty.
type Column struct {
	Heading string
	Right   bool
}

func Left(heading string) Column { return Column{Heading: heading} }

// Columns returns a column for words under each heading.
func Columns(headings ...string) (columns []Column) {
	for _, heading := range headings {
		columns = append(columns, Left(heading))
	}
	return columns
}

func Right(heading string) Column { return Column{Heading: heading, Right: true} }

// NewDocument starts a document in Markdown or, for any other format, in text.
func NewDocument(format Format, style Style) Document {
	if format == Markdown {
		m := &markdown{}
		return Document{m, &m.text}
	}
	screen := newTerminal(style)
	return Document{screen, &screen.text}
}

// Lines is a document of plain lines, for a terminal only.
type Lines struct{ *terminal }

// NewLines starts one. Paragraphs wrap at width, or never if that is 0.
func NewLines(width int) Lines { return Lines{newTerminal(Style{Width: width})} }

// Printf writes one line.
func (l Lines) Printf(format string, values ...any) {
	l.Paragraph(Plain, "", fmt.Sprintf(format, values...))
}

// Block writes text whose line breaks are meant, with lead before each line.
func (l Lines) Block(lead, text string) {
	for line := range strings.Lines(termtext.Lines(text)) {
		l.text.WriteString(lead + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// Quote writes another program's text, behind a bar that keeps it from passing for paircheck's own.
func (l Lines) Quote(text string) { l.Block(Indent+"| ", text) }

// Grid writes rows under headings, close together, and never as paragraphs.
func (l Lines) Grid(lead string, columns []Column, rows [][]string) {
	l.align(lead, "  ", columns, widthsOf(columns, rows), rows)
}

func (l Lines) String() string { return l.text.String() }

// Banner is a warning that every view puts above the verdicts.
type Banner struct{ Label, Text string }

func (d Document) Banner(banner Banner) {
	d.Paragraph(Yellow, "", strings.ToUpper(banner.Label)+": "+strings.ToLower(banner.Text[:1])+banner.Text[1:])
}

func (d Document) Section(title string) {
	d.Gap()
	d.Paragraph(Bold, "", title)
}

func (d Document) Item(text string) { d.Paragraph(Plain, Indent+"- ", text) }

func (d Document) String() string { return strings.TrimLeft(d.text.String(), "\n") }
