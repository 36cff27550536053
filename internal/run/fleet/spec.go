package fleet

import (
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/run/runner"
)

// DefaultLease is how long a worker may be silent before it is given up.
const DefaultLease = 20 * time.Second

// StudySpec is what a worker needs to know of a study. It holds no key.
type StudySpec struct {
	// Version is paircheck's, and Platform the system and processor.
	Version  string `json:"version"`
	Platform string `json:"platform"`
	Manifest []byte `json:"manifest"`
	// StudyDir is where an arm's mounts appear in the sandbox. A worker needs no such folder.
	StudyDir string `json:"study_dir"`
	// Hidden are the coordinator's tasks and run folder, which a worker may have at the same paths.
	Hidden []string `json:"hidden"`
	// Interpreters maps a command or a path to the hash that it must have.
	Interpreters map[string]digest.Hash `json:"interpreters"`
	// Providers has one entry for each arm, and none in a rehearsal.
	Providers   []Provider `json:"providers"`
	LeaseMillis int64      `json:"lease_ms"`
}

// Provider says where a worker sends which of its own keys.
type Provider struct {
	BaseURL string `json:"base_url"`
	// KeyEnv is empty for a server that needs no key.
	KeyEnv string `json:"key_env"`
}

func (s StudySpec) lease() time.Duration { return time.Duration(s.LeaseMillis) * time.Millisecond }

// Job is an attempt that the coordinator has reserved.
type Job struct {
	Run     label.Label     `json:"run"`
	Attempt event.AttemptID `json:"attempt"`
	Cell    string          `json:"cell"`
	runner.Terms
	// Unchecked, if set, is the receipt of an attempt of which only the check is left. Attempt is then this job's own name.
	Unchecked *event.Receipt `json:"unchecked,omitzero"`
}

func (Job) Kind() string { return "paircheck_attempt" }
