// Package termtext keeps users' and agents' text from steering a terminal.
package termtext

import (
	"strconv"
	"strings"
	"unicode"
)

// Steers reports whether r can move the cursor, start an escape sequence or reorder a line.
func Steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line spells out the characters that would steer a terminal, and replaces invalid UTF-8.
func Line(text string) string { return escape(text, "") }

// Lines is Line for text whose line breaks and tabs are meant.
func Lines(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var safe strings.Builder
	for _, r := range text {
		if Steers(r) && !strings.ContainsRune(kept, r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
