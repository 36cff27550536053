package manifest

import (
	"fmt"
	"testing"
)

func TestEveryUnitRunsBeforeAnyRunsTwice(t *testing.T) {
	const seeds = 600
	for _, design := range Designs() {
		m := Manifest{Repetitions: 1, Analysis: Analysis{Design: design}, Arms: make([]Arm, 2)}
		for i, unit := range []int{1, 2, 1, 1, 0, 1, 1, 1, 1, 2} {
			m.Tasks = append(m.Tasks, Task{Name: fmt.Sprint(i), Unit: unit})
		}
		largestFirst := 0
		for m.Seed = 0; m.Seed < seeds; m.Seed++ {
			m.Blocks = DrawOrder(m)
			unit := func(block int) int { return m.Tasks[m.Blocks[block].Task].Unit }
			if err := CheckOrderIsWhole(m); err != nil || unit(0) == unit(1) || unit(1) == unit(2) || unit(0) == unit(2) {
				t.Fatalf("%s: %v in %v", design, err, m.Blocks)
			}
			if unit(0) == 1 {
				largestFirst++
			}
		}
		if largestFirst < seeds/4 || largestFirst > seeds*5/12 {
			t.Errorf("%s: the largest of three units came first %d times in %d", design, largestFirst, seeds)
		}
	}
}
