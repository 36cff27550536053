package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/route"
)

const recipeSchema = "paircheck.recipe.v1"

// Recipe is how to start an arm's agent on one task.
type Recipe struct {
	Schema string `json:"schema"`
	Settings
	Env map[string]string `json:"env,omitempty"`
	// Remove lists paths to take out of the workspace, or out of HOME if they start with HomePrefix.
	Remove []string `json:"remove,omitempty"`
	// Replaced covers the paths of which the workspace holds only what the arm's files have.
	Replaced paths.Patterns `json:"replaced,omitempty"`
	Mounts   Mounts         `json:"mounts,omitzero"`
	Proxy    *Proxy         `json:"proxy,omitzero"`
	// Setup is the arm's command, for readers. An attempt needs only what it left.
	Setup string `json:"setup,omitzero"`
	// AnySetup says that some arm has one. What that takes, such as keeping npx offline, is then done in all.
	AnySetup bool `json:"any_setup,omitzero"`
	// Probes holds what every arm expects, since one arm's change must be absent from the others.
	Probes []Probe      `json:"expect,omitempty"`
	Route  *route.Route `json:"route,omitzero"`
}

// HomePrefix begins a path in HOME.
const HomePrefix = "~/"

// Drops reports whether a task's file is left out of the arm's workspace.
func (r Recipe) Drops(name string) bool {
	return slices.Contains(r.Remove, name) || len(r.Replaced) > 0 && r.Replaced.Covers(name)
}

// RemovedFromHome returns paths that are relative to HOME.
func (r Recipe) RemovedFromHome() (names []string) {
	for _, name := range r.Remove {
		if inside, found := strings.CutPrefix(name, HomePrefix); found {
			names = append(names, inside)
		}
	}
	return names
}

// Mounts says what is where in an arm's tree of mounts.
type Mounts struct {
	// Study is the folder in the tree that stands for the study's own.
	Study string `json:"study"`
	// Named maps each path in the arm's `mounts`, as written, to its path in the tree.
	Named map[string]string `json:"named,omitempty"`
	// Arguments maps each word of a command or of `args` that names something mounted to its path in the tree.
	// Of a word such as --flag=PATH it has the PATH.
	Arguments map[string]string `json:"arguments,omitempty"`
}

// CutFlag takes a word such as --flag=PATH apart. Any other word is all value.
func CutFlag(word string) (flag, value string) {
	if at := strings.IndexByte(word, '='); at > 0 && word[0] == '-' {
		return word[:at+1], word[at+1:]
	}
	return "", word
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
