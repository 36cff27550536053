package termtext_test

import (
	"testing"

	"paircheck/internal/base/termtext"
)

func TestNothingSteersTheTerminal(t *testing.T) {
	const text = "日本\x1b[2J\r\u009b\u202e\x9b\t\n"
	const safe = `日本\x1b[2J\r\u009b\u202e` + "\ufffd"
	if line, lines := termtext.Line(text), termtext.Lines(text); line != safe+`\t\n` || lines != safe+"\t\n" {
		t.Errorf("got %q and %q", line, lines)
	}
}
