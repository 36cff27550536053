package runner

import (
	"fmt"
	"slices"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/usage"
)

// schedule picks the next cell to attempt. It reads the run, so the run must not change during a call.
type schedule struct {
	run *history.Run
	// unproven holds the canaries that have yet to pass. No block starts until none is left.
	unproven map[*history.Cell]bool
	// nextLook is how far blocks may go before the next look.
	nextLook validity.NextLook
	// looked counts the cells that a look has judged.
	looked int
	// waiting holds the cells of blocks not yet started, in the manifest's order.
	waiting []*history.Cell
	// funded holds the rest of the block that was started last. Their caps are set aside.
	funded []*history.Cell
	// again holds cells that need a retry or a replacement, and canaries.
	again []*history.Cell
	// unchecked holds the cells whose last attempt needs only its check, which is free and goes first.
	unchecked []*history.Cell
	// running maps each cell to how many attempts it had before the one that is running.
	running map[*history.Cell]int
	// done holds the finished cells, but no canary.
	done map[*history.Cell]bool
}

func newSchedule(run *history.Run) *schedule {
	s := &schedule{run: run, running: map[*history.Cell]int{}, done: map[*history.Cell]bool{}, unproven: map[*history.Cell]bool{}}
	for _, canary := range run.Canaries {
		if !s.isDone(canary) {
			s.again, s.unproven[canary] = append(s.again, canary), true
		}
	}
	s.look()
	return s
}

// look takes in the cells up to the next look, unless the run ends at this one.
func (s *schedule) look() {
	reached := s.nextLook.Cells
	s.nextLook = validity.NextLookOf(s.run)
	s.looked = reached
	if s.nextLook.Stopped != "" {
		s.looked = s.nextLook.Cells
	}
	for _, cell := range s.run.Cells[reached:s.nextLook.Cells] {
		switch tried := len(cell.Attempts); {
		case s.isDone(cell):
			s.done[cell] = true
		case cell.Unchecked() != nil:
			s.unchecked = append(s.unchecked, cell)
		case tried > 0 && cell.Attempts[tried-1].Excused:
			s.again = append(s.again, cell)
		default:
			s.waiting = append(s.waiting, cell)
		}
	}
}

// isFinal reports whether a look has judged a cell. Reopening it would give that look a second chance.
func (s *schedule) isFinal(cell *history.Cell) bool {
	return !cell.IsCanary() && cell.Block*len(s.run.Manifest.Arms) < s.looked
}

// advance takes the next look once every cell so far is done. Call it after excusing losses, which can reopen a cell.
func (s *schedule) advance() {
	if len(s.done) == s.nextLook.Cells && !s.finished() {
		s.look()
	}
}

func (s *schedule) isDone(cell *history.Cell) bool {
	if cell.IsCanary() {
		return slices.ContainsFunc(cell.Attempts, func(attempt *history.Attempt) bool {
			return attempt.Receipt != nil && len(validity.CanaryFailures(&s.run.Manifest, attempt)) == 0
		})
	}
	_, done := validity.Judge(s.run, cell)
	return done
}

func (s *schedule) finished() bool {
	return len(s.done) == len(s.run.Cells) || s.nextLook.Stopped != ""
}

// take returns the next cell. With none, short says why the budget holds it back, if that is why.
// A started block comes first and then a repeated attempt, which keeps a block's arms close in time.
// With explore, a new block goes before a repeated attempt.
func (s *schedule) take(explore bool) (cell *history.Cell, short string) {
	s.advance()
	if len(s.funded) == 0 {
		queue, size := &s.again, min(1, len(s.again))
		if len(s.unproven) == 0 && (size == 0 || explore && len(s.waiting) > 0 && !s.again[0].IsCanary()) {
			queue, size = &s.waiting, blockSize(s.waiting)
		}
		if size == 0 {
			return nil, ""
		}
		if short := shortfall(s.run.Session.Budget, s.committed(), capsOf((*queue)[:size]...)); short != "" {
			return nil, short
		}
		s.funded, *queue = slices.Clone((*queue)[:size]), (*queue)[size:]
	}
	cell, s.funded = s.funded[0], s.funded[1:]
	return cell, ""
}

