package claude

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
)

// hookLifecycles pairs each hook_started with its hook_response.
type hookLifecycles struct {
	// open holds the hooks at work, by hook_id.
	open map[string]*hookLifecycle
	all  []*hookLifecycle
	// stopped holds those that were stopped from outside since the agent last went on.
	stopped []*hookLifecycle
}

type hookLifecycle struct {
	event, name string
	state       hookState
}

type hookState uint8

const (
	// hookUnfinished is broken, unless the agent was killed.
	hookUnfinished hookState = iota
	// hookLeftRunning is an async hook, which the agent cancels after its result as it exits.
	hookLeftRunning
	hookPassed
	hookBlocked
	hookBroken
)

// hookRefusal is the exit status of a hook that refuses.
const hookRefusal = 2

// hookSignalled are those of one ended by SIGINT, SIGKILL or SIGTERM.
var hookSignalled = []int{130, 137, 143}

func (h *hookLifecycles) started(e jsonl.Event) *hookLifecycle {
	id := e.Text("hook_id")
	if earlier := h.open[id]; earlier != nil {
		earlier.state = hookBroken
	}
	hook := &hookLifecycle{event: e.Text("hook_event"), name: e.Text("hook_name")}
	h.open[id], h.all = hook, append(h.all, hook)
	return hook
}

// progressed returns the hook that an event continues, which is broken if the event does not fit a start.
func (h *hookLifecycles) progressed(e jsonl.Event) *hookLifecycle {
	id := e.Text("hook_id")
	hook, paired := h.open[id]
	if !paired {
		hook = h.started(e)
	}
	if !paired || id == "" || hook.event != e.Text("hook_event") || hook.name != e.Text("hook_name") {
		hook.state = hookBroken
	}
	return hook
}

func (h *hookLifecycles) responded(e jsonl.Event, afterResult bool) {
	hook := h.progressed(e)
	delete(h.open, e.Text("hook_id"))
	if hook.state == hookBroken {
		return
	}
	hook.state = hookOutcome(e, afterResult)
	if hook.state == hookUnfinished || hook.state == hookLeftRunning {
		h.stopped = append(h.stopped, hook)
	}
}

// agentContinued notes that the agent is still working, so the hooks stopped so far were not stopped by its exit.
func (h *hookLifecycles) agentContinued() {
	for _, hook := range h.stopped {
		hook.state = hookBroken
	}
	h.stopped = nil
}

func hookOutcome(e jsonl.Event, afterResult bool) hookState {
	status, _ := jsonl.Field[int](e, "exit_code")
	switch outcome := e.Text("outcome"); {
	case outcome == "cancelled" && afterResult:
		return hookLeftRunning
	case outcome == "cancelled" || slices.Contains(hookSignalled, status):
		return hookUnfinished
	case status == hookRefusal:
		return hookBlocked
	case outcome != "success" || status != 0:
		return hookBroken
	case hookRefuses(cmp.Or(e.Text("stdout"), e.Text("output"))):
		return hookBlocked
	}
	return hookPassed
}

func hookRefuses(stdout string) bool {
	var said jsonl.Event
	if json.Unmarshal([]byte(stdout), &said) != nil {
		return false
	}
	specific, _ := jsonl.Field[jsonl.Event](said, "hookSpecificOutput")
	permission, _ := jsonl.Field[jsonl.Event](specific, "decision")
	return said.Text("decision") == "block" || string(said["continue"]) == "false" ||
		specific.Text("permissionDecision") == "deny" || permission.Text("behavior") == "deny"
}

func (h *hookLifecycles) count(end agent.End) map[label.Label]event.HookRuns {
	var counts map[label.Label]event.HookRuns
	for _, hook := range h.all {
		if hook.state == hookLeftRunning || hook.state == hookUnfinished && end.Killed {
			continue
		}
		if counts == nil {
			counts = map[label.Label]event.HookRuns{}
		}
		name := label.Of(cmp.Or(hook.event, "unknown"))
		runs := counts[name]
		switch hook.state {
		case hookPassed:
			runs.Passed++
		case hookBlocked:
			runs.Blocked++
		default:
			runs.Broken++
		}
		counts[name] = runs
	}
	return counts
}
