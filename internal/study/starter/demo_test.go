package starter

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

// asAgent runs each command in a shell of its own, as the builtin agent does, and stops at one that fails.
func asAgent(commands ...string) (script string) {
	for _, command := range commands {
		script += shellquote.Join("sh", "-c", command) + "\n"
	}
	return script
}

func TestTheDemoSlipsFailTheirChecksAndCanBeRepaired(t *testing.T) {
	dir := t.TempDir()
	must(t, writeTasks(dir))
	for _, task := range Tasks() {
		t.Run(task, func(t *testing.T) {
			t.Parallel()
			way := ways[task]
			right, wrong := answers(task)
			slipped := asAgent(way.looks...) + asAgent(wrong, way.try)
			if status, output := judge(t, filepath.Join(dir, task), slipped); status != 1 || !strings.Contains(output, "FAIL: ") {
				t.Errorf("after the slip the check exits %d, want 1 and a reason:\n%s", status, output)
			}
			if status, output := judge(t, filepath.Join(dir, task), slipped+asAgent(wrong, way.try, right, way.try)); status != 0 {
				t.Errorf("after the repair the check exits %d:\n%s", status, output)
			}
		})
	}
}

func TestTheDemoModelFavoursNoArm(t *testing.T) {
	const repetitions = 500
	var steps, failures [2]float64
	for _, task := range Tasks() {
		right, _ := answers(task)
		for i, arm := range []string{"baseline", "lean"} {
			if !reflect.DeepEqual(DemoScript(task, arm, 0), DemoScript(task, arm, 0)) {
				t.Errorf("%s, %s: one cell has two scripts", task, arm)
			}
			for repetition := range repetitions {
				commands := DemoScript(task, arm, repetition).Commands
				steps[i] += float64(len(commands))
				if !slices.Contains(commands, right) {
					failures[i]++
				}
			}
		}
	}
	if ratio := steps[1] / steps[0]; ratio < 0.97 || ratio > 1.03 {
		t.Errorf("the arms take %v steps", steps)
	}
	for _, failed := range failures {
		if share := failed / float64(repetitions*len(Tasks())); share < 0.055 || share > 0.08 {
			t.Errorf("the arms fail %v times", failures)
		}
	}
}