// begin counts a cell as running, before its attempt is reserved.
func (s *schedule) begin(cell *history.Cell) {
	s.running[cell] = len(cell.Attempts)
	if cell.Unchecked() != nil {
		s.running[cell]--
	}
}

// repeatFirst puts the rest of the started block back, if any cell needs another attempt.
func (s *schedule) repeatFirst() {
	if len(s.again) > 0 {
		s.waiting, s.funded = slices.Concat(s.funded, s.waiting), nil
	}
}

func blockSize(cells []*history.Cell) (size int) {
	for size < len(cells) && cells[size].Block == cells[0].Block {
		size++
	}
	return size
}

// committed returns what is spent, and what the running attempts may still spend.
func (s *schedule) committed() usage.Spend {
	committed := s.run.Committed()
	for cell, before := range s.running {
		left := capsOf(cell)
		if len(cell.Attempts) > before {
			left = left.Beyond(cell.Attempts[before].Spend)
		}
		committed = committed.Add(left)
	}
	return committed
}

// adopt counts as running a cell whose last attempt an earlier session left with a fleet.
func (s *schedule) adopt(cell *history.Cell) {
	isCell := func(other *history.Cell) bool { return other == cell }
	s.waiting, s.again = slices.DeleteFunc(s.waiting, isCell), slices.DeleteFunc(s.again, isCell)
	s.unchecked = slices.DeleteFunc(s.unchecked, isCell)
	delete(s.done, cell)
	s.running[cell] = len(cell.Attempts) - 1
}

// settle takes back a cell whose attempt has ended.
func (s *schedule) settle(cell *history.Cell) {
	delete(s.running, cell)
	switch {
	case cell.Unchecked() != nil:
		s.unchecked = append(s.unchecked, cell)
	case !s.isDone(cell):
		s.again = append(s.again, cell)
	case cell.IsCanary():
		delete(s.unproven, cell)
	default:
		s.done[cell] = true
	}
}

// putFirst has a canary run next, although it has passed before.
func (s *schedule) putFirst(canary *history.Cell) {
	if _, running := s.running[canary]; !running && !slices.Contains(s.funded, canary) && !slices.Contains(s.again, canary) {
		s.again = slices.Insert(s.again, 0, canary)
	}
}

// reopen takes up again a cell that had used up its replacements, if its losses have been excused.
func (s *schedule) reopen(cell *history.Cell) {
	if s.done[cell] && !s.isDone(cell) {
		delete(s.done, cell)
		s.again = append(s.again, cell)
	}
}

const raiseBudget = "raise the total in `limits`, or lower the cap on an attempt"

// capsOf returns the most that one attempt at each cell may spend.
func capsOf(cells ...*history.Cell) (caps usage.Spend) {
	for _, cell := range cells {
		// An attempt without a cap sets aside the smallest amount. So it starts while anything is left of the total.
		limits := cell.Spec.Limits
		caps = caps.Add(usage.Spend{USD: limits.USD.Or(1), Tokens: limits.Tokens.Or(0)})
	}
	return caps
}

// shortfall says why a budget cannot take on more, or is empty if it can.
func shortfall(budget event.Budget, committed, more usage.Spend) string {
	if total, capped := budget.USD.Get(); capped && committed.USD+more.USD > total {
		return fmt.Sprintf("its attempts may spend %s (attempt_usd each), and %s is left of total_usd", more.USD, max(total-committed.USD, 0))
	}
	if total, capped := budget.Tokens.Get(); capped && committed.Tokens >= total {
		return "nothing is left of total_tokens"
	} else if capped && committed.Tokens+more.Tokens > total {
		return fmt.Sprintf("its attempts may use %d tokens (attempt_tokens each), and %d are left of total_tokens", more.Tokens, total-committed.Tokens)
	}
	return ""
}
