package manifest

import (
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/model"
)

// Arm is what an arm brings to every task. Files, Home and Mounts are trees.
type Arm struct {
	Name    string  `json:"name"`
	Agent   string  `json:"agent"`
	Program Program `json:"program,omitzero"`
	// Interpreter hashes the host's program that runs the agent, if the agent is a script.
	Interpreter digest.Hash `json:"interpreter,omitzero"`
	Provider    Provider    `json:"provider"`
	// Login hashes a subscriber's token.
	Login       digest.Hash `json:"login,omitzero"`
	MeterOff    bool        `json:"meter_off,omitzero"`
	OpenNetwork bool        `json:"open_network,omitzero"`
	Outside     Outside     `json:"outside_spend,omitzero"`
	Files       digest.Hash `json:"files,omitzero"`
	Home        digest.Hash `json:"home,omitzero"`
	Mounts      digest.Hash `json:"mounts,omitzero"`
	Install     Install     `json:"install,omitzero"`
	Setup       *Setup      `json:"setup,omitzero"`
	Ref         Ref         `json:"ref,omitzero"`
	Proxy       bool        `json:"proxy,omitzero"`
	// SideEffects is the arm's word that it works in ways that no request need show.
	SideEffects bool `json:"side_effects,omitzero"`
	// Defaults holds the final values of the variables that paircheck sets unless the arm does, such as deferred tool loading.
	Defaults map[string]label.Label `json:"defaults,omitempty"`
	// AlsoModels, unless nil, lists the only helper models allowed.
	AlsoModels []label.Label `json:"also_models,omitzero"`
	// ServedAs lists the other names under which the arm's provider answers.
	ServedAs []label.Label `json:"served_as,omitempty"`
	Route    *Route        `json:"route,omitzero"`
	Expect   Expect        `json:"expect,omitzero"`
	Canary   *Canary       `json:"canary,omitzero"`
	// Differences is every way in which the arm is not the control.
	Differences []Difference `json:"differences,omitempty"`
	Delivery    *Delivery    `json:"delivery,omitzero"`
}

// Ref is where in git an arm's files come from.
type Ref struct {
	// Name hashes the ref as the study writes it, to tell another choice from a branch that has moved.
	Name   digest.Hash `json:"name"`
	Commit label.Label `json:"commit"`
}

// Program is a snapshot of an agent's installation.
type Program struct {
	// Bin hashes the arm's `bin` key, to tell another choice of program from an update of the same one.
	Bin  digest.Hash `json:"bin"`
	Tree digest.Hash `json:"tree"`
	// Path is the executable in the tree.
	Path    string      `json:"path"`
	Version label.Label `json:"version,omitzero"`
}

// Provider is where an arm's requests go.
type Provider struct {
	API model.API `json:"api"`
	// Name is the vendor's host, or CustomEndpoint: a private address stays out of the evidence.
	Name string      `json:"name"`
	URL  digest.Hash `json:"url"`
}

// CustomEndpoint is the name of every provider but a vendor.
const CustomEndpoint = "a custom endpoint"

// HasOwnEndpoint reports whether the arm's requests go to a server that is neither a vendor's nor the control's.
func (a Arm) HasOwnEndpoint(control Arm) bool {
	return a.Provider.Name == CustomEndpoint && a.Provider.URL != control.Provider.URL
}

// Install is a pinned tool under test. Its tree is its inventory.
type Install struct {
	SHA256 digest.Hash `json:"sha256"`
	Commit label.Label `json:"commit"`
	Tree   digest.Hash `json:"tree"`
}

// InstallBin is the folder in an install's tree that goes on the agent's PATH.
const InstallBin = "bin"

// Route is what a cell is judged by, of the route that an arm declares.
type Route struct {
	Preset bool `json:"preset,omitzero"`
	// InHeader says that the binding comes with each reply, and not in the agent's output.
	InHeader bool `json:"in_header,omitzero"`
	// Models has each stage's.
	Models []label.Label `json:"models,omitempty"`
}

// Expect is the proof that a change arrived.
type Expect struct {
	// Present and Absent are the probes that the first main request must and must not hold.
	Present []label.Label `json:"present,omitempty"`
	Absent  []label.Label `json:"absent,omitempty"`
	// Hooks and Tools should be used in some cell.
	Hooks []label.Label `json:"hooks,omitempty"`
	Tools []label.Label `json:"tools_used,omitempty"`
}

// Canary is a small attempt in the first task's workspace that proves an arm before its schedule. It is never analysed.
type Canary struct {
	ID   string `json:"id"`
	Spec Spec   `json:"spec"`
	// Expect is the part of the arm's that the canary's prompt can meet.
	Expect Expect `json:"expect,omitzero"`
}

// Difference is a key in which two arms differ.
type Difference struct {
	Key string `json:"key"`
	// Detail gives both values or the files' names, never a text.
	Detail string `json:"detail,omitzero"`
}

func (d Difference) String() string {
	if d.Detail == "" {
		return d.Key
	}
	return d.Key + " (" + d.Detail + ")"
}

// IsSetup reports whether the difference is in what an arm gives its agent to work with.
func (d Difference) IsSetup() bool {
	switch d.Key {
	case "files", "home", "remove", "settings", "mcp", "install", "setup", "plugins", "skills", "proxy":
		return true
	}
	return false
}
