package runner

import (
	"fmt"
	"slices"

	"paircheck/internal/evidence/manifest"
)

// foreseenBlockers says what would block a candidate's claim whatever its results are, while the study can still be changed.
func foreseenBlockers(m manifest.Manifest) (warnings []string) {
	for i := 1; i < len(m.Arms); i++ {
		arm := m.Arms[i]
		warn := func(cause, fix string) {
			warnings = append(warnings, fmt.Sprintf("arm %q %s, so no saving can be claimed: %s", arm.Name, cause, fix))
		}
		switch {
		case arm.Outside != "" || arm.MeterOff:
		case arm.HasOwnEndpoint(m.Arms[0]):
			warn("has its own base_url, which may spend behind the meter",
				"add `outside_spend: none` to it if that server calls no model of its own, and else `outside_spend: reported`")
		case arm.OpenNetwork:
			warn("has an open network, and may spend where the meter cannot see",
				"add `outside_spend: none` to it if it calls no other paid service, and else `outside_spend: reported`")
		}
		otherModel := func(task manifest.Task) bool { return task.Specs[i].Bound() != task.Specs[0].Bound() }
		if m.Analysis.Metric.Info().StandsForDollars && slices.ContainsFunc(m.Tasks, otherModel) {
			warn("uses another model than the control, whose tokens are not worth the same", "write `metric: usd`")
		}
	}
	return warnings
}
