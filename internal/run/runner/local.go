package runner

import (
	"context"
	"os"
	"sync"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/files/blob"
	"paircheck/internal/provider/meter"
	"paircheck/internal/provider/rehearsal"
	"paircheck/internal/run/attempt"
	"paircheck/internal/study"
)

// local runs attempts on this machine.
type local struct {
	slots    int
	script   func(task, arm string, repetition int) rehearsal.Script
	ledger   *ledger.Writer
	machine  *Machine
	evidence blob.Store

	mutex sync.Mutex
	// reserved holds what each running attempt's requests in flight may cost.
	reserved map[event.AttemptID]usage.Spend
}

func (*local) Keys(s *study.Study) ([]string, error) { return s.Keys(os.Getenv) }

func (*local) Connect(context.Context, label.Label, bool) (label.Label, error) { return "", nil }

func (l *local) Begin(_ context.Context, work Work) (_ []Launch, err error) {
	l.ledger, l.evidence, l.reserved = work.Ledger, work.Folder.Evidence(), map[event.AttemptID]usage.Spend{}
	if work.Manifest.Rehearsal {
		l.machine, err = RehearseOn(work.Host)
		return nil, err
	}
	upstreams := map[string]meter.Upstream{}
	for i, arm := range work.Study.Arms {
		upstreams[arm.Name] = meter.Upstream{API: arm.Provider.API, BaseURL: arm.Provider.BaseURL, Key: work.Keys[i]}
	}
	l.machine = PayOn(work.Host, upstreams)
	return nil, nil
}

func (*local) Changed() <-chan struct{} { return nil }

func (l *local) Slots() (int, error) { return l.slots, nil }

func (*local) HasRoom(running, limit int, _ bool) bool { return running < limit }

func (*local) Release(*history.Cell) {}

func (*local) Withdraw() {}

func (l *local) Launch(cell *history.Cell, spec attempt.Spec, terms Terms) Launch {
	link := attempt.Link{
		Retries: terms.Retries, Typical: terms.Typical,
		Reserve: func(amount usage.Spend) meter.Totals { return l.reserve(spec.ID, amount) },
		Changes: func() ([]byte, error) { return l.evidence.Read(spec.Unchecked.Changes) },
	}
	if l.script != nil && spec.Unchecked == nil {
		script := l.script(cell.Task.Name, cell.Arm.Name, cell.Repetition)
		return Launch{Cell: cell, Run: func(ctx context.Context) error { return l.machine.Play(ctx, spec, script, l.ledger, link) }}
	}
	return Launch{Cell: cell, Run: func(ctx context.Context) error { return l.machine.Run(ctx, spec, l.ledger, link) }}
}

// reserve reads the others' reservations before the ledger, since a reply enters that before its reservation ends.
func (l *local) reserve(id event.AttemptID, amount usage.Spend) (totals meter.Totals) {
	l.mutex.Lock()
	delete(l.reserved, id)
	for _, other := range l.reserved {
		totals.Others = totals.Others.Add(other)
	}
	if amount != (usage.Spend{}) {
		l.reserved[id] = amount
	}
	l.mutex.Unlock()
	l.ledger.View(func(run *history.Run) { totals.Budget, totals.Committed = run.Session.Budget, run.Committed() })
	return totals
}

func (l *local) Close(context.Context) {
	if l.machine != nil {
		l.machine.Close()
	}
}
