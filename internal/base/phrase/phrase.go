// Package phrase builds the small pieces of the sentences that people read.
package phrase

import "github.com/dustin/go-humanize"

// Count returns a number and a noun whose plural ends in s: "1 task", "1,200 tasks".
func Count(n int, noun string) string { return Plural(humanize.Comma(int64(n)), noun) }

// Plural is Count for a number that is already text.
func Plural(number, noun string) string { return number + " " + noun + When(number != "1", "s") }

// When returns text if the condition holds, and else nothing.
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
