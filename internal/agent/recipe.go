package agent

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/route"
)

const recipeSchema = "paircheck.recipe.v1"

// Recipe is how to start an arm's agent on one task.
type Recipe struct {
	Schema string `json:"schema"`
	Settings
	Env map[string]string `json:"env,omitempty"`
	// Remove lists paths to take out of the workspace.
	Remove []string `json:"remove,omitempty"`
	Mounts Mounts   `json:"mounts,omitzero"`
	// Probes holds what every arm expects, since one arm's change must be absent from the others.
	Probes []Probe      `json:"expect,omitempty"`
	Route  *route.Route `json:"route,omitzero"`
}

// Mounts says what is where in an arm's tree of mounts.
type Mounts struct {
	// Study is the folder in the tree that stands for the study's own.
	Study string `json:"study"`
	// Named maps each path in the arm's `mounts`, as written, to its path in the tree.
	Named map[string]string `json:"named,omitempty"`
	// Arguments maps each word of `command`, `args` and `mcp` that names a mounted file to its path in the tree.
	Arguments map[string]string `json:"arguments,omitempty"`
}

// Probe is something to look for in a request.
type Probe struct {
	Kind ProbeKind `json:"kind"`
	Text string    `json:"text"`
}

// ProbeKind is a key of `expect`.
type ProbeKind string

const (
	RequestContains ProbeKind = "request_contains"
	ToolsOffered    ProbeKind = "tools_offered"
)

// ID names the probe in events without its text.
func (p Probe) ID() label.Label {
	return label.Label(string(p.Kind) + ":" + string(digest.OfText(p.Text)[:8]))
}

func (r Recipe) Encode() ([]byte, error) {
	r.Schema = recipeSchema
	return json.Marshal(r, json.Deterministic(true))
}

func DecodeRecipe(data []byte) (Recipe, error) {
	var r Recipe
	if err := json.Unmarshal(data, &r, json.RejectUnknownMembers(true)); err != nil || r.Schema != recipeSchema {
		return r, fmt.Errorf("an attempt's recipe is not a %s; a newer paircheck may have written it", recipeSchema)
	}
	return r, nil
}
