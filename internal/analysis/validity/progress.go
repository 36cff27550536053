package validity

import (
	"fmt"
	"slices"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// Progress follows a run along its verdict.Course. The runner, the report and verify all learn from it what comes next.
type Progress struct {
	*verdict.Course
	run  *history.Run
	arms map[string]int
	// blocks holds each block's cells.
	blocks [][]*history.Cell
	// judged counts the blocks that a look before the last has judged.
	judged int
	// dearest is the most that one cell of the course has cost.
	dearest usage.Spend
}

// NewProgress stands at the start of a run, whatever has happened in it.
func NewProgress(run *history.Run) *Progress {
	m := &run.Manifest
	p := &Progress{run: run, arms: map[string]int{}}
	var names []string
	for i, arm := range m.Arms {
		names, p.arms[arm.Name] = append(names, arm.Name), i
	}
	p.Course = verdict.NewCourse(m.Analysis, names, verdict.Size{Tasks: len(m.Tasks), Repetitions: m.Repetitions}, m.Budget)
	p.Study.Units = m.Units()
	rest := run.Cells
	for _, block := range m.Blocks {
		p.blocks, rest = append(p.blocks, rest[:len(block.Cells)]), rest[len(block.Cells):]
	}
	return p
}

// ProgressOf is how far a run has come. A sealed one has ended, if only on its budget.
func ProgressOf(run *history.Run) *Progress {
	p := NewProgress(run)
	p.Advance()
	if run.Sealed && p.sequential() && !p.Over() {
		p.End()
	}
	return p
}

func (p *Progress) sequential() bool { return p.run.Manifest.Analysis.Design == manifest.Sequential }

// Advance takes in the blocks that are done, and the looks that they bring.
func (p *Progress) Advance() { p.AdvanceUntil(func(*history.Cell) bool { return false }) }

// AdvanceUntil is Advance, but it stops before a block that is done and has a busy cell, and reports that.
func (p *Progress) AdvanceUntil(busy func(*history.Cell) bool) (held bool) {
	for !p.Over() && p.Blocks() < len(p.blocks) {
		block, dearest := p.wanted(p.Blocks()), p.dearest
		cells := make([]cell.Cell, len(block))
		for i, recorded := range block {
			var done bool
			cells[i], done = Judge(p.run, recorded)
			if !done {
				return false
			}
			dearest = dearest.Max(costOf(recorded))
		}
		if slices.ContainsFunc(block, busy) {
			return true
		}
		p.dearest = dearest
		if p.Add(cells, costOf(block...)) && p.Early() {
			p.judged = p.Blocks()
		}
	}
	return false
}

// Reopen goes back if an outage has excused an attempt at a cell that it had taken for done.
func (p *Progress) Reopen(recorded *history.Cell) {
	if !recorded.IsCanary() && recorded.Block < p.Blocks() {
		if _, done := Judge(p.run, recorded); !done {
			*p = *NewProgress(p.run)
		}
	}
}

// Wants reports whether a cell's arm goes on.
func (p *Progress) Wants(recorded *history.Cell) bool { return p.Runs(p.arms[recorded.Arm.Name]) }

// Allows reports whether a cell may get an attempt now.
func (p *Progress) Allows(recorded *history.Cell) bool {
	return p.Wants(recorded) && recorded.Block < p.Limit()
}

// AfterLook reports whether a cell comes after the look at which its arm stopped.
func (p *Progress) AfterLook(recorded *history.Cell) bool {
	return !p.Wants(recorded) && recorded.Block >= p.Stops[p.arms[recorded.Arm.Name]].Blocks
}

// IsFinal reports whether an early look has judged a cell. Reopening it would give that look a second chance.
func (p *Progress) IsFinal(recorded *history.Cell) bool {
	return !recorded.IsCanary() && (recorded.Block < p.judged || p.Early() && p.AfterLook(recorded))
}

// AwaitsLook reports whether the blocks before this one are sure to bring a look. Until then, the block may be a waste of money.
func (p *Progress) AwaitsLook(block int) bool {
	if block <= p.Blocks() {
		return false
	}
	var cost usage.Spend
	for before := p.Blocks(); before < block && p.sequential(); before++ {
		cost = cost.Add(costOf(p.wanted(before)...))
	}
	return p.BringsLook(block, cost)
}

func (p *Progress) wanted(block int) []*history.Cell {
	return slices.DeleteFunc(slices.Clone(p.blocks[block]), func(recorded *history.Cell) bool { return !p.Wants(recorded) })
}

// begun counts the blocks up to the last in which an arm that goes on has an attempt.
func (p *Progress) begun() int {
	blocks := len(p.blocks)
	for blocks > p.Blocks() && !slices.ContainsFunc(p.wanted(blocks-1), func(recorded *history.Cell) bool { return len(recorded.Attempts) > 0 }) {
		blocks--
	}
	return blocks
}

// Undone returns the cells that are not done in the blocks that have begun, or else those of the next block.
func (p *Progress) Undone() (cells []*history.Cell) {
	if p.Over() {
		return nil
	}
	for block := p.Blocks(); block < min(max(p.begun(), p.Blocks()+1), len(p.blocks)); block++ {
		for _, recorded := range p.wanted(block) {
			if _, done := Judge(p.run, recorded); !done {
				cells = append(cells, recorded)
			}
		}
	}
	return cells
}

// OutOfBudget reports whether a sequential run, in which no attempt is running, has reached its size.
func (p *Progress) OutOfBudget() bool {
	return p.sequential() && p.begun() > 0 && Shortfall(p.run.Manifest.Budget, p.run.Committed(), p.Caps(p.Undone()...)) != ""
}

// Caps returns what is set aside for one attempt at each cell.
func (p *Progress) Caps(cells ...*history.Cell) (caps usage.Spend) {
	// An attempt without a cap sets aside the smallest amount, so it starts while anything is left of the total.
	uncapped := usage.Spend{USD: 1}
	if p.sequential() {
		// This run cannot go on with a higher total, so its last attempts must not be cut short by this one.
		uncapped = uncapped.Max(p.dearest)
	}
	for _, recorded := range cells {
		limits := recorded.Spec.Limits
		caps = caps.Add(usage.Spend{USD: limits.USD.Or(uncapped.USD), Tokens: limits.Tokens.Or(uncapped.Tokens)})
	}
	return caps
}

// costOf returns what cells have cost so far, lost attempts and unknown spend included.
func costOf(cells ...*history.Cell) (cost usage.Spend) {
	for _, recorded := range cells {
		for _, attempt := range recorded.Attempts {
			cost = cost.Add(attempt.Spend)
			if attempt.AgentEnded() {
				cost = cost.Add(attempt.Unknown()).Add(attempt.Unmetered)
			}
		}
	}
	return cost
}

// Shortfall says why a budget cannot take on more, or is empty if it can.
func Shortfall(budget event.Budget, committed, more usage.Spend) string {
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
