package check

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/base/problem"
)

// proof is what the trials of one task came to.
type proof struct {
	status   Status
	problems []Problem
	slow     bool
}

func (c *checker) proveTasks(ctx context.Context) {
	proofs, arms := make([]proof, len(c.study.Tasks)), c.armsWithDistinctFiles()
	var group errgroup.Group
	var done atomic.Int64
	group.SetLimit(c.Parallel)
	for i, task := range c.study.Tasks {
		group.Go(func() error {
			if ctx.Err() == nil {
				proofs[i] = c.prove(ctx, i, arms)
			}
			if ctx.Err() == nil {
				c.Progress(fmt.Sprintf("[%d/%d] task %s: %s", done.Add(1), len(proofs), task.Name, proofs[i].status.words()))
			}
			return nil
		})
	}
	_ = group.Wait() // none fails

	var unproven, slow []string
	for i, proved := range proofs {
		c.statuses = append(c.statuses, proved.status)
		c.add(proved.problems...)
		if proved.status == Unproven {
			unproven = append(unproven, c.study.Tasks[i].Name)
		}
		if proved.slow {
			slow = append(slow, c.study.Tasks[i].Name)
		}
	}
	if len(unproven) > 0 {
		c.Warnings = append(c.Warnings, "without a solution file, nothing shows that a task's check can pass: "+problem.Some(unproven))
	}
	if len(slow) > 0 {
		c.Warnings = append(c.Warnings,
			"the check runs out of time on the untouched workspace, so a failed attempt may wait out check_timeout: "+problem.Some(slow))
	}
}

// armsWithDistinctFiles returns the control, and each arm that starts from other files than those before it.
func (c *checker) armsWithDistinctFiles() []int {
	var distinct []int
	frozen := c.temp.Manifest.Arms
	for i, arm := range c.study.Arms {
		if !slices.ContainsFunc(distinct, func(seen int) bool {
			return frozen[seen].Files == frozen[i].Files && slices.Equal(c.study.Arms[seen].Remove, arm.Remove) &&
				slices.Equal(c.study.Arms[seen].Replaced(), arm.Replaced())
		}) {
			distinct = append(distinct, i)
		}
	}
	return distinct
}

// prove tries a task in full from the control's files, and once from each other arm's,
// since those could solve the task or break its checker, and so fake a difference.
func (c *checker) prove(ctx context.Context, index int, arms []int) proof {
	task, proved := c.study.Tasks[index], proof{status: Unproven}
	for _, arm := range arms {
		found, rounds, prefix := Problem{Task: task.Name, Place: task.Pos().String()}, c.Options.Rounds, ""
		if arm > 0 {
			found.Arm, rounds = c.study.Arms[arm].Name, 1
			prefix = fmt.Sprintf("with the files of arm %q, ", found.Arm)
		}
		switch result, err := Prove(ctx, c.temp.Host, c.temp.Spec(index, arm), rounds); {
		case err != nil:
			found.Code, found.Cause, proved.status = codeNotRun, prefix+"the task cannot be tried: "+err.Error(), NotTried
		case result.Flaw != "":
			found.Code, found.Cause, found.Fix, found.Output, proved.status = string(result.Flaw), prefix+result.Cause, result.Fix, result.Output, Unsound
			if arm > 0 {
				found.Fix = "it is sound with the control's files: look at this arm's `files` and `remove`, and then for flakiness"
			}
		default:
			proved.slow = proved.slow || result.Slow
			if arm == 0 && result.Sound() {
				proved.status = Sound
			}
			continue
		}
		proved.problems = append(proved.problems, found)
		if arm == 0 {
			break
		}
	}
	return proved
}
