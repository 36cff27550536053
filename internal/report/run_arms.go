package report

import (
	"slices"
	"strings"

	"paircheck/internal/analysis/delivery"
	"paircheck/internal/analysis/validity"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// describeArm takes the cells in the run's order.
func describeArm(run *history.Run, index int, judged []cell.Cell) verdict.Arm {
	arm, control := run.Manifest.Arms[index], run.Manifest.Arms[0]
	own, theirs := cellsOf(run, arm.Name, judged), cellsOf(run, control.Name, judged)
	described := verdict.Arm{
		Name: arm.Name, Agent: arm.Agent, AgentVersion: string(arm.Program.Version), Model: models(&run.Manifest, index),
		Provider: arm.Provider.Name, OpenNetwork: arm.OpenNetwork, Login: arm.Login != "",
		OwnEndpoint: arm.HasOwnEndpoint(control), Served: validity.ServedTo(run, arm.Name),
		Outside: arm.Outside, MixedVersions: mixedVersions(run, arm.Name),
		DeliveryUnproven: deliveryUnproven(arm, control, own, theirs), Delivery: delivery.Summarize(&run.Manifest, index), SideEffects: arm.SideEffects,
		Uses: usesOf(run, index, own, theirs), Endings: own.endings(), Searches: opt.Of(own.searches()),
	}
	for _, difference := range arm.Differences {
		described.Differences = append(described.Differences, difference.String())
	}
	return described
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
