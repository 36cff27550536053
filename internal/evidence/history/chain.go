package history

import (
	"errors"
	"fmt"
	"strconv"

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
