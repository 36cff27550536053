package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/run/attempt"
)

// progress is how far an attempt has come. Once it has ended, no event can be added.
type progress struct {
	ID     event.AttemptID
	Events int
	Ended  bool
}

type storedEvent struct {
	Written time.Time
	Body    []byte
}

// follow copies an attempt's events, past the first so many, and their blobs to a sink until the attempt has ended.
// If its worker was lost, the last event is no receipt.
func (c *coordinator) follow(ctx context.Context, id event.AttemptID, copied int, sink attempt.Sink) error {
	updates := make(chan progress, 1)
	c.mutex.Lock()
	c.followers[id] = updates
	c.mutex.Unlock()
	defer func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		delete(c.followers, id)
	}()
	for {
		var now progress
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.gone:
			return ErrRunGone
		case now = <-updates:
		}
		if now.Events > copied {
			events, err := fetch[storedEvent](ctx, c.db, `SELECT written, body FROM paircheck.events WHERE run = $1 AND attempt = $2 AND number > $3 ORDER BY number`, c.run, id, copied)
			if err != nil {
				return err
			}
			for _, stored := range events {
				if err := c.relay(ctx, id, stored, sink); err != nil {
					return fmt.Errorf("attempt %s: %w", id, err)
				}
				copied++
			}
		}
		if now.Ended {
			return nil
		}
	}
}

// relay passes on only what an attempt may say, so that no worker can reserve, excuse or seal.
func (c *coordinator) relay(ctx context.Context, id event.AttemptID, stored storedEvent, sink attempt.Sink) error {
	var received event.Event
	if err := json.Unmarshal(stored.Body, &received); err != nil {
		return err
	}
	e, blobs := event.Event{Attempt: id}, []digest.Hash{}
	switch {
	case received.Request != nil:
		e.Request = received.Request
		e.Request.Sent = stored.Written.UTC().Truncate(time.Millisecond)
	case received.Reply != nil:
		e.Reply = received.Reply
		if e.Reply.Error != "" {
			blobs = append(blobs, e.Reply.Error)
		}
	case received.Receipt != nil:
		e.Receipt, blobs = received.Receipt, received.Receipt.Blobs()
	case received.Unchecked != nil:
		e.Unchecked, blobs = received.Unchecked, received.Unchecked.Blobs()
	case received.Check != nil:
		e.Check, blobs = received.Check, (&event.Receipt{Check: received.Check}).Blobs()
	}
	for _, hash := range blobs {
		if err := c.db.download(ctx, c.run, hash, sink.Store); err != nil {
			return err
		}
	}
	return sink.Emit(e)
}
