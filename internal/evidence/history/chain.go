package history

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
)

// Record is an event as it is stored. The hash covers the stored bytes, never a re-encoding of them.
type Record struct {
	// Seq counts from 1.
	Seq  int64
	Body string
	Hash digest.Hash
}

func link(previous digest.Hash, seq int64, body string) digest.Hash {
	return digest.OfText("paircheck.event.v1", string(previous), strconv.FormatInt(seq, 10), body)
}

// NextRecord returns the record that adds an event to a run.
func NextRecord(run *Run, e event.Event) (Record, error) {
	body, err := json.Marshal(e, json.Deterministic(true))
	record := Record{Seq: run.Events + 1, Body: string(body)}
	record.Hash = link(run.Head, record.Seq, record.Body)
	return record, err
}

// ApplyTo checks that the record is the run's next link, and applies its event.
func (r Record) ApplyTo(run *Run) error { return r.apply(run, nil) }

func (r Record) apply(run *Run, inspect Inspector) error {
	var e event.Event
	var err error
	switch {
	case r.Seq != run.Events+1:
		return fmt.Errorf("event %d is missing", run.Events+1)
	case r.Hash != link(run.Head, r.Seq, r.Body):
		err = errors.New("it does not match its hash")
	default:
		// A member that this release does not know could change what the evidence means.
		err = json.Unmarshal([]byte(r.Body), &e, json.RejectUnknownMembers(true))
		if errors.Is(err, json.ErrUnknownName) {
			err = fmt.Errorf("%w: %w", manifest.ErrTooNew, err)
		} else if err == nil {
			err = run.Apply(e, r.Hash)
		}
	}
	if err == nil && inspect != nil {
		err = inspect(run, r, e)
	}
	if err != nil {
		return fmt.Errorf("event %d: %w", r.Seq, err)
	}
	return nil
}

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
