// Package method says which rules judge a run. A run keeps the method that its manifest names,
// so a published bundle verifies with every later release.
//
// The rest of the analysis is written for the latest method, and asks Rules wherever an earlier one differs.
// A new reason or blocker needs nothing here: earlier methods list theirs, and so ignore it.
// To change a rule that exists, add a field to Rules, and give the earlier methods the old value.
package method

import (
	"slices"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
)

// Estimator compares a candidate with the control.
type Estimator func(tasks []stats.Task, level stats.Level) stats.Estimates

// Rules is what a method may change. All else in the analysis is the same for every method so far.
type Rules struct {
	// reasons and blockers list the codes that count. They are nil in the latest method, where all do.
	reasons  []cell.Reason
	blockers []string
	// Replacements is how often a cell's attempt is replaced after an outside event.
	Replacements int
	// Interruptions is how many more of its attempts may be lost to a fault of the machine, or to a signal.
	Interruptions int
	// OutsideFaults replaces a killed agent, and an unsolved attempt that a failed request of any kind may have ended.
	OutsideFaults bool
	// BoundsCutReplies keeps the spend of a cell in which a reply was cut, and counts an estimate for that reply.
	BoundsCutReplies bool
	// AllConversations looks for carried-over cache reads in every request, and not only in the first main one.
	AllConversations bool
	// DistrustsProxies takes a candidate's own endpoint for a place where it may spend unseen.
	DistrustsProxies bool

	Estimators map[manifest.Scope]Estimator
	// Guarded widens the bounds on spend, since real spend is skewed: see stats.Level. It also halves their error rate.
	Guarded bool
}

// first is method 1. It must never change.
var first = Rules{
	reasons: []cell.Reason{
		"interrupted", "launch_failed", "stall", "provider_unavailable", "provider_refused", "zero_work",
		"model_mismatch", "effort_mismatch", "arm_not_delivered", "arm_contaminated", "route_mismatch", "hook_fault",
		"candidate_modified", "protocol_error", "checker_fault", "usage_missing", "usage_unmetered", "unpriced", "change_unused",
	},
	blockers: []string{
		"spend", "success", "unfinished", "rehearsal", "not_metered", "delivery_unproven", "change_unused",
		"cache_carryover", "dollars_higher", "shifted_cost_unknown", "mixed_versions", "review",
	},
	Replacements: 2,
	Estimators:   map[manifest.Scope]Estimator{manifest.ScopeTasks: stats.AcrossTasks, manifest.ScopeSuite: stats.WithinSuite},
}

var second = Rules{
	Replacements: first.Replacements, Interruptions: 5,
	OutsideFaults: true, BoundsCutReplies: true, AllConversations: true, DistrustsProxies: true,
	Estimators: first.Estimators, Guarded: true,
}

func Of(analysis manifest.Analysis) *Rules {
	if analysis.Method == manifest.FirstMethod {
		return &first
	}
	return &second
}

// Estimate takes the indexes of each unit's tasks. A suite's tasks are not a sample, and their runs are independent
// however alike they are, so there the units change nothing.
func (r *Rules) Estimate(scope manifest.Scope, tasks []stats.Task, units [][]int, level stats.Level) stats.Estimates {
	if scope == manifest.ScopeTasks && len(units) < len(tasks) {
		return stats.AcrossUnits(tasks, units, level)
	}
	return r.Estimators[scope](tasks, level)
}

// Counted returns those of an attempt's reasons that count against it. It reuses the slice.
func (r *Rules) Counted(reasons []cell.Reason) []cell.Reason {
	if r.reasons == nil {
		return reasons
	}
	return slices.DeleteFunc(reasons, func(reason cell.Reason) bool { return !slices.Contains(r.reasons, reason.Code()) })
}

// Blocks reports whether a condition with this code can block a claim.
func (r *Rules) Blocks(blocker string) bool {
	return r.blockers == nil || slices.Contains(r.blockers, blocker)
}
