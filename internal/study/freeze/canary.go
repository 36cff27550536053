package freeze

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"paircheck/internal/agent"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
)

const (
	defaultCanaryPrompt = "This is a connection test. Reply with the one word OK, and use no tools."
	canaryRequests      = 10
	canaryTimeout       = manifest.Duration(5 * time.Minute)
)

// Every run fires these hooks, whatever its prompt.
var certainHooks = []label.Label{"SessionStart", "UserPromptSubmit", "BeforeAgent", "BeforeModel"}

// canary returns an arm's canary. A rehearsal has none, since it has no provider to prove.
func (f *freezer) canary(index int, arm frozenArm) *manifest.Canary {
	if !f.study.Canary || f.Rehearsal || slices.Contains(f.FixedOrder.NoCanary, arm.Name) {
		return nil
	}
	task, source := f.study.Tasks[0], arm.source
	prompt := source.Prefixed(cmp.Or(source.CanaryPrompt, defaultCanaryPrompt))
	if source.Settings.Model != "" {
		task = study.Task{} // the arm's own settings, where it has them all
	}
	canary := &manifest.Canary{ID: "canary" + strconv.Itoa(index), Spec: f.spec(arm, task, prompt), Expect: arm.Expect}
	limits := &canary.Spec.Limits
	limits.USD = manifest.CapOf(min(limits.USD.Most(), manifest.CanaryUSD))
	limits.Requests = min(limits.Requests, canaryRequests)
	limits.Timeout = min(limits.Timeout, canaryTimeout)

	// A phrase that comes from the task's prompt cannot be in the canary's request.
	canary.Expect.Present = slices.DeleteFunc(slices.Clone(arm.Expect.Present), func(id label.Label) bool {
		return slices.ContainsFunc(arm.recipe.Probes, func(probe agent.Probe) bool {
			return probe.ID() == id && strings.Contains(f.study.Tasks[0].Prompt(source), probe.Text) && !strings.Contains(prompt, probe.Text)
		})
	})
	if source.CanaryPrompt == "" {
		canary.Expect.Tools = nil
		canary.Expect.Hooks = slices.DeleteFunc(slices.Clone(arm.Expect.Hooks), func(hook label.Label) bool { return !slices.Contains(certainHooks, hook) })
		if len(canary.Expect.Hooks)+len(canary.Expect.Tools) < len(arm.Expect.Hooks)+len(arm.Expect.Tools) {
			f.Warnings = append(f.Warnings, "the canary of arm "+strconv.Quote(arm.Name)+
				" cannot show that its hook or tool works: give it a canary_prompt that makes it fire")
		}
	}
	return canary
}

// checkPrompts finds a phrase that one arm expects in another's prompt, which would void that arm's cells
// and which no canary could show. A study that waives canaries is only warned.
func (f *freezer) checkPrompts(arms []frozenArm) {
	for _, arm := range arms {
		for _, probe := range arm.recipe.Probes {
			at := slices.IndexFunc(f.study.Tasks, func(task study.Task) bool { return strings.Contains(task.Prompt(arm.source), probe.Text) })
			if at < 0 || probe.Kind != agent.RequestContains || !slices.Contains(arm.Expect.Absent, probe.ID()) {
				continue
			}
			err := problem.At(f.study.Tasks[at].Pos(), fmt.Sprintf("the prompt of arm %q holds %.80q, which only another arm expects", arm.Name, probe.Text),
				"expect words that only that arm's change brings")
			if f.study.Canary && !f.Rehearsal {
				f.problems.Add(err)
			} else {
				f.Warnings = append(f.Warnings, err.Error())
			}
		}
	}
}
