package manifest

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"paircheck/internal/base/digest"
)

// DrawOrder returns the order of a run. Within each block the arms come in an order that gives every arm
// every position equally often, to within one block.
func DrawOrder(m Manifest) []Block {
	seed := strconv.FormatInt(m.Seed, 10)
	blocks := drawBlocks(m, seed)
	var square [][]int
	for i := range blocks {
		if len(square) == 0 {
			square = latinSquare(len(m.Arms), seed, strconv.Itoa(i))
		}
		block := &blocks[i]
		for _, arm := range square[0] {
			id := digest.OfText("paircheck.cell.v1", seed, m.Study, m.Tasks[block.Task].Name, strconv.Itoa(block.Repetition), m.Arms[arm].Name)
			block.Cells = append(block.Cells, Cell{Arm: arm, ID: string(id[:16])})
		}
		square = square[1:]
	}
	return blocks
}

// drawBlocks puts whole tasks in a random order, or in a sequential design each round of all tasks.
func drawBlocks(m Manifest, seed string) []Block {
	blocks := make([]Block, 0, len(m.Tasks)*m.Repetitions)
	units := m.Units().Group(m.TaskNames())
	if m.Analysis.Design == Sequential {
		for repetition := range m.Repetitions {
			for _, task := range unitsFirst(shuffled(len(m.Tasks), seed, "round", strconv.Itoa(repetition)), units) {
				blocks = append(blocks, Block{Task: task, Repetition: repetition})
			}
		}
		return blocks
	}
	for _, task := range unitsFirst(shuffled(len(m.Tasks), seed, "tasks"), units) {
		for repetition := range m.Repetitions {
			blocks = append(blocks, Block{Task: task, Repetition: repetition})
		}
	}
	return blocks
}

// unitsFirst reorders shuffled tasks so that every unit has one task before any has two. A unit takes the place of the task
// that is listed first in it, whatever its size: otherwise an early look would see too many of the large units.
func unitsFirst(order []int, units [][]int) []int {
	drawn, turn, place := make([]int, len(order)), make([]int, len(order)), make([]int, len(order))
	for at, task := range order {
		drawn[task] = at
	}
	for _, unit := range units {
		for i, task := range slices.SortedFunc(slices.Values(unit), func(a, b int) int { return drawn[a] - drawn[b] }) {
			turn[task], place[task] = i, drawn[unit[0]]
		}
	}
	return slices.SortedFunc(slices.Values(order), func(a, b int) int { return cmp.Or(turn[a]-turn[b], place[a]-place[b]) })
}

// latinSquare returns n orders of n arms, in which each arm takes each position once.
func latinSquare(n int, seed, draw string) [][]int {
	arms := shuffled(n, seed, "arms", draw)
	var rows [][]int
	for _, shift := range shuffled(n, seed, "rows", draw) {
		rows = append(rows, slices.Concat(arms[shift:], arms[:shift]))
	}
	return rows
}

// shuffled sorts 0 to n-1 by hash, which anyone can redo in any language and any later release.
func shuffled(n int, context ...string) []int {
	order, keys := make([]int, n), make([]digest.Hash, n)
	for i := range order {
		order[i], keys[i] = i, digest.OfText(append(slices.Clone(context), strconv.Itoa(i))...)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return order
}

// Slot is one cell of an order that is given, and not drawn.
type Slot struct {
	Task       string
	Repetition int
	Arm, ID    string
}

// GivenOrder returns the blocks of such an order.
func GivenOrder(m Manifest, order []Slot) ([]Block, error) {
	m.Blocks = nil
	for i, slot := range order {
		if i == 0 || slot.Task != order[i-1].Task || slot.Repetition != order[i-1].Repetition {
			task := slices.IndexFunc(m.Tasks, func(task Task) bool { return task.Name == slot.Task })
			m.Blocks = append(m.Blocks, Block{Task: task, Repetition: slot.Repetition})
		}
		block := &m.Blocks[len(m.Blocks)-1]
		arm := slices.IndexFunc(m.Arms, func(arm Arm) bool { return arm.Name == slot.Arm })
		block.Cells = append(block.Cells, Cell{Arm: arm, ID: slot.ID})
	}
	return m.Blocks, CheckOrderIsWhole(m)
}

// CheckOrderIsWhole requires one block for each task and repetition, with every arm once.
func CheckOrderIsWhole(m Manifest) error {
	sound := len(m.Blocks) == len(m.Tasks)*m.Repetitions
	seen := map[[2]int]bool{}
	for _, block := range m.Blocks {
		key, arms := [2]int{block.Task, block.Repetition}, map[int]bool{}
		for _, cell := range block.Cells {
			sound, arms[cell.Arm] = sound && cell.Arm >= 0 && !arms[cell.Arm], true
		}
		sound = sound && !seen[key] && block.Task >= 0 && block.Repetition >= 0 && block.Repetition < m.Repetitions && len(arms) == len(m.Arms)
		seen[key] = true
	}
	if !sound {
		return errors.New("the given order is not one block for each task and repetition, with every arm")
	}
	return nil
}
