package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/analysis/delivery"
	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/run/runner"
)

// findings is what one arm's rehearsal showed.
type findings struct {
	problems []Problem
	warnings []string
}

func (c *checker) rehearseArms(ctx context.Context) {
	task := slices.Index(c.statuses, Sound)
	if task < 0 {
		task = max(0, slices.Index(c.statuses, Unproven))
	}
	c.Progress("Rehearsing each arm on " + c.study.Tasks[task].Name + ".")
	found, tried := make([]findings, len(c.Arms)), make([]runner.ArmPreflight, len(c.Arms))
	err := c.temp.RehearseArms(ctx, task, c.Parallel, func(i int, outcome runner.ArmRehearsal) {
		arm := &c.Arms[i]
		tried[i], arm.Hooks = outcome.ArmPreflight, outcome.Hooks
		if c.temp.Manifest.Arms[i].Proxy {
			arm.Proxy = &outcome.Proxy
		}
		if broken, is := errors.AsType[*runner.AddonError](outcome.Refusal); is {
			found[i].problems = problemsOf(string(broken.Code), broken)
		} else if outcome.Refusal != nil {
			found[i].problems = problemsOf(codeRefused, outcome.Refusal)
		} else {
			found[i] = c.judge(i, task, outcome)
			arm.Task, arm.Solved, arm.Reasons = opt.Of(outcome.Result.Task), opt.Of(outcome.Result.Solved), outcome.Result.Reasons
		}
		arm.Status = Passed
		if len(found[i].problems) > 0 {
			arm.Status = Failed
		}
		c.Progress(fmt.Sprintf("arm %s: %s", arm.Name, arm.Status))
	})
	for i := range c.Arms {
		arm := &c.Arms[i]
		for _, fault := range found[i].problems {
			fault.Arm = arm.Name
			c.add(fault)
		}
		if tried[i].Refusal == nil {
			arm.Delivery = delivery.Summarize(&c.temp.Manifest, i)
			c.Warnings = append(c.Warnings, runner.Untried(c.temp.Manifest.Arms[i], tried[i])...)
		}
		c.Warnings = slices.Concat(c.Warnings, found[i].warnings, arm.Delivery.Surprises(arm.Name))
		if c.runsInVain(i, tried) {
			c.Warnings = append(c.Warnings, fmt.Sprintf("in arm %q, the hooks or the proxy ran and changed nothing that the model saw. If that is so on the tasks too, "+
				"no saving can be claimed (change_unused): look for a program that is missing, or declare `side_effects: true`", arm.Name))
		}
		if warning, unproven := runner.Unproven(&c.temp.Manifest, tried, i); unproven && tried[i].Refusal == nil && tried[0].Refusal == nil {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	c.add(problemsOf(codeInvalid, err)...)
}

// runsInVain reports whether an arm's proxy, or the hooks that it expects or adds, ran without acting.
func (c *checker) runsInVain(index int, tried []runner.ArmPreflight) bool {
	arm, own := c.temp.Manifest.Arms[index], tried[index]
	ran, acted := false, false
	for hook, runs := range own.Hooks {
		if _, inControl := tried[0].Hooks[hook]; !inControl || slices.Contains(arm.Expect.Hooks, hook) || slices.Contains(arm.Delivery.Hooks, hook) {
			ran, acted = true, acted || runs.Acted()
		}
	}
	return own.Refusal == nil && tried[0].Refusal == nil && !arm.SideEffects && (ran && !acted || arm.Proxy && own.Proxy.Changed == 0)
}

// fixes says where to look, for the reasons that a rehearsal can show.
var fixes = map[cell.Reason]string{
	cell.ArmNotDelivered: "put the change where this agent reads it, or correct `expect`",
	cell.ArmContaminated: "expect words or tools that only the other arm's change brings",
	cell.HookFault:       "run the hook by hand; what it needs must come from `setup`, `mounts` or `install`",
	cell.AddonFailed:     "what it needs must come from `setup`, `mounts` or `install`",
	cell.ZeroWork:        "the agent must send its requests to the address that paircheck gives it",
	cell.ModelMismatch:   "correct `model` or `also_models`",
}

func (c *checker) judge(index, task int, outcome runner.ArmRehearsal) (found findings) {
	arm, result, sound := c.study.Arms[index], outcome.Result, c.statuses[task] == Sound
	fail := func(code, cause, fix string) {
		found.problems = append(found.problems, Problem{Code: code, Place: arm.Pos("name").String(), Cause: cause, Fix: fix})
	}
	lead := fmt.Sprintf("arm %q, rehearsed on %s", arm.Name, result.Task)
	for _, reason := range result.Reasons {
		// A checker that cannot judge is the task's problem, and listed as that.
		if reason.Code() != cell.CheckerFault || c.statuses[task] != Unsound {
			fail(string(reason.Code()), strings.TrimSuffix(fmt.Sprintf("%s: %s (%s): %s", lead, reason.Meaning(), reason, result.Detail), ": "), cmp.Or(result.Advice, fixes[reason.Code()]))
		}
	}
	if len(result.Reasons) > 0 {
		return found
	}
	if sound && !result.Solved {
		cause := lead + ": the agent was told to run the solution, and the task is not solved"
		if result.Ending != "" {
			cause += " (" + result.Ending + ")"
		}
		// A rehearsal needs a shell tool, which these arms may lack on purpose.
		if settings := arm.SettingsFor(c.study.Tasks[task]); len(settings.Command) > 0 || settings.AllowedTools != nil {
			found.warnings = append(found.warnings, cause+"; that is as it should be only if this agent cannot run shell commands")
		} else {
			fail(codeNotSolved, cause, "look for a hook, setting or limit that stops shell commands; `run --rehearse` and `show` give the transcript")
		}
	}

	frozen := c.temp.Manifest.Arms[index]
	var unused []label.Label
	for _, hook := range frozen.Expect.Hooks {
		switch {
		case outcome.Hooks[hook].Fired() > 0:
		// The default canary expects only the hooks that any prompt fires.
		case frozen.Canary != nil && arm.CanaryPrompt == "" && slices.Contains(frozen.Canary.Expect.Hooks, hook):
			fail(string(cell.ChangeUnused), fmt.Sprintf("%s: no %s hook ran, though every attempt has that event", lead, hook),
				"correct the hook's settings, or `expect.hooks`")
		default:
			unused = append(unused, hook)
		}
	}
	for _, tool := range frozen.Expect.Tools {
		if !validity.ToolUsed(outcome.Attempt, tool) {
			unused = append(unused, tool)
		}
	}
	for _, name := range unused {
		found.warnings = append(found.warnings, fmt.Sprintf("%s: %s was never used, so it is untested; a rehearsal only runs a few shell commands", lead, name))
	}
	return found
}
