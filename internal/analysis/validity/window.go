package validity

import (
	"slices"

	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// This file says what a wait for a usage window does to the blocks that the window cut.

// maxRestarts is how often a block's finished attempts are set aside. One that is cut yet again may not fit in any window.
const maxRestarts = 2

// WindowRefusal returns the last request that a usage window refused, if that is what cost a finished attempt.
// It is not if a key or a balance was refused as well.
func WindowRefusal(m *manifest.Manifest, attempt *history.Attempt) (refusal history.Exchange, cut bool) {
	for _, exchange := range attempt.Exchanges {
		if outcome(exchange) == event.Refused {
			if exchange.Reply.ErrorCode != event.UsageWindow {
				return refusal, false
			}
			refusal, cut = exchange, true
		}
	}
	return refusal, cut && slices.Contains(Reasons(m, attempt), cell.ProviderRefused)
}

// CutByWindow returns the attempts that a usage window has cut, and that have been neither replaced nor set aside.
func CutByWindow(run *history.Run) (attempts []*history.Attempt) {
	for _, attempt := range run.Attempts {
		isLast := attempt == attempt.Cell.Attempts[len(attempt.Cell.Attempts)-1]
		if isLast && attempt.Receipt != nil && !attempt.SetAside && isCut(run, attempt) {
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}

func isCut(run *history.Run, attempt *history.Attempt) bool {
	_, cut := WindowRefusal(&run.Manifest, attempt)
	return cut
}

// ToSetAside returns what a wait sets aside now, when every attempt has ended: those that the window cut, and the finished
// attempts of each block that is not done, whatever came of them. It is empty if no window has cut anything.
func (p *Progress) ToSetAside() (ids []event.AttemptID) {
	chosen := map[*history.Attempt]bool{}
	for _, attempt := range CutByWindow(p.run) {
		chosen[attempt] = true
	}
	if len(chosen) == 0 {
		return nil
	}
	for _, undone := range p.Undone() {
		block := p.wanted(undone.Block)
		restarts := p.restarts(block) < maxRestarts
		for _, attempt := range attemptsOf(block) {
			if !attempt.SetAside && (isCut(p.run, attempt) || restarts && !Lost(Reasons(&p.run.Manifest, attempt))) {
				chosen[attempt] = true
			}
		}
	}
	for _, attempt := range p.run.Attempts {
		if chosen[attempt] {
			ids = append(ids, attempt.ID)
		}
	}
	return ids
}

// restarts counts the waits that have set aside a finished attempt of a block.
func (p *Progress) restarts(block []*history.Cell) int {
	waits := map[int]bool{}
	for _, attempt := range attemptsOf(block) {
		if attempt.SetAside && !isCut(p.run, attempt) {
			waits[attempt.Waits] = true
		}
	}
	return len(waits)
}

func attemptsOf(cells []*history.Cell) (attempts []*history.Attempt) {
	for _, recorded := range cells {
		attempts = append(attempts, recorded.Attempts...)
	}
	return attempts
}

// dearestSetAside returns the most that a cell had cost at any one wait.
func dearestSetAside(recorded *history.Cell) (dearest usage.Spend) {
	var sum usage.Spend
	waits := 0
	for _, attempt := range recorded.Attempts {
		if !attempt.SetAside {
			continue
		}
		if attempt.Waits != waits {
			sum, waits = usage.Spend{}, attempt.Waits
		}
		sum = sum.Add(withOutside(attempt))
		dearest = dearest.Max(sum)
	}
	return dearest
}

// SplitBlocks counts the blocks whose counted attempts lie on both sides of a wait.
func SplitBlocks(run *history.Run) int {
	if run.Waits == 0 {
		return 0
	}
	waits, split := map[int]int{}, map[int]bool{}
	for _, attempt := range run.Attempts {
		if attempt.Cell.IsCanary() || attempt.Receipt == nil || Lost(Reasons(&run.Manifest, attempt)) {
			continue
		}
		block := attempt.Cell.Block
		if before, seen := waits[block]; seen && before != attempt.Waits {
			split[block] = true
		}
		waits[block] = attempt.Waits
	}
	return len(split)
}
