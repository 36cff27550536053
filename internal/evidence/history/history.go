// Package history folds a ledger's events into the state of a run, and refuses a sequence that no runner writes.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// Run is what has happened to a manifest so far.
type Run struct {
	Manifest     manifest.Manifest
	ManifestHash digest.Hash
	// Cells is in the order of the run.
	Cells []*Cell
	// Canaries has a cell for each arm that has a canary.
	Canaries []*Cell
	// Attempts is in the order of reservation.
	Attempts []*Attempt
	// GateRuns is in order of time, over all sessions.
	GateRuns []*GateRun
	// Spent is everything that the meter and the gates saw.
	Spent usage.Spend
	// Unseen is a cautious estimate of what ended requests and attempts cost beyond Spent. It counts against the totals.
	Unseen usage.Spend
	// Waits counts the times that the run has waited for a usage window.
	Waits int
	// Session is the latest one, and Stopped why it ended early, if it said.
	Session event.Session
	Stopped *event.Stopped
	Sealed  bool
	// SealHash is the run's published head. Addenda follow it in the chain.
	SealHash digest.Hash
	Addenda  []event.Addendum
	// Head is the hash of the latest event.
	Head   digest.Hash
	Events int64

	prices, flatPrices price.Table
	cells              map[string]*Cell
	attempts           map[event.AttemptID]*Attempt
	// sessionGates holds the latest session's, by index.
	sessionGates map[int]*GateRun
	sessions     int
}

// Cell is one arm of a block, with its attempts in order.
type Cell struct {
	ID string
	// Block indexes the manifest's blocks; a canary's is negative.
	Block      int
	Repetition int
	Task       *manifest.Task
	Arm        *manifest.Arm
	Spec       *manifest.Spec
	Attempts   []*Attempt
}

func (c *Cell) IsCanary() bool { return c.Block < 0 }

// Expect returns what the cell's attempts must prove.
func (c *Cell) Expect() manifest.Expect {
	if c.IsCanary() {
		return c.Arm.Canary.Expect
	}
	return c.Arm.Expect
}

// Derived returns what preflight found that the cell's first request must show. It holds for a canary only if the
// agent is one that was tried with another prompt, and has the task's settings.
func (c *Cell) Derived() manifest.Derived {
	asTheTask := slices.ContainsFunc(c.Task.Specs, func(spec manifest.Spec) bool { return spec.Recipe == c.Spec.Recipe })
	if c.IsCanary() && (c.Arm.Program.Tree == "" || !asTheTask) {
		return manifest.Derived{}
	}
	return c.Arm.Delivery.On(c.Task)
}

// Unchecked returns the cell's last attempt if only its check is left to do, and else nil.
func (c *Cell) Unchecked() *Attempt {
	if last := len(c.Attempts) - 1; last >= 0 && c.Attempts[last].AwaitsCheck() {
		return c.Attempts[last]
	}
	return nil
}

func (c *Cell) NextID() event.AttemptID { return event.IDOf(c.ID, len(c.Attempts)+1) }

// Attempt is a reserved identity and what came of it.
type Attempt struct {
	ID        event.AttemptID
	Cell      *Cell
	Reserved  time.Time
	Exchanges []Exchange
	Spend     usage.Spend
	// Unmetered is a cautious estimate of what the attempt spent past the meter.
	Unmetered usage.Spend
	// Updated says that its agent ran on another program of the host than the frozen one.
	Updated bool
	// Worker is empty unless the attempt went to a fleet.
	Worker label.Label
	// Receipt is nil while the attempt runs, or if its runner died.
	Receipt *event.Receipt
	// Unchecked is set once the agent has ended and its work is stored.
	Unchecked *event.Receipt
	// Excused says that an outage was to blame.
	Excused bool
	// Session and Waits count the run's sessions and waits up to when the attempt was reserved.
	Session, Waits int
	// SetAside says that a usage window cut the attempt or its block, and that the run then waited.
	SetAside bool
}

// AgentEnded reports whether the attempt has a receipt, checked or not.
func (a *Attempt) AgentEnded() bool { return a.Receipt != nil || a.Unchecked != nil }

