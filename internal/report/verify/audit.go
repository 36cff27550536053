package verify

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/usage"
)

// audit holds each event to the rules that a runner follows, by what was known at the time.
type audit struct {
	attempts map[event.AttemptID]*history.Attempt
	// proven holds the canaries that have passed, and started counts the cells that have an attempt or need none.
	proven  map[*history.Cell]bool
	started int
	// hadOutage holds the arms whose canary may run again, to see whether the provider is back.
	hadOutage map[string]bool
	// progress is as it was at the latest reservation.
	progress *validity.Progress
}

func newAudit() *audit {
	return &audit{attempts: map[event.AttemptID]*history.Attempt{}, proven: map[*history.Cell]bool{}, hadOutage: map[string]bool{}}
}

func (a *audit) inspect(run *history.Run, _ history.Record, e event.Event) error {
	switch {
	case kinds(e) != 1 || e.Gate != nil && kinds(*e.Gate) != 1:
		return errors.New("it is of more than one kind")
	case e.Frozen != nil:
		a.progress = validity.NewProgress(run)
		return checkBlocks(run)
	case e.Reserved != nil:
		return a.reserved(run, run.Attempts[len(run.Attempts)-1])
	case e.Receipt != nil, e.Check != nil:
		return a.receipt(run, a.attempts[e.Attempt])
	case e.Outage != nil:
		return a.excused(run, e.Outage.Excused)
	case e.Window != nil:
		return a.waited(run, e.Window.SetAside)
	case e.Seal != nil:
		return a.sealed(run, e.Seal)
	}
	return nil
}

func kinds[T event.Event | event.Gate](e T) (count int) {
	fields := reflect.ValueOf(e)
	for i := range fields.NumField() {
		if field := fields.Field(i); field.Kind() == reflect.Pointer && !field.IsNil() {
			count++
		}
	}
	return count
}

// maxArms bounds the work of drawing a stranger's order, which grows with its square.
const maxArms = 1000

func checkBlocks(run *history.Run) error {
	m := run.Manifest
	if len(m.Arms) > maxArms {
		return fmt.Errorf("the manifest has more than %d arms", maxArms)
	}
	if m.Repetitions < 1 || m.Repetitions > len(m.Blocks) || len(m.Blocks) != m.Repetitions*len(m.Tasks) || len(run.Cells) != len(m.Blocks)*len(m.Arms) {
		return errors.New("the manifest's blocks are not one for each task and repetition, with every arm")
	}
	if err := checkOrder(m); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, cell := range slices.Concat(run.Canaries, run.Cells) {
		if seen[cell.ID] {
			return fmt.Errorf("the manifest has two cells named %.80q", cell.ID)
		}
		seen[cell.ID] = true
	}
	return nil
}

func checkOrder(m manifest.Manifest) error {
	if m.FixedOrder != "" {
		return manifest.CheckOrderIsWhole(m)
	}
	for i, want := range manifest.DrawOrder(m) {
		if got := m.Blocks[i]; got.Task != want.Task || got.Repetition != want.Repetition || !slices.Equal(got.Cells, want.Cells) {
			return fmt.Errorf("block %d of the manifest does not follow from its seed", i+1)
		}
	}
	return nil
}

func describe(cell *history.Cell) string {
	if cell.IsCanary() {
		return fmt.Sprintf("the canary of arm %q", cell.Arm.Name)
	}
	return fmt.Sprintf("task %q, arm %q, repetition %d", cell.Task.Name, cell.Arm.Name, cell.Repetition)
}

func (a *audit) reserved(run *history.Run, attempt *history.Attempt) error {
	a.attempts[attempt.ID] = attempt
	cell, before := attempt.Cell, *attempt.Cell
	before.Attempts = cell.Attempts[:len(cell.Attempts)-1]
	done := a.proven[cell] && !a.hadOutage[cell.Arm.Name]
	if !cell.IsCanary() {
		_, done = validity.Judge(run, &before)
	}
	switch earlier := len(before.Attempts); {
	case !run.GatesPassed():
		return fmt.Errorf("%s got an attempt before its session had passed every gate", describe(cell))
	case earlier > 0 && before.Attempts[earlier-1].Receipt == nil:
		return fmt.Errorf("%s got another attempt while one was running", describe(cell))
	case done:
		return fmt.Errorf("%s got another attempt, although it was done", describe(cell))
	case cell.IsCanary():
		return nil
	case len(a.proven) < len(run.Canaries):
		return fmt.Errorf("%s began before every canary had passed", describe(cell))
	}
	// A look may come between the runner's choice of a cell and its record, so the state before that look counts too.
	allowed := a.progress.Allows(cell)
	a.progress.Advance()
	allowed = allowed || a.progress.Allows(cell)
	if len(before.Attempts) == 0 {
		if err := a.inOrder(run, cell); err != nil {
			return err
		}
	}
	if !allowed {
		return fmt.Errorf("%s began although a look was still to come, or had ended the run", describe(cell))
	}
	return nil
}

