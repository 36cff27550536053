// Package phrase builds the small pieces of the sentences that people read.
package phrase

import "github.com/dustin/go-humanize/english"

// Count returns a number and its noun: "1 task", "1,200 replies".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// Plural is Count for a number that is already text, and a noun whose plural ends in s.
func Plural(number, noun string) string { return number + " " + noun + When(number != "1", "s") }

// When returns text if the condition holds, and else nothing.
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
