// Package label keeps free text out of events.
package label

import (
	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
)

// Label is a short identifier that came from outside, such as a model name or an error code.
type Label string

var plain = lazy.Regexp(`^[A-Za-z0-9._:/@+\[\]-]*$`)

var printable = lazy.Regexp(`^[\pL\pN\pP\pS ]*$`)

// Name is Of for a name that a study's author wrote to be shown, such as Skill(review).
func Name(text string) Label {
	if len(text) <= 128 && printable().MatchString(text) {
		return Label(text)
	}
	return Of(text)
}

// Of returns text if it looks like an identifier, and else a digest, so equal texts still compare equal.
func Of(text string) Label {
	if len(text) <= 128 && plain().MatchString(text) {
		return Label(text)
	}
	return Label("sha256:" + digest.OfText(text).Short())
}
