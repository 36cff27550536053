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
	runs := attempt.Receipt.SelfReport.Hooks[hookEvent]
	return runs.Passed+runs.Blocked > 0
}

// ToolUsed reports whether the model called a tool in a finished attempt. A name such as mcp__docs stands for all that server's tools.
func ToolUsed(attempt *history.Attempt, tool label.Label) bool {
	is := func(called label.Label) bool {
		return called == tool || strings.HasPrefix(string(called), string(tool)+"__")
	}
	for called := range attempt.Receipt.SelfReport.Tools {
		if is(called) {
			return true
		}
	}
	for _, exchange := range attempt.Exchanges {
		for i := 0; exchange.Reply != nil && i < len(exchange.Reply.Tools); i++ {
			if is(exchange.Reply.Tools[i]) {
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
