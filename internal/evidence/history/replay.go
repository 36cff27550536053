package history

import (
	"errors"
	"iter"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
)

// ErrEmpty says that there is not even a first event.
var ErrEmpty = errors.New("there are no events")

// Inspector is shown each event just after it was applied to the run. Its error ends the replay.
type Inspector func(*Run, Record, event.Event) error

// Replay checks the records as a chain that starts from a stored manifest, and returns their run. inspect may be nil.
func Replay(stored func() ([]byte, error), records iter.Seq2[Record, error], inspect Inspector) (*Run, error) {
	var run *Run
	for record, err := range records {
		if err == nil && run == nil {
			run, err = begin(stored, record)
		}
		if err == nil {
			err = record.apply(run, inspect)
		}
		if err != nil {
			return nil, err
		}
	}
	if run == nil {
		return nil, ErrEmpty
	}
	return run, nil
}

func begin(stored func() ([]byte, error), first Record) (*Run, error) {
	data, err := stored()
	if err != nil {
		return nil, err
	}
	// Before it is decoded, so that a changed manifest never passes for a newer one.
	hash := digest.Of(data)
	if first.Hash == link("", 1, first.Body) && !strings.Contains(first.Body, string(hash)) {
		return nil, errors.New("the manifest is not the one that was frozen")
	}
	frozen, err := manifest.Decode(data)
	if err != nil {
		return nil, err
	}
	return New(frozen, hash), nil
}
