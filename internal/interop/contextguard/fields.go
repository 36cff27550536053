package contextguard

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Fields is a JSON object's members. A member that is absent reads as null.
type Fields map[string]gjson.Result

// FieldsOf returns the members of value, or nil if it is not an object.
func FieldsOf(value gjson.Result) Fields {
	if !value.IsObject() {
		return nil
	}
	return value.Map()
}

// Set reports whether the member is there and not null.
func (o Fields) Set(name string) bool { return o[name].Type != gjson.Null }

// Only reports whether the object has no members but these.
func (o Fields) Only(names ...string) bool {
	for name := range o {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}
