package runner

import (
	"paircheck/internal/evidence/history"
	"paircheck/internal/study/freeze"
)

// Policy decides which cells a session runs, in what order, and when it stops early.
// Whatever it decides, the budget, the canaries and the looks still hold.
type Policy interface {
	// Order returns the order to freeze. The zero value has it drawn from the seed.
	Order() freeze.FixedOrder
	// Hold is asked before each launch. An error stops the run, which can be resumed.
	Hold(*history.Run) error
	// Next takes the next cell to attempt from the queue. It returns nil if none can start now.
	Next(*Queue) *history.Cell
}

// DefaultPolicy runs every cell in the seed's order. Other policies embed it.
type DefaultPolicy struct{}

func (DefaultPolicy) Order() freeze.FixedOrder { return freeze.FixedOrder{} }

func (DefaultPolicy) Hold(*history.Run) error { return nil }

func (DefaultPolicy) Next(queue *Queue) *history.Cell { return queue.Take() }

// Queue is the cells that are waiting for an attempt.
type Queue struct {
	session *session
	// shortfall says why the budget held the next cell back, if it did.
	shortfall string
}

// Take removes the next cell. It returns nil if there is none, or if the budget cannot cover it.
func (q *Queue) Take() (cell *history.Cell) {
	s := q.session
	s.writer.View(func(*history.Run) { cell, q.shortfall = s.schedule.take(s.exploring()) })
	return cell
}

// TakeWanted is Take, but it drops the cells before the first wanted one. They stay absent in this session,
// so the run cannot be sealed, nor pass a look that needs them.
func (q *Queue) TakeWanted(wanted func(*history.Cell) bool) *history.Cell {
	cell := q.Take()
	for cell != nil && !wanted(cell) {
		q.session.droppedCells = true
		cell = q.Take()
	}
	return cell
}

// RepeatFirst puts the cells that need another attempt ahead of the rest of the current block.
func (q *Queue) RepeatFirst() { q.session.schedule.repeatFirst() }
