// Package model says when two names mean the same model.
package model

import (
	"regexp"
	"strings"

	"paircheck/internal/base/label"
)

// snapshotSuffix is a date, or a three-digit revision. A bare version such as "-6" is part of the name.
var snapshotSuffix = regexp.MustCompile(`[-@](20\d\d-?(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12]\d|3[01])|0\d\d)$`)

// name is a model name in its parts, as in "anthropic/" "claude-haiku-4-5" "20251001".
type name struct{ vendor, family, snapshot string }

func parse(model label.Label) name {
	text := strings.TrimPrefix(string(model), "models/")
	slash := strings.LastIndexByte(text, '/') + 1
	parsed := name{vendor: text[:slash], family: text[slash:]}
	if suffix := snapshotSuffix.FindString(parsed.family); suffix != "" {
		parsed.family = strings.TrimSuffix(parsed.family, suffix)
		parsed.snapshot = strings.ReplaceAll(suffix[1:], "-", "")
	}
	parsed.family = strings.TrimSuffix(strings.TrimSuffix(parsed.family, "-latest"), ":latest")
	return parsed
}

// Matches reports whether served is the model asked for, or a snapshot of it.
// A gateway may add or drop a prefix. Asking for one snapshot accepts only that snapshot.
func Matches(asked, served label.Label) bool {
	if asked == served {
		return true
	}
	a, s := parse(asked), parse(served)
	sameVendor := strings.HasSuffix("/"+a.vendor, "/"+s.vendor) || strings.HasSuffix("/"+s.vendor, "/"+a.vendor)
	return sameVendor && a.family != "" && a.family == s.family && (a.snapshot == "" || a.snapshot == s.snapshot)
}

// Family returns the name without a gateway's prefix, a snapshot or "-latest".
func Family(model label.Label) label.Label { return label.Label(parse(model).family) }

// IsSnapshot reports whether the name ends in a date or a revision.
func IsSnapshot(model label.Label) bool { return parse(model).snapshot != "" }
