package manifest

import (
	"errors"
	"slices"
)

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
