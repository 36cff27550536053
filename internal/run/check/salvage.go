package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/command"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/price"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

// salvage lists what is invalid, and tries the rest, so that one mistake hides no other. An invalid task is left out. After
// any other problem, the tasks are tried without the arms.
func (c *checker) salvage(ctx context.Context, s study.Study, err error) {
	c.study, c.armsValid = &s, true
	failedSetups := map[string]bool{}
	for ctx.Err() == nil {
		beyondTasks := c.dropInvalidTasks(problemsOf(codeInvalid, err), failedSetups)
		if len(s.Tasks) == 0 || beyondTasks && !c.armsValid {
			return
		}
		if beyondTasks {
			s, c.armsValid = withoutArms(s), false
		}
		c.temp, err = runner.NewTempRun(ctx, &s, c.Progress)
		if err == nil {
			return
		}
	}
}

// dropInvalidTasks lists the problems, and leaves out the tasks that have one. It reports whether any belongs to no task.
// failedSetups holds the commands that failed in earlier calls, and gains those that fail now.
func (c *checker) dropInvalidTasks(problems []Problem, failedSetups map[string]bool) (beyondTasks bool) {
	tasks, failedBefore := c.study.Tasks, maps.Clone(failedSetups)
	kept := slices.Clone(tasks)
	for _, found := range problems {
		at := slices.IndexFunc(tasks, func(task study.Task) bool { return belongsTo(found, task) })
		if at < 0 {
			beyondTasks = true
			c.add(found)
			continue
		}
		task := tasks[at]
		setup := task.Setup.Command
		inSetup := setup != "" && found.Place == task.PosOf("setup").String()
		// A shared setup is blamed on its first task only, and would be run again for each of the others.
		if inSetup && failedBefore[setup] {
			kept = slices.DeleteFunc(kept, func(other study.Task) bool { return other.Setup.Command == setup })
			continue
		}
		failedSetups[setup] = failedSetups[setup] || inSetup
		found.Task = task.Name
		c.add(found)
		kept = slices.DeleteFunc(kept, func(other study.Task) bool { return other.Dir == task.Dir })
	}
	c.study.Tasks = kept
	return beyondTasks
}

// belongsTo reports whether a problem is in a task's folder.
func belongsTo(found Problem, task study.Task) bool {
	return strings.HasPrefix(found.Place+"/", task.Pos().File+"/")
}

// withoutArms returns the study with one arm that changes nothing and never starts, and with no budget to fit.
func withoutArms(s study.Study) study.Study {
	const model = "none"
	s.Arms = []study.Arm{{Name: "none", Adapter: command.Adapter{}, Settings: agent.Settings{Model: model, Command: []string{"sh"}}}}
	s.Budget, s.Canary, s.Repetitions, s.Analysis.Metric = event.Budget{}, false, 1, metric.Tokens
	s.OpenEnded = false
	s.Prices = s.Prices.With(price.Table{model: {}})
	return s
}
