package validity

import (
	"strings"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// HookFired reports whether a hook for an event ran to its end in a finished attempt.
func HookFired(attempt *history.Attempt, hookEvent label.Label) bool {
	return attempt.Receipt.SelfReport.Hooks[hookEvent].Fired() > 0
}

// HookActed is HookFired, if the hook also changed what the model saw. Where that was not recorded, it may have.
func HookActed(attempt *history.Attempt, hookEvent label.Label) bool {
	return HookFired(attempt, hookEvent) && attempt.Receipt.SelfReport.Hooks[hookEvent].Changed.Or(1) > 0
}

// ToolUsed reports whether a call of a tool was made in a finished attempt. A name such as mcp__docs stands for all that
// server's tools, and Skill(review) for a plugin's Skill(tools:review) too.
func ToolUsed(attempt *history.Attempt, tool label.Label) bool {
	skill, isSkill := strings.CutPrefix(string(tool), "Skill(")
	is := func(called label.Label) bool {
		return called == tool || called == label.Of(string(tool)) || strings.HasPrefix(string(called), string(tool)+"__") ||
			isSkill && strings.HasPrefix(string(called), "Skill(") && strings.HasSuffix(string(called), ":"+skill)
	}
	said := attempt.Receipt.SelfReport
	for called := range said.Tools {
		if is(called) {
			return true
		}
	}
	// The wire also has the calls of subagents, which not every agent reports.
	calls := map[label.Label]int{}
	for _, exchange := range attempt.Exchanges {
		for i := 0; exchange.Reply != nil && i < len(exchange.Reply.Tools); i++ {
			called := exchange.Reply.Tools[i]
			calls[called] += max(1, exchange.Reply.Repeated[called])
			if is(called) && calls[called] > said.Denied[called] {
				return true
			}
		}
	}
	return false
}

// CanaryFailures returns what a finished canary failed to prove. Unlike a cell, it must use what it expects.
func CanaryFailures(m *manifest.Manifest, canary *history.Attempt) []cell.Reason {
	reasons := Reasons(m, canary)
	if len(reasons) > 0 {
		return reasons
	}
	for _, hook := range canary.Cell.Expect().Hooks {
		if !HookFired(canary, hook) {
			reasons = append(reasons, cell.ChangeUnused.With(string(hook)))
		}
	}
	for _, tool := range canary.Cell.Expect().Tools {
		if !ToolUsed(canary, tool) {
			reasons = append(reasons, cell.ChangeUnused.With(string(tool)))
		}
	}
	return method.Of(m.Analysis).Counted(reasons)
}
