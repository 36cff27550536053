// Package label keeps free text out of events.
package label

import (
	"regexp"

	"paircheck/internal/base/digest"
)

// Label is a short identifier that came from outside, such as a model name or an error code.
type Label string

var plain = regexp.MustCompile(`^[A-Za-z0-9._:/@+\[\]-]*$`)

// Of returns text if it looks like an identifier, and else a digest, so equal texts still compare equal.
func Of(text string) Label {
	if len(text) <= 128 && plain.MatchString(text) {
		return Label(text)
	}
	return Label("sha256:" + digest.OfText(text).Short())
}
