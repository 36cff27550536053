package fleet

import (
	"slices"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/history"
)

// placement keeps a block on one worker, so that no difference between machines passes for one between arms.
type placement struct {
	members []Member
	// blocks maps each block to its worker, and running each cell that is queued or running.
	blocks  map[int]label.Label
	running map[*history.Cell]label.Label
}

func newPlacement() placement {
	return placement{blocks: map[int]label.Label{}, running: map[*history.Cell]label.Label{}}
}

func takesWork(member Member) bool { return member.Gone == "" && member.Slots > 0 }

func (p *placement) slots() (total int) {
	for _, member := range p.members {
		if takesWork(member) && !member.Overdue {
			total += member.Slots
		}
	}
	return total
}

// leastLoaded returns the worker with the most free slots, even if that number is not positive. It is empty if there is no
// worker.
func (p *placement) leastLoaded() (worker label.Label, free int) {
	load := map[label.Label]int{}
	for _, id := range p.running {
		load[id]++
	}
	for _, member := range p.members {
		if left := member.Slots - load[member.ID]; takesWork(member) && !member.Overdue && (worker == "" || left > free) {
			worker, free = member.ID, left
		}
	}
	return worker, free
}

// canPlace needs a free slot for anything but the rest of a block.
func (p *placement) canPlace(restOfBlock bool) bool {
	worker, free := p.leastLoaded()
	return worker != "" && (free > 0 || restOfBlock)
}

// place returns the worker for a cell's next attempt: its block's, for as long as that takes work.
func (p *placement) place(cell *history.Cell) label.Label {
	worker := p.blocks[cell.Block]
	if !slices.ContainsFunc(p.members, func(member Member) bool { return member.ID == worker && takesWork(member) }) {
		worker, _ = p.leastLoaded()
	}
	p.blocks[cell.Block], p.running[cell] = worker, worker
	return worker
}
