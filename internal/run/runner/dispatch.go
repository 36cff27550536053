package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/run/fleet"
)

// ErrTerminated is the cause for ending a run's context that leaves a fleet's attempts running for the next session.
var ErrTerminated = fmt.Errorf("terminated: %w", context.Canceled)

var errLeftRunning = errors.New("the attempt was left with its worker")

// crew is a session's view of its fleet. Only the deciding goroutine uses it.
type crew struct {
	*fleet.Coordinator
	placement
	// queued is closed once the latest attempt is in its queue.
	queued chan struct{}
	// told holds the last thing that was said of each worker, and under "" of the fleet as a whole.
	told map[label.Label]string
	// lost says that the database no longer has the run.
	lost bool
}

// rosters is nil, and so never ready, without a fleet.
func (c *crew) rosters() <-chan fleet.WorkerStatus {
	if c == nil {
		return nil
	}
	return c.WorkerStatuses()
}

// muster takes in the fleet's state, and tells the user what changed.
func (s *session) muster(roster fleet.WorkerStatus) {
	tell := func(id label.Label, text string) {
		if s.crew.told[id] != text && text != "" {
			s.observer.Notice(text)
		}
		s.crew.told[id] = text
	}
	s.crew.members = roster.Members
	for _, member := range roster.Members {
		if name := fmt.Sprintf("Worker %s on %s", member.ID, member.Host); member.Gone != "" {
			tell(member.ID, name+" is out: "+member.Gone)
		} else if member.Slots > 0 {
			tell(member.ID, name+" has joined, with "+english.Plural(member.Slots, "slot", "")+".")
		}
	}
	switch slots := s.crew.slots(); {
	case errors.Is(roster.Trouble, fleet.ErrRunGone):
		s.haltForLostRun()
	case roster.Trouble != nil:
		if lost := "Waiting for the fleet's database"; s.crew.told[""] != lost {
			s.observer.Notice(lost + ": " + roster.Trouble.Error())
			s.crew.told[""] = lost
		}
	case slots == 0 && slices.ContainsFunc(roster.Members, takesWork):
		tell("", "Waiting to hear from the workers.")
	case slots == 0 && roster.Elsewhere > 0:
		tell("", "Waiting for a worker: the fleet is serving another study, and takes this one afterwards.")
	case slots == 0:
		tell("", "Waiting for a worker: start `paircheck worker` with the same --fleet.")
	default:
		tell("", "")
		if s.options.Capped {
			slots = min(slots, s.options.Parallel)
		}
		s.throttle.resize(slots)
	}
}

func (s *session) haltForLostRun() {
	s.crew.lost = true
	s.halt(event.StopError, fmt.Errorf("%w, which was emptied or replaced, or in which a copy of this folder finished it", fleet.ErrRunGone))
}

// hasRoom reports whether another attempt may be reserved.
func (s *session) hasRoom() bool {
	within := len(s.schedule.running) < s.throttle.limit
	if s.crew == nil {
		return within
	}
	select {
	case roster := <-s.crew.rosters():
		s.muster(roster)
	default:
	}
	// The rest of a block waits in its worker's queue, since the next block cannot be reserved before it.
	if s.throttle.limit >= s.crew.slots() {
		within = true
	}
	return within && s.crew.canPlace(len(s.schedule.funded) > 0)
}

// adopt follows the attempts that an earlier session left with the fleet.
func (s *session) adopt(ctx context.Context) {
	var open []*history.Attempt
	s.writer.View(func(run *history.Run) {
		for _, earlier := range run.Attempts {
			if s.crew.blocks[earlier.Cell.Block] = earlier.Worker; earlier.Receipt == nil {
				open, s.crew.running[earlier.Cell] = append(open, earlier), earlier.Worker
				s.schedule.adopt(earlier.Cell)
			}
		}
	})
	if len(open) > 0 {
		s.observer.Notice("Taking up " + english.Plural(len(open), "attempt", "") + " that stayed with the fleet.")
	}
	for _, earlier := range open {
		go func() {
			s.ended <- ended{earlier.Cell, s.follow(ctx, earlier.Cell, func(ctx context.Context) error { return s.crew.Adopt(ctx, earlier.ID) })}
		}()
	}
}

// follow hands a cell's last attempt to the fleet, and brings its evidence into the ledger.
func (s *session) follow(ctx context.Context, cell *history.Cell, handOver func(context.Context) error) error {
	// Only this goroutine's events change the attempt.
	var current *history.Attempt
	s.writer.View(func(*history.Run) { current = cell.Attempts[len(cell.Attempts)-1] })
	err := handOver(ctx)
	if err == nil {
		err = s.crew.Follow(ctx, current.ID, current.Events(), s.writer)
	}
	if err != nil && ctx.Err() != nil {
		err = s.recall(ctx, current)
	}
	switch {
	case current.Receipt != nil && (errors.Is(err, errLeftRunning) || errors.Is(err, fleet.ErrRunGone)):
		return nil
	case current.Receipt != nil || err != nil:
		return err
	}
	return s.writer.Emit(cutOff(current))
}

// recall has a worker end an attempt. What cannot be brought in soon is left for the next session.
func (s *session) recall(ctx context.Context, current *history.Attempt) error {
	if errors.Is(context.Cause(ctx), ErrTerminated) {
		return errLeftRunning
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if s.crew.Adopt(ctx, current.ID) != nil || s.crew.Interrupt(ctx, current.ID) != nil || s.crew.Follow(ctx, current.ID, current.Events(), s.writer) != nil {
		return errLeftRunning
	}
	return nil
}

// cutOff is the receipt of an attempt whose runner or worker died. Its requests stay in what was spent.
func cutOff(attempt *history.Attempt) event.Event {
	return event.Event{Attempt: attempt.ID, Receipt: &event.Receipt{Ending: event.Interrupted, Requests: len(attempt.Exchanges), Spend: attempt.Spend}}
}

// hasOpenAttempts reports whether an attempt lacks its receipt.
func hasOpenAttempts(run *history.Run) bool {
	return slices.ContainsFunc(run.Attempts, func(attempt *history.Attempt) bool { return attempt.Receipt == nil })
}
