package contextguard

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// unpaired says why the measurement variants are not a baseline and a treatment that differ in the registered hooks alone.
func unpaired(variants []Variant) string {
	measured := map[string]*Measurement{}
	for _, variant := range variants {
		if variant.Measurement != nil {
			measured[variant.Name] = variant.Measurement
		}
	}
	b, t := measured["baseline"], measured["treatment"]
	switch {
	case len(measured) == 0:
		return ""
	case b == nil || t == nil:
		return "measurement fixture must contain exactly one baseline and treatment pair"
	case !onlyAddsHooks(b.Settings, t.Settings, t.Bindings):
		return "measurement baseline and treatment settings differ outside registered hooks"
	}
	identity := t.Identity
	identity.Arm = b.Identity.Arm
	if identity != b.Identity || b.ArtifactRoot != t.ArtifactRoot || !slices.Equal(b.SettingSources, t.SettingSources) ||
		!slices.Equal(b.EnvAllow, t.EnvAllow) || !maps.Equal(b.EnvOverrides, t.EnvOverrides) || !slices.Equal(b.Capabilities, t.Capabilities) {
		return "measurement baseline/treatment configuration differs beyond arm/hooks"
	}
	return ""
}

type settings struct {
	Hooks map[string]jsontext.Value `json:"hooks"`
	Rest  map[string]jsontext.Value `json:",embed"` //nolint:staticcheck // the linter does not know this JSON option yet
}

// onlyAddsHooks holds if the treatment's hooks of the bound events are exactly the bindings, and the rest is the baseline.
func onlyAddsHooks(baseline, treatment jsontext.Value, bindings []Binding) bool {
	var b, t settings
	if json.Unmarshal(baseline, &b) != nil || json.Unmarshal(treatment, &t) != nil {
		return false
	}
	var found []Binding
	for event, raw := range t.Hooks {
		if !slices.ContainsFunc(bindings, func(binding Binding) bool { return binding.Event == event }) {
			continue
		}
		var groups []struct {
			Hooks []struct{ Type, Command string }
		}
		if json.Unmarshal(raw, &groups, json.MatchCaseInsensitiveNames(true)) != nil {
			return false
		}
		for _, group := range groups {
			for _, hook := range group.Hooks {
				binding := Binding{event, hook.Command}
				if hook.Type != "command" || !slices.Contains(bindings, binding) || slices.Contains(found, binding) {
					return false
				}
				found = append(found, binding)
			}
		}
		delete(t.Hooks, event)
	}
	return len(found) == len(bindings) && maps.EqualFunc(b.Hooks, t.Hooks, sameJSON) && maps.EqualFunc(b.Rest, t.Rest, sameJSON)
}

func sameJSON(a, b jsontext.Value) bool {
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize() == nil && b.Canonicalize() == nil && bytes.Equal(a, b)
}
