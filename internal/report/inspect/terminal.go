package inspect

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/report"
)

func (s *Source) WriteText(w io.Writer, cells []Cell) error {
	page := doc.NewLines(0)
	explain := func(reasons []cell.Reason) {
		for _, reason := range reasons {
			page.Printf("  - %s", report.Explain(reason, false))
		}
	}
	if s.Run.Manifest.Rehearsal {
		page.Printf("REHEARSAL: a script stood in for the model, and nothing was really spent.")
	}
	for _, c := range cells {
		page.Gap()
		page.Printf("== %s, %s, repetition %d (of 0 to %d)", c.Task, c.Arm, c.Repetition, s.Run.Manifest.Repetitions-1)
		page.Printf("%s. %s", Standing(c.Cell), c.Spending())
		explain(c.Reasons)
		for _, attempt := range c.History {
			page.Gap()
			page.Printf("Attempt %d of %d. %s", attempt.Number, len(c.History), attempt.Summary)
			explain(attempt.Reasons)
			page.Gap()
			writeRequests(page, attempt.Requests)
			for _, text := range attempt.Texts {
				page.Gap()
				page.Printf("%s", text.Part.Title())
				page.Quote(text.Excerpt)
				if remark := s.Remark(c.Cell, attempt.Number, text); remark != "" {
					page.Printf("  %s", remark)
				}
			}
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// WriteBrief writes how a loaded cell ended, and what its checker printed.
func WriteBrief(page doc.Document, c Cell) {
	page.Paragraph(doc.Plain, doc.Indent, fmt.Sprintf("%s, %s, repetition %d. %s. %s", c.Task, c.Arm, c.Repetition, Standing(c.Cell), c.Spending()))
	if text, err := c.Text(0, Checker); err == nil {
		page.Paragraph(doc.Plain, doc.Indent, c.History[len(c.History)-1].Summary)
		page.Gap()
		page.Paragraph(doc.Plain, doc.Indent, Checker.Title())
		for line := range strings.Lines(text.Excerpt) {
			page.Paragraph(doc.Plain, doc.Indent+"| ", strings.TrimSuffix(line, "\n"))
		}
	}
}

func writeRequests(page doc.Lines, requests []Request) {
	if len(requests) == 0 {
		page.Printf("The meter saw no request.")
		return
	}
	columns := doc.Columns(requestHeadings()...)
	for i := range len(columns) - 1 {
		columns[i].Right = true
	}
	var rows [][]string
	for _, request := range requests {
		rows = append(rows, request.row())
	}
	page.Grid(doc.Indent, columns, rows)
	rows = nil
	for _, request := range requests {
		for _, call := range request.Calls {
			rows = append(rows, []string{report.Whole(request.Number), call.Output(), call.Summary})
		}
	}
	if len(rows) > 0 {
		page.Gap()
		page.Grid(doc.Indent, []doc.Column{doc.Right("#"), doc.Right("Output"), doc.Left("Call")}, rows)
	}
}

// WriteJSON writes loaded cells for a program. It is read in terminals too, so whatever steers one is escaped.
func WriteJSON(w io.Writer, cells []Cell) error {
	return doc.WriteJSON(w, struct {
		Schema string `json:"schema"`
		Cells  []Cell `json:"cells"`
	}{"paircheck.show.v1", cells})
}

// CopyPrintable is Copy with control characters spelled out.
func (s *Source) CopyPrintable(w io.Writer, text Text) error {
	printable := transform.NewWriter(w, escaper{})
	return errors.Join(s.Copy(printable, text), printable.Close())
}

// escaper is termtext.Lines for a stream, whose writes may end inside a character.
type escaper struct{ transform.NopResetter }

func (escaper) Transform(to, from []byte, atEnd bool) (written, read int, _ error) {
	for read < len(from) {
		if !atEnd && !utf8.FullRune(from[read:]) {
			return written, read, transform.ErrShortSrc
		}
		_, size := utf8.DecodeRune(from[read:])
		escaped := termtext.Lines(string(from[read : read+size]))
		if len(escaped) > len(to)-written {
			return written, read, transform.ErrShortDst
		}
		written, read = written+copy(to[written:], escaped), read+size
	}
	return written, read, nil
}
