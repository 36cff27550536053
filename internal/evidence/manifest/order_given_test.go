package manifest_test

import (
	"fmt"
	"testing"

	"paircheck/internal/evidence/manifest"
)

func TestAGivenOrderMustCoverTheStudy(t *testing.T) {
	m := manifest.Manifest{Repetitions: 1, Tasks: []manifest.Task{{Name: "s"}, {Name: "t"}}, Arms: []manifest.Arm{{Name: "a"}, {Name: "b"}}}
	sound := func() []manifest.Slot {
		return []manifest.Slot{{Task: "t", Arm: "b", ID: "1"}, {Task: "t", Arm: "a", ID: "2"}, {Task: "s", Arm: "a", ID: "3"}, {Task: "s", Arm: "b", ID: "4"}}
	}
	if blocks, err := manifest.GivenOrder(m, sound()); err != nil || fmt.Sprint(blocks) != "[{1 0 [{1 1} {0 2}]} {0 0 [{0 3} {1 4}]}]" {
		t.Errorf("got %v, %v", blocks, err)
	}
	for name, change := range map[string]func([]manifest.Slot) []manifest.Slot{
		"a missing cell":    func(p []manifest.Slot) []manifest.Slot { return p[1:] },
		"a missing block":   func(p []manifest.Slot) []manifest.Slot { return p[2:] },
		"an arm twice":      func(p []manifest.Slot) []manifest.Slot { p[0].Arm = "a"; return p },
		"an unknown arm":    func(p []manifest.Slot) []manifest.Slot { p[0].Arm = "c"; return p },
		"an unknown task":   func(p []manifest.Slot) []manifest.Slot { p[0].Task, p[1].Task = "u", "u"; return p },
		"a late repetition": func(p []manifest.Slot) []manifest.Slot { p[0].Repetition, p[1].Repetition = 1, 1; return p },
	} {
		if _, err := manifest.GivenOrder(m, change(sound())); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
