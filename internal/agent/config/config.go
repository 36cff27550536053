// Package config reads, checks and merges what an arm gives an agent: its `settings`, the
// configuration files in its `home`, and its `args`.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/agent"
)

// Object is a JSON object whose members are in the agent's own terms.
type Object map[string]jsontext.Value

// Layer is one source of an arm's configuration.
type Layer struct {
	// Key is the arm key that it came from, and Name how a message calls it.
	Key, Name string
	Object    Object
}

// File is a configuration file in HOME, and how to turn it into JSON. A nil ToJSON says that it is JSON.
type File struct {
	Path   string
	ToJSON func([]byte) ([]byte, error)
}

// Layers are ordered from the weakest to the strongest.
type Layers []Layer

// Read returns the file, if the arm's `home` has it, and then its `settings`.
func Read(settings agent.Settings, env agent.Env, file File) (Layers, error) {
	var layers Layers
	if text := env.HomeFile(file.Path); text != nil {
		layer := Layer{Key: "home", Name: file.Path + " in `home`"}
		if err := layer.decode(text, file.ToJSON); err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	if len(settings.Config) == 0 {
		return layers, nil
	}
	layer := Layer{Key: "settings", Name: "`settings`"}
	if err := layer.decode(settings.Config, nil); err != nil {
		return nil, err
	}
	return append(layers, layer), nil
}

func (l *Layer) decode(text []byte, toJSON func([]byte) ([]byte, error)) error {
	var err error
	if toJSON != nil {
		text, err = toJSON(text)
	}
	if err == nil {
		err = json.Unmarshal(text, &l.Object)
	}
	if err != nil {
		return l.Refuse("cannot be read: "+err.Error(), "make it one object; JSON may not have comments")
	}
	return nil
}

// Refuse returns the error for something that the layer does.
func (l Layer) Refuse(does, fix string) error {
	return &agent.SettingError{Key: l.Key, Cause: l.Name + " " + does, Fix: fix}
}

// Owned is a dotted path that an arm may not set, and what to do instead. A * stands for any member.
type Owned struct{ Path, Fix string }

// The usual advice for an arm that sets an owned path.
const (
	UseModel    = "use the arm's `model`"
	UseEffort   = "use the arm's `effort`"
	UseProvider = "use the arm's `provider`"
	Remove      = "remove it"
)

// Forbid refuses the first owned path that a layer sets.
func (layers Layers) Forbid(owned ...Owned) error {
	for _, layer := range layers {
		for _, rule := range owned {
			if path, found := layer.Object.find(strings.Split(rule.Path, ".")); found {
				return layer.Refuse(fmt.Sprintf("cannot set %q, which paircheck must control", path), rule.Fix)
			}
		}
	}
	return nil
}

func (o Object) find(pattern []string) (path string, found bool) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if pattern[0] != "*" && pattern[0] != name {
			continue
		}
		if len(pattern) == 1 {
			return name, true
		}
		if rest, found := o.Member(name).find(pattern[1:]); found {
			return name + "." + rest, true
		}
	}
	return "", false
}

// Member returns a member if it is an object, and else nil.
func (o Object) Member(name string) Object {
	var member Object
	if json.Unmarshal(o[name], &member) != nil {
		return nil
	}
	return member
}

// Merged returns the layers as one object.
func (layers Layers) Merged() Object {
	merged := Object{}
	for _, layer := range layers {
		merged.merge(layer.Object)
	}
	return merged
}

// merge joins objects member by member. Any other value replaces what was there.
func (o Object) merge(over Object) {
	for name, value := range over {
		if lower, upper := o.Member(name), over.Member(name); lower != nil && upper != nil {
			lower.merge(upper)
			value = Encode(lower)
		}
		o[name] = value
	}
}

// Set merges a value in at a path.
func Set[T any](o Object, value T, path ...string) {
	nested := Encode(value)
	for _, name := range slices.Backward(path[1:]) {
		nested = Encode(Object{name: nested})
	}
	o.merge(Object{path[0]: nested})
}

// Encode returns the same bytes for the same value. It is for plain data, which always has an encoding.
func Encode[T any](value T) jsontext.Value {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return text
}
