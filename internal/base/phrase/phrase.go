// Package phrase builds the small pieces of the sentences that people read.
package phrase

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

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

// Join is strings.Join for labels and codes.
func Join[T ~string](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, separator)
}

// JoinCounts lists each name and its count in format, sorted by name.
func JoinCounts[T ~string](counts map[T]int, format, separator string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf(format, name, counts[name]))
	}
	return strings.Join(parts, separator)
}

// Share writes a share, with a decimal only where it is small.
func Share(share float64) string {
	switch {
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Few lists the first names, and counts the rest.
func Few(names []string, shown int) string {
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Capital begins a sentence with a clause that starts with a plain letter.
func Capital(clause string) string {
	first := min(1, len(clause))
	return strings.ToUpper(clause[:first]) + clause[first:]
}
