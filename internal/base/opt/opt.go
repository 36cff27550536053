// Package opt holds a value that may be unknown, so that unknown is never mistaken for zero.
package opt

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value is a T or unknown. The zero Value is unknown, which JSON writes as null.
type Value[T comparable] struct {
	value T
	known bool
}

func Of[T comparable](value T) Value[T] { return Value[T]{value, true} }

func (v Value[T]) Get() (T, bool) { return v.value, v.known }

func (v Value[T]) Known() bool { return v.known }

// Or returns the value, or fallback if it is unknown.
func (v Value[T]) Or(fallback T) T {
	if v.known {
		return v.value
	}
	return fallback
}

func (v Value[T]) Equal(other Value[T]) bool { return v == other }

// Add returns the sum, which is unknown if either part is.
func Add[T ~int | ~int64](a, b Value[T]) Value[T] {
	if !a.known || !b.known {
		return Value[T]{}
	}
	return Of(a.value + b.value)
}

func (v Value[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if !v.known {
		return enc.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(enc, v.value)
}

func (v *Value[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*v = Value[T]{}
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	v.known = true
	return json.UnmarshalDecode(dec, &v.value)
}

// UnlessEmpty returns text, or unknown if it is empty.
func UnlessEmpty[T ~string](text T) Value[T] {
	if text == "" {
		return Value[T]{}
	}
	return Of(text)
}
