package inspect

import (
	"fmt"
	"slices"

	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
)

// Find returns the cells of a task and repetition: the named arm's, or every arm's if arm is empty.
func Find(cells []cell.Cell, task, arm string, repetition int) ([]cell.Cell, error) {
	cells, err := named(cells, "task", task, func(c cell.Cell) string { return c.Task })
	if err == nil && arm != "" {
		cells, err = named(cells, "arm", arm, func(c cell.Cell) string { return c.Arm })
	}
	if err != nil {
		return nil, err
	}
	last := slices.MaxFunc(cells, func(a, b cell.Cell) int { return a.Repetition - b.Repetition }).Repetition
	cells = slices.DeleteFunc(cells, func(c cell.Cell) bool { return c.Repetition != repetition })
	if len(cells) == 0 {
		return nil, problem.New(fmt.Sprintf("the run has no repetition %d", repetition), fmt.Sprintf("they count from 0, and the last is %d", last))
	}
	return cells, nil
}

func named(cells []cell.Cell, kind, name string, nameOf func(cell.Cell) string) (found []cell.Cell, _ error) {
	var names []string
	for _, c := range cells {
		names = append(names, nameOf(c))
		if nameOf(c) == name {
			found = append(found, c)
		}
	}
	if len(found) == 0 {
		slices.Sort(names)
		return nil, problem.New(fmt.Sprintf("the run has no %s %q", kind, name), problem.Suggest(name, slices.Compact(names)))
	}
	return found, nil
}

// Text returns a part of an attempt, which counts from 1. With 0 it is the last attempt.
func (c Cell) Text(attempt int, part Part) (Text, error) {
	if attempt == 0 {
		attempt = len(c.History)
	}
	if attempt < 1 || attempt > len(c.History) {
		return Text{}, problem.New(fmt.Sprintf("the cell has no such attempt: it has had %d", len(c.History)), "leave out --part to see them")
	}
	for _, text := range c.History[attempt-1].Texts {
		if text.Part == part {
			return text, nil
		}
	}
	return Text{}, problem.New(fmt.Sprintf("attempt %d has no %s text", attempt, part), "leave out --part to see what it has")
}
