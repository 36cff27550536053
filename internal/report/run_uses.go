package report

import (
	"maps"
	"slices"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// armCells has the counted attempts of each of an arm's cells that has an outcome.
type armCells [][]*history.Attempt

// cellsOf takes the cells in the run's order.
func cellsOf(run *history.Run, arm string, judged []cell.Cell) (cells armCells) {
	for i, recorded := range run.Cells {
		if recorded.Arm.Name == arm && judged[i].Solved.Known() {
			cells = append(cells, CountedAttempts(run, recorded))
		}
	}
	return cells
}

func (c armCells) count(name label.Label, used func(*history.Attempt, label.Label) bool) (cells int) {
	for _, attempts := range c {
		if slices.ContainsFunc(attempts, func(attempt *history.Attempt) bool { return used(attempt, name) }) {
			cells++
		}
	}
	return cells
}

func (c armCells) work() (work event.AddonWork) {
	for _, attempt := range slices.Concat(c...) {
		work.Add(attempt.Receipt)
	}
	return work
}

func (c armCells) hookUse(name label.Label, runs event.HookRuns) verdict.Use {
	use := verdict.Use{Kind: verdict.HookUse, Name: string(name), Cells: c.count(name, validity.HookFired), Of: len(c)}
	if changed, recorded := runs.Changed.Get(); recorded {
		use.Acted = opt.Of(verdict.Acts{Runs: runs.Fired(), Changed: changed, Cells: c.count(name, validity.HookActed)})
	}
	return use
}

func (c armCells) proxyUse() verdict.Use {
	work := c.work().Proxy
	use := verdict.Use{Kind: verdict.ProxyUse, Name: "proxy", Of: len(c), Derived: true}
	acts := verdict.Acts{Runs: work.Requests, Changed: work.Changed}
	use.Cells = c.count("", func(a *history.Attempt, _ label.Label) bool { return a.Receipt.Proxy != nil })
	acts.Cells = c.count("", func(a *history.Attempt, _ label.Label) bool {
		return a.Receipt.Proxy != nil && a.Receipt.Proxy.Changed > 0
	})
	use.Acted = opt.Of(acts)
	return use
}

// usesOf returns how often an arm used what it expects, and the hooks and proxy that it adds.
func usesOf(run *history.Run, index int, own, control armCells) (uses []verdict.Use) {
	arm, first := run.Manifest.Arms[index], run.Manifest.Arms[0]
	runs, theirs := own.work().Hooks, control.work().Hooks
	for _, hook := range arm.Expect.Hooks {
		use := own.hookUse(hook, runs[hook])
		use.Shared = index > 0 && !slices.Contains(first.Expect.Hooks, hook) && actsIn(run, first.Name, hook)
		uses = append(uses, use)
	}
	if arm.Delivery != nil && arm.NeedsProof() && !arm.DiffersIn("agent") {
		for _, hook := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(arm.Delivery.Hooks), maps.Keys(runs))))) {
			use := own.hookUse(hook, runs[hook])
			// A task's own hook for a rare event may run in one arm alone by chance.
			_, inControl := theirs[hook]
			isOwn := slices.Contains(arm.Delivery.Hooks, hook) || !inControl && len(control) > 0 && (2*use.Cells >= use.Of || use.Acted.Or(verdict.Acts{}).Changed > 0)
			if isOwn && !slices.Contains(arm.Expect.Hooks, hook) {
				use.Derived = true
				use.Shared = index > 0 && !arm.SideEffects && !arm.Delivery.ShowsHooks() && use.Acted.Or(verdict.Acts{}).Changed > 0 && actsIn(run, first.Name, hook)
				uses = append(uses, use)
			}
		}
	}
	for _, tool := range arm.Expect.Tools {
		uses = append(uses, verdict.Use{Kind: verdict.ToolUse, Name: string(tool), Cells: own.count(tool, validity.ToolUsed), Of: len(own)})
	}
	if arm.Proxy && (index == 0 || arm.DiffersIn("proxy")) {
		uses = append(uses, own.proxyUse())
	}
	return uses
}

func actsIn(run *history.Run, arm string, hook label.Label) bool {
	return slices.ContainsFunc(run.Attempts, func(attempt *history.Attempt) bool {
		return attempt.Cell.Arm.Name == arm && attempt.Receipt != nil && validity.HookActed(attempt, hook)
	})
}

// deliveryUnproven reports whether nothing shows that a candidate's change reached the model.
func deliveryUnproven(arm, first manifest.Arm, own, control armCells) bool {
	if !arm.NeedsProof() || arm.ProvenBeforehand(first) {
		return false
	}
	if arm.Delivery == nil {
		return true
	}
	ours, theirs := own.work(), control.work()
	for _, hook := range slices.AppendSeq(slices.Collect(maps.Keys(ours.Hooks)), maps.Keys(theirs.Hooks)) {
		if ours.Hooks[hook].Acted() != theirs.Hooks[hook].Acted() && !arm.DiffersIn("agent") {
			return false
		}
	}
	return (ours.Proxy.Changed > 0) == (theirs.Proxy.Changed > 0)
}

// endings counts the attempts that paircheck ended, by why: a limit's key, or quiet.
func (c armCells) endings() map[string]int {
	endings := map[string]int{}
	for _, attempt := range slices.Concat(c...) {
		switch receipt := attempt.Receipt; {
		case receipt.Limit != "":
			endings[string(receipt.Limit)]++
		case receipt.Ending != event.Exited:
			endings[string(receipt.Ending)]++
		}
	}
	return endings
}

// searches counts the web searches that the provider ran.
func (c armCells) searches() (count int64) {
	for _, attempt := range slices.Concat(c...) {
		passes := attempt.Receipt.SelfReport.Usage
		if !attempt.Cell.Arm.MeterOff {
			passes = nil
		}
		for _, exchange := range attempt.Exchanges {
			if exchange.Reply != nil {
				passes = append(passes, exchange.Reply.Usage...)
			}
		}
		for _, pass := range passes {
			count += pass.Searches
		}
	}
	return count
}
