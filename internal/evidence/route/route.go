// Package route checks a gateway's statement of how it served a request against what an arm declared.
package route

import (
	"errors"
	"fmt"

	"paircheck/internal/base/lazy"
)

// The kinds of route. Gateways also spell a preset in the long way.
const (
	direct     = "direct"
	preset     = "preset"
	longPreset = "execution_preset"
)

// Stage is one step of a route, and what must serve it.
type Stage struct {
	Stage  string `json:"stage"`
	Model  string `json:"model"`
	Effort string `json:"effort,omitzero"`
}

// Route is an arm's `route`.
type Route struct {
	Kind   string  `json:"kind"`
	ID     string  `json:"id"`
	Stages []Stage `json:"stages,omitzero"`
	// Header names the response header that carries the binding, if the agent does not print it.
	Header string `json:"header,omitzero"`
}

var headerName = lazy.Regexp("^[A-Za-z0-9!#$%&'*+.^_`|~-]*$")

// IsPreset reports whether the gateway answers in several stages of its own.
func (r Route) IsPreset() bool { return plainKind(r.Kind) == preset }

// Validate returns the first thing that is wrong with the route, and what to write instead.
func (r Route) Validate() error {
	switch {
	case r.Kind != direct && !r.IsPreset():
		return fmt.Errorf("the route's kind is %q; write direct or preset", r.Kind)
	case r.ID == "":
		return errors.New("the route has no id; give the gateway's name for it")
	case r.IsPreset() && len(r.Stages) == 0:
		return errors.New("the preset has no stages; list each with its stage and model")
	case !r.IsPreset() && len(r.Stages) > 1:
		return errors.New("a direct route has one stage; remove the others, or write kind: preset")
	case !headerName().MatchString(r.Header):
		return fmt.Errorf("the route's header %q is not a header name; write one such as X-Route-Binding", r.Header)
	}
	seen := map[string]bool{}
	for i, stage := range r.Stages {
		if stage.Stage == "" || stage.Model == "" {
			return fmt.Errorf("stage %d of the route is incomplete; give it both stage and model", i+1)
		}
		if seen[stage.Stage] {
			return fmt.Errorf("the route lists the stage %q twice; keep one", stage.Stage)
		}
		seen[stage.Stage] = true
	}
	return nil
}

func plainKind(kind string) string {
	if kind == longPreset {
		return preset
	}
	return kind
}