// Trace returns the blob that outlines the attempt's requests. It is empty if none was kept.
func (a *Attempt) Trace() digest.Hash {
	if receipt := cmp.Or(a.Receipt, a.Unchecked); receipt != nil {
		return receipt.Trace
	}
	return ""
}

// AwaitsCheck reports whether only the attempt's check is left to do.
func (a *Attempt) AwaitsCheck() bool { return a.Unchecked != nil && a.Receipt == nil }

// Events counts the attempt's requests, replies and receipts.
func (a *Attempt) Events() int {
	count := len(a.Exchanges)
	for _, exchange := range a.Exchanges {
		if exchange.Reply != nil {
			count++
		}
	}
	for _, receipt := range []*event.Receipt{a.Unchecked, a.Receipt} {
		if receipt != nil {
			count++
		}
	}
	return count
}

// Exchange is a request and, unless it is or was left in flight, its reply.
type Exchange struct {
	Time    time.Time
	Request event.Request
	Reply   *event.Reply
	Spend   usage.Spend
	// EndedAfter counts the requests that had been sent when the reply was recorded.
	EndedAfter int
}

// New returns a run in which nothing has happened.
func New(m manifest.Manifest, hash digest.Hash) *Run {
	run := &Run{
		Manifest: m, ManifestHash: hash, Spent: m.Superseded, Unseen: m.SupersededUnseen, prices: m.Prices.Table(),
		cells: map[string]*Cell{}, attempts: map[event.AttemptID]*Attempt{}, sessionGates: map[int]*GateRun{},
	}
	run.flatPrices = withoutBands(run.prices)
	for i := range m.Arms {
		if canary := m.Arms[i].Canary; canary != nil {
			cell := &Cell{ID: canary.ID, Block: -1 - i, Task: &m.Tasks[0], Arm: &m.Arms[i], Spec: &canary.Spec}
			run.Canaries, run.cells[cell.ID] = append(run.Canaries, cell), cell
		}
	}
	for index, block := range m.Blocks {
		task := &m.Tasks[block.Task]
		for _, planned := range block.Cells {
			cell := &Cell{ID: planned.ID, Block: index, Repetition: block.Repetition, Task: task, Arm: &m.Arms[planned.Arm], Spec: &task.Specs[planned.Arm]}
			run.Cells, run.cells[cell.ID] = append(run.Cells, cell), cell
		}
	}
	return run
}

func (r *Run) Prices() price.Table { return r.prices }

// Apply adds the next event, whose hash in the chain is hash.
func (r *Run) Apply(e event.Event, hash digest.Hash) error {
	err := r.apply(e)
	if err == nil {
		r.Head, r.Events = hash, r.Events+1
		if e.Seal != nil {
			r.SealHash = hash
		}
	}
	return err
}

func (r *Run) apply(e event.Event) error {
	switch {
	case r.Sealed && e.Addendum != nil:
		r.Addenda = append(r.Addenda, *e.Addendum)
	case r.Sealed:
		return errors.New("it follows the seal")
	case (r.Head == "") != (e.Frozen != nil):
		return errors.New("the first event, and no other, must name the manifest")
	case e.Frozen != nil:
		if e.Frozen.Manifest != r.ManifestHash {
			return errors.New("the manifest is not the one that was frozen")
		}
	case e.Session != nil:
		r.Session, r.Stopped, r.sessions = *e.Session, nil, r.sessions+1
		for _, gateRun := range r.sessionGates {
			r.Unseen = r.Unseen.Add(unanswered(gateRun.Exchanges))
		}
		clear(r.sessionGates)
	case e.Gate != nil:
		return r.gate(e)
	case e.Stopped != nil:
		r.Stopped = e.Stopped
	case e.Seal != nil:
		r.Sealed = true
	case e.Outage != nil:
		return r.mark(e.Outage.Excused, func(attempt *Attempt) { attempt.Excused = true })
	case e.Window != nil:
		return r.wait(e.Window.SetAside)
	case e.Reserved != nil:
		return r.reserve(e)
	default:
		return r.advance(e)
	}
	return nil
}

