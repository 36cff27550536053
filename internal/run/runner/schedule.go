package runner

import (
	"slices"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// schedule picks the next cell to attempt. It reads the run, so the run must not change during a call.
type schedule struct {
	run *history.Run
	// unproven holds the canaries that have yet to pass. No block starts until none is left.
	unproven map[*history.Cell]bool
	// progress says which arms go on, and how far before the next look.
	progress *validity.Progress
	// outOfBudget says that a sequential run has reached its size.
	outOfBudget bool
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
	s := &schedule{
		run: run, progress: validity.NewProgress(run),
		running: map[*history.Cell]int{}, done: map[*history.Cell]bool{}, unproven: map[*history.Cell]bool{},
	}
	for _, canary := range run.Canaries {
		if !s.isDone(canary) {
			s.again, s.unproven[canary] = append(s.again, canary), true
		}
	}
	for _, cell := range run.Cells {
		switch tried := len(cell.Attempts); {
		case s.isDone(cell):
			s.done[cell] = true
		case cell.Unchecked() != nil:
			s.unchecked = append(s.unchecked, cell)
		case tried > 0 && cell.Attempts[tried-1].Excused && !cell.Attempts[tried-1].SetAside:
			s.again = append(s.again, cell)
		default:
			s.waiting = append(s.waiting, cell)
		}
	}
	s.advance()
	return s
}

// advance takes the looks that are due. It reports whether one may be waiting for a cell that has ended, and is not yet settled:
// an outage may still excuse that cell's losses.
func (s *schedule) advance() (held bool) {
	before := s.progress.Looked()
	held = s.progress.AdvanceUntil(func(cell *history.Cell) bool {
		_, running := s.running[cell]
		return running
	})
	if s.progress.Looked() != before && s.progress.Early() {
		s.waiting = slices.DeleteFunc(s.waiting, s.isUnwanted)
	}
	s.again, s.funded = slices.DeleteFunc(s.again, s.isUnwanted), slices.DeleteFunc(s.funded, s.isUnwanted)
	return held
}

func (s *schedule) isUnwanted(cell *history.Cell) bool { return !s.progress.Wants(cell) }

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
	return (s.progress.Over() || s.outOfBudget) && len(s.unchecked) == 0
}

// take returns the next cell. With none, short says why the budget holds it back, if that is why.
// A started block comes first and then a repeated attempt, which keeps a block's arms close in time.
// With explore, a new block goes before a repeated attempt.
func (s *schedule) take(explore bool) (cell *history.Cell, short string) {
	held := s.advance()
	if s.progress.Over() || held && s.run.Manifest.Analysis.Design == manifest.Sequential {
		return nil, ""
	}
	if len(s.funded) == 0 {
		block := 0
		if len(s.unproven) == 0 && len(s.waiting) > 0 && !s.progress.AwaitsLook(s.waiting[0].Block) {
			block = blockSize(s.waiting)
		}
		queue, size := &s.again, min(1, len(s.again))
		if size == 0 || explore && block > 0 && !s.again[0].IsCanary() && s.shortfall(s.waiting[:block]) == "" {
			queue, size = &s.waiting, block
		}
		if size == 0 {
			return nil, ""
		}
		if short := s.shortfall((*queue)[:size]); short != "" {
			return nil, short
		}
		s.funded, *queue = slices.Clone((*queue)[:size]), (*queue)[size:]
	}
	cell, s.funded = s.funded[0], s.funded[1:]
	return cell, ""
}

func (s *schedule) shortfall(cells []*history.Cell) string {
	return validity.Shortfall(s.run.Session.Budget, s.committed(), s.progress.Caps(cells...))
}

// affordsNext reports whether the budget covers whatever goes next.
func (s *schedule) affordsNext() bool {
	next := s.again[:min(1, len(s.again))]
	if len(next) == 0 {
		next = s.waiting[:blockSize(s.waiting)]
	}
	return s.shortfall(next) == ""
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
		left := s.progress.Caps(cell)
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

// lead has an arm go first in the next block, if its cell there has begun before: first attempts must keep their order.
func (s *schedule) lead(arm *manifest.Arm) {
	block := s.waiting[:blockSize(s.waiting)]
	if at := slices.IndexFunc(block, func(cell *history.Cell) bool { return cell.Arm == arm && len(cell.Attempts) > 0 }); at > 0 {
		first := block[at]
		copy(block[1:], block[:at])
		block[0] = first
	}
}

// reopen takes up again a cell that had used up its replacements, if its losses have been excused.
func (s *schedule) reopen(cell *history.Cell) {
	if s.done[cell] && !s.isDone(cell) {
		delete(s.done, cell)
		s.again = append(s.again, cell)
		s.progress.Reopen(cell)
		s.advance()
	}
}

const raiseBudget = "raise the total in `limits`, or lower the cap on an attempt"
