package container

import (
	"time"

	"github.com/go-json-experiment/json"
)

// Settings is what a task asks of its containers. It may hold free text, so a manifest names it by hash.
type Settings struct {
	// Image is the image's name, or empty for one that is built.
	Image        string `json:"image,omitzero"`
	BuildSeconds int64  `json:"build_seconds,omitzero"`
	// InImage says that the task's files are the image's own, in Workdir or else in the image's working folder.
	InImage bool              `json:"in_image,omitzero"`
	Workdir string            `json:"workdir,omitzero"`
	Env     map[string]string `json:"env,omitempty"`
	Agent   Phase             `json:"agent,omitzero"`
	Check   Phase             `json:"check,omitzero"`
	// PlainFaults says that the checker exits 125 only where it has no outcome to give, whatever the agent did.
	PlainFaults bool `json:"plain_faults,omitzero"`
}

// Phase is what holds for the agent's container alone, or the checker's.
type Phase struct {
	// User replaces the image's.
	User string `json:"user,omitzero"`
	// Online allows the internet. An agent gets it only if its arm asks for it too.
	Online bool `json:"online,omitzero"`
	// Fresh is folders that start empty, and belong to the user.
	Fresh []string `json:"fresh,omitempty"`
}

// BuildTimeout bounds building or pulling the image.
func (s Settings) BuildTimeout() time.Duration {
	if s.BuildSeconds == 0 {
		return 30 * time.Minute
	}
	return time.Duration(s.BuildSeconds) * time.Second
}

// Encode returns the stored form, which the manifest's schema versions.
func (s Settings) Encode() ([]byte, error) { return json.Marshal(s, json.Deterministic(true)) }

func DecodeSettings(data []byte) (s Settings, err error) {
	err = json.Unmarshal(data, &s, json.RejectUnknownMembers(true))
	return s, err
}
