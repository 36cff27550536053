// Package model says when two names mean the same model.
package model

import (
	"slices"
	"strings"

	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
)

// snapshotSuffix is a date, or a three-digit revision. A bare version such as "-6" is part of the name.
var snapshotSuffix = lazy.Regexp(`[-@](20\d\d-?(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12]\d|3[01])|0\d\d)$`)

// name is a model name in its parts, as in "anthropic/" "claude-haiku-4-5" "20251001".
type name struct{ vendor, family, snapshot string }

func parse(model label.Label) name {
	text := strings.TrimPrefix(string(model), "models/")
	slash := strings.LastIndexByte(text, '/') + 1
	parsed := name{vendor: text[:slash], family: text[slash:]}
	if suffix := snapshotSuffix().FindString(parsed.family); suffix != "" {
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

// IsAlias reports whether served is not the name asked for, but stands for it: in another letter case, or among servedAs.
func IsAlias(asked, served label.Label, servedAs []label.Label) bool {
	isServed := func(name label.Label) bool { return Matches(lower(name), lower(served)) }
	return served != "" && !Matches(asked, served) && (isServed(asked) || slices.ContainsFunc(servedAs, isServed))
}

// Plain returns a name in lower case and without a gateway's prefix.
func Plain(name label.Label) label.Label {
	return lower(name[strings.LastIndexByte(string(name), '/')+1:])
}

func lower(name label.Label) label.Label { return label.Label(strings.ToLower(string(name))) }

// Version returns what tells one model that answers to a name from another: its date, or else its own name.
// It is empty if served only repeats the name.
func Version(asked, served label.Label) string {
	parsed := parse(lower(served))
	if parsed.snapshot != "" || parsed.family == parse(lower(asked)).family {
		return parsed.snapshot
	}
	return parsed.family
}
