package report

import (
	"slices"
	"strings"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// describeArm takes the cells in the run's order.
func describeArm(run *history.Run, index int, judged []cell.Cell) verdict.Arm {
	arm, control := run.Manifest.Arms[index], run.Manifest.Arms[0]
	described := verdict.Arm{
		Name: arm.Name, Agent: arm.Agent, AgentVersion: string(arm.Program.Version), Model: models(&run.Manifest, index),
		Provider: arm.Provider.Name, OpenNetwork: arm.OpenNetwork, Login: arm.Login != "",
		OwnEndpoint: arm.HasOwnEndpoint(control), Served: validity.ServedTo(run, arm.Name),
		Outside: arm.Outside, MixedVersions: mixedVersions(run, arm.Name),
		DeliveryUnproven: slices.ContainsFunc(arm.Differences, manifest.Difference.IsSetup) && sameExpectations(arm.Expect, control.Expect),
	}
	for _, difference := range arm.Differences {
		described.Differences = append(described.Differences, difference.String())
	}
	count := func(kind string, name label.Label, used func(*history.Attempt, label.Label) bool) {
		use := verdict.Use{Kind: kind, Name: string(name)}
		for i, recorded := range run.Cells {
			if recorded.Arm.Name != arm.Name || !judged[i].Solved.Known() {
				continue
			}
			use.Of++
			if slices.ContainsFunc(CountedAttempts(run, recorded), func(attempt *history.Attempt) bool { return used(attempt, name) }) {
				use.Cells++
			}
		}
		described.Uses = append(described.Uses, use)
	}
	for _, hook := range arm.Expect.Hooks {
		count("hook", hook, validity.HookFired)
		described.Uses[len(described.Uses)-1].Shared = index > 0 && !slices.Contains(control.Expect.Hooks, hook) && firesIn(run, control.Name, hook)
	}
	for _, tool := range arm.Expect.Tools {
		count("tool", tool, validity.ToolUsed)
	}
	return described
}

func firesIn(run *history.Run, arm string, hook label.Label) bool {
	return slices.ContainsFunc(run.Attempts, func(attempt *history.Attempt) bool {
		return attempt.Cell.Arm.Name == arm && attempt.Receipt != nil && validity.HookFired(attempt, hook)
	})
}

// mixedVersions catches a program outside the snapshot that was updated mid-run, such as a wrapper's real agent.
func mixedVersions(run *history.Run, arm string) bool {
	versions := map[label.Label]bool{}
	for _, attempt := range run.Attempts {
		if attempt.Cell.Arm.Name == arm && attempt.Updated {
			return true
		}
		if attempt.Cell.Arm.Name == arm && attempt.Receipt != nil && attempt.Receipt.SelfReport.Version != "" {
			versions[attempt.Receipt.SelfReport.Version] = true
		}
	}
	return len(versions) > 1
}

// sameExpectations reports whether nothing that is expected tells two arms apart.
// The control's own expectation counts: it proves a change that takes something away.
func sameExpectations(a, b manifest.Expect) bool {
	same := func(a, b []label.Label) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	return same(a.Present, b.Present) && same(a.Hooks, b.Hooks) && same(a.Tools, b.Tools)
}

// models names an arm's model, or several where tasks choose their own.
func models(m *manifest.Manifest, arm int) string {
	var names []string
	for _, task := range m.Tasks {
		if name := string(task.Specs[arm].Bound()); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
