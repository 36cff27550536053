package doc_test

import (
	"strings"
	"testing"

	"paircheck/internal/base/doc"
)

func TestOneDocumentInEachLayout(t *testing.T) {
	for name, c := range map[string]struct {
		format doc.Format
		width  int
		want   string
	}{
		"a pipe":   {doc.Text, 0, "  - one two three four five\n  Arm    Tokens used\n  日本             7\n  *x|          1,200\n"},
		"narrow":   {doc.Text, 20, "  - one two three\n    four five\n  Arm    Tokens used\n  日本             7\n  *x|          1,200\n"},
		"Markdown": {doc.Markdown, 0, "- one two three four five\n\n| Arm | Tokens used |\n| --- | ---: |\n| 日本 | 7 |\n| \\*x\\| | 1,200 |\n"},
	} {
		page := doc.NewDocument(c.format, doc.Style{Width: c.width})
		page.Item("one two three four five")
		page.Table([]doc.Column{doc.Left("Arm"), doc.Right("Tokens used")}, [][]string{{"日本", "7"}, {"*x|", "1,200"}})
		if got := page.String(); got != c.want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestNoTextSteersATerminal(t *testing.T) {
	const hostile = "a\x1b[2J\r\u009b\u202eb"
	var written strings.Builder
	if err := doc.WriteJSON(&written, hostile); err != nil {
		t.Fatal(err)
	}
	page := doc.NewLines(0)
	page.Printf("%s", hostile)
	page.Block("", hostile)
	page.Quote(hostile)
	page.Grid("", doc.Columns("Name"), [][]string{{hostile}})
	if all := written.String() + page.String(); strings.ContainsAny(all, "\x1b\r\u009b\u202e") || strings.Count(all, "[2J") != 5 {
		t.Errorf("%q", all)
	}
}