func (r *Run) reserve(e event.Event) error {
	cell, planned := r.cells[e.Reserved.Cell]
	if !planned || e.Attempt != cell.NextID() {
		return fmt.Errorf("attempt %s is not the next identity of a planned cell", e.Attempt)
	}
	attempt := &Attempt{ID: e.Attempt, Cell: cell, Reserved: e.Time, Worker: e.Reserved.Worker, Session: r.sessions, Waits: r.Waits}
	attempt.Updated = slices.Contains(r.Session.Updated, cell.Arm.Name)
	r.attempts[attempt.ID] = attempt
	r.Attempts, cell.Attempts = append(r.Attempts, attempt), append(cell.Attempts, attempt)
	return nil
}

func (r *Run) wait(setAside []event.AttemptID) error {
	for _, id := range setAside {
		if attempt := r.attempts[id]; attempt != nil && attempt.SetAside {
			return fmt.Errorf("attempt %q was set aside before", id)
		}
	}
	r.Waits++
	return r.mark(setAside, func(attempt *Attempt) { attempt.SetAside = true })
}

func (r *Run) mark(ids []event.AttemptID, set func(*Attempt)) error {
	for _, id := range ids {
		attempt, reserved := r.attempts[id]
		if !reserved || attempt.Receipt == nil {
			return fmt.Errorf("attempt %q has not ended", id)
		}
		set(attempt)
	}
	return nil
}

func (r *Run) advance(e event.Event) (err error) {
	attempt, reserved := r.attempts[e.Attempt]
	if !reserved || attempt.Receipt != nil {
		return fmt.Errorf("attempt %q is not running", e.Attempt)
	}
	switch {
	case (attempt.Unchecked != nil) != (e.Check != nil):
		return fmt.Errorf("attempt %q must have its check after its unchecked receipt, and nothing else", e.Attempt)
	case e.Request != nil:
		attempt.Exchanges, err = withRequest(attempt.Exchanges, e.Time, e.Request, "attempt "+string(e.Attempt))
	case e.Reply != nil:
		var spend usage.Spend
		spend, err = r.answer(attempt.Exchanges, e.Reply, "attempt "+string(e.Attempt))
		attempt.Spend = attempt.Spend.Add(spend)
	case e.Receipt != nil:
		attempt.Receipt = e.Receipt
		r.closeAccount(attempt, e.Receipt)
	case e.Unchecked != nil:
		attempt.Unchecked = e.Unchecked
		r.closeAccount(attempt, e.Unchecked)
	case e.Check != nil:
		receipt := *attempt.Unchecked
		receipt.Check, attempt.Receipt = e.Check, &receipt
	default:
		return errors.New("it is of no known kind")
	}
	return err
}

func withRequest(exchanges []Exchange, at time.Time, request *event.Request, whose string) ([]Exchange, error) {
	if request.Number != len(exchanges)+1 {
		return exchanges, fmt.Errorf("request %d of %s is out of order", request.Number, whose)
	}
	if !request.Sent.IsZero() {
		at = request.Sent
	}
	return append(exchanges, Exchange{Time: at, Request: *request}), nil
}

// answer gives a request its reply, and counts what it cost as spent.
func (r *Run) answer(exchanges []Exchange, reply *event.Reply, whose string) (usage.Spend, error) {
	index := reply.Number - 1
	if index < 0 || index >= len(exchanges) || exchanges[index].Reply != nil {
		return usage.Spend{}, fmt.Errorf("request %d of %s is not in flight", reply.Number, whose)
	}
	exchange := &exchanges[index]
	exchange.Reply, exchange.Spend = reply, r.prices.Spend(exchange.Request.Model, *reply)
	exchange.EndedAfter = len(exchanges)
	r.Spent, r.Unseen = r.Spent.Add(exchange.Spend), r.Unseen.Add(reply.Unseen())
	return exchange.Spend, nil
}

// AwaitsFleet reports whether the latest session gave a fleet an attempt whose agent has not ended yet.
func (r *Run) AwaitsFleet() bool {
	return r.Session.Fleet != "" && slices.ContainsFunc(r.Attempts, func(a *Attempt) bool { return !a.AgentEnded() })
}

// CutOff returns the receipt for an attempt whose runner or worker died. Its requests stay in what was spent.
func (a *Attempt) CutOff() event.Event {
	return event.Event{Attempt: a.ID, Receipt: &event.Receipt{Ending: event.Interrupted, Requests: len(a.Exchanges), Spend: a.Spend}}
}