// inOrder takes a cell's first attempt. Only the cells of arms that have stopped may be passed over.
func (a *audit) inOrder(run *history.Run, cell *history.Cell) error {
	for ; a.started < len(run.Cells); a.started++ {
		switch next := run.Cells[a.started]; {
		case next == cell:
			a.started++
			return nil
		case a.progress.Wants(next):
			return fmt.Errorf("%s began out of order: next was %s", describe(cell), describe(next))
		}
	}
	return fmt.Errorf("%s began out of order, after its arm had stopped", describe(cell))
}

func (a *audit) receipt(run *history.Run, attempt *history.Attempt) error {
	var metered usage.Spend
	for _, exchange := range attempt.Exchanges {
		metered = metered.Add(exchange.Spend)
	}
	switch receipt := attempt.Receipt; {
	case receipt.Requests != len(attempt.Exchanges):
		return fmt.Errorf("the receipt of attempt %s counts %d requests, and %d are recorded", attempt.ID, receipt.Requests, len(attempt.Exchanges))
	case receipt.Spend != metered:
		return fmt.Errorf("the receipt of attempt %s says %s, and its requests come to %s", attempt.ID, amount(receipt.Spend), amount(metered))
	}
	for _, exchange := range attempt.Exchanges {
		if reply := exchange.Reply; reply != nil && reply.AsAsked && !model.IsAlias(exchange.Request.Model, reply.Model, attempt.Cell.Arm.ServedAs) {
			return fmt.Errorf("attempt %s takes %s for %s, which its arm does not allow", attempt.ID, reply.Model, exchange.Request.Model)
		}
	}
	if attempt.Cell.IsCanary() && len(validity.CanaryFailures(&run.Manifest, attempt)) == 0 {
		a.proven[attempt.Cell] = true
	}
	return nil
}

func (a *audit) excused(run *history.Run, excused []event.AttemptID) error {
	for _, id := range excused {
		if attempt := a.attempts[id]; attempt == nil || attempt.Receipt == nil || !validity.Lost(validity.Reasons(&run.Manifest, attempt)) {
			return fmt.Errorf("an outage excuses attempt %s, which was not lost", id)
		}
		a.hadOutage[a.attempts[id].Cell.Arm.Name] = true
		a.progress.Reopen(a.attempts[id].Cell)
	}
	return nil
}

// waited holds a wait to the rule for what is set aside, which leaves the runner no choice.
func (a *audit) waited(run *history.Run, setAside []event.AttemptID) error {
	if slices.ContainsFunc(run.Attempts, func(attempt *history.Attempt) bool { return attempt.Receipt == nil }) {
		return errors.New("the run waited for a usage window while an attempt was running")
	}
	// The rule goes by the run as it was before this event.
	mark := func(isSetAside bool) {
		for _, id := range setAside {
			a.attempts[id].SetAside = isSetAside
		}
	}
	mark(false)
	a.progress.Advance()
	due := a.progress.ToSetAside()
	mark(true)
	if len(due) == 0 {
		return errors.New("the run waited for a usage window that had cut no attempt")
	}
	if !slices.Equal(setAside, due) {
		return fmt.Errorf("a wait sets aside %.200s, and the rule calls for %.200s", phrase.Join(setAside, ", "), phrase.Join(due, ", "))
	}
	return nil
}

func (a *audit) sealed(run *history.Run, seal *event.Seal) error {
	switch {
	case seal.Attempts != len(run.Attempts):
		return fmt.Errorf("the seal counts %d attempts, and %d are recorded", seal.Attempts, len(run.Attempts))
	case seal.Spent != run.Spent:
		return fmt.Errorf("the seal says %s, and the attempts come to %s", amount(seal.Spent), amount(run.Spent))
	}
	a.progress.Advance()
	if undone := a.progress.Undone(); len(undone) > 0 && !a.progress.OutOfBudget() {
		return fmt.Errorf("the run is sealed, but %s is not done", describe(undone[0]))
	}
	for _, attempt := range run.Attempts {
		if attempt.Receipt == nil && !attempt.Cell.IsCanary() {
			return fmt.Errorf("the run is sealed, but attempt %s has not ended", attempt.ID)
		}
	}
	return nil
}

func amount(spend usage.Spend) string {
	return fmt.Sprintf("%d tokens and %s", spend.Tokens, spend.USD) + phrase.When(spend.Unpriced, " with some unpriced")
}
