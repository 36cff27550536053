package inspect

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/termtext"
	"paircheck/internal/report"
)

// WriteText writes loaded cells for a terminal.
func (s *Source) WriteText(w io.Writer, cells []Cell) error {
	var page strings.Builder
	line := func(format string, values ...any) {
		page.WriteString(termtext.Line(fmt.Sprintf(format, values...)) + "\n")
	}
	if s.Run.Manifest.Rehearsal {
		line("REHEARSAL: a script stood in for the model, and nothing was really spent.")
		line("")
	}
	for i, c := range cells {
		if i > 0 {
			line("")
		}
		line("== %s, %s, repetition %d (of 0 to %d)", c.Task, c.Arm, c.Repetition, s.Run.Manifest.Repetitions-1)
		line("%s. %s", Standing(c.Cell), c.Spending())
		for _, reason := range c.Reasons {
			line("  - %s", report.Explain(reason, false))
		}
		for _, attempt := range c.History {
			line("")
			line("Attempt %d of %d. %s", attempt.Number, len(c.History), attempt.Summary)
			for _, reason := range attempt.Reasons {
				line("  - %s", report.Explain(reason, false))
			}
			line("")
			page.WriteString(requestTable(attempt.Requests))
			for _, text := range attempt.Texts {
				line("")
				line("%s", text.Part.Title())
				// The bar keeps an agent's text from passing for paircheck's own.
				for quoted := range strings.Lines(termtext.Lines(text.Excerpt)) {
					page.WriteString("  | " + strings.TrimSuffix(quoted, "\n") + "\n")
				}
				if remark := s.Remark(c.Cell, attempt.Number, text); remark != "" {
					line("  %s", remark)
				}
			}
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

func requestTable(requests []Request) string {
	if len(requests) == 0 {
		return "The meter saw no request.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	write := func(row []string) {
		for i := range row {
			row[i] = termtext.Line(row[i])
		}
		last := len(row) - 1
		fmt.Fprintf(table, "%s\t  %s\n", strings.Join(row[:last], "\t"), row[last])
	}
	write(RequestHeadings())
	for _, request := range requests {
		write(request.Row())
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return text.String()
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
	printable := transform.NewWriter(w, speller{})
	return errors.Join(s.Copy(printable, text), printable.Close())
}

// speller is termtext.Lines for a stream, whose writes may end inside a character.
type speller struct{ transform.NopResetter }

func (speller) Transform(to, from []byte, atEnd bool) (written, read int, _ error) {
	for read < len(from) {
		if !atEnd && !utf8.FullRune(from[read:]) {
			return written, read, transform.ErrShortSrc
		}
		_, size := utf8.DecodeRune(from[read:])
		spelled := termtext.Lines(string(from[read : read+size]))
		if len(spelled) > len(to)-written {
			return written, read, transform.ErrShortDst
		}
		written, read = written+copy(to[written:], spelled), read+size
	}
	return written, read, nil
}
