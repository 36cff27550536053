// Package csvtext has what every CSV shares: names that a spreadsheet leaves alone, and a bound on a row's width.
package csvtext

import (
	"strconv"
	"strings"

	"paircheck/internal/base/termtext"
)

// Escape spells a name so that no spreadsheet runs it, no terminal obeys it, and Unescape gives it back.
func Escape(name string) string {
	switch {
	case name != strings.TrimSpace(name) || name != termtext.Line(name):
		return "'" + strconv.Quote(name)
	case strings.IndexAny(name, "=+-@'") == 0:
		return "'" + name
	}
	return name
}

// Unescape leaves a field that Escape cannot have written as it is, such as 'tis.
func Unescape(field string) string {
	name, marked := strings.CutPrefix(field, "'")
	if !marked {
		return field
	}
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		name = unquoted
	}
	if Escape(name) != field {
		return field
	}
	return name
}
