package hookwrap

import (
	"bufio"
	"io"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
)

// exitBlocks is the status by which a hook refuses something on purpose.
const exitBlocks = 2

// damaged is the event under which a line that is no record counts as a broken run.
const damaged label.Label = "damaged_log"

// Count pairs the starts and ends in a log. Killed says that paircheck ended the agent, which
// excuses a start without an end.
func Count(log io.Reader, killed bool) map[label.Label]event.HookRuns {
	counts := tally{}
	running := map[string]label.Label{}
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		var entry record
		if json.Unmarshal(lines.Bytes(), &entry) != nil || entry.Run == "" {
			counts.add(damaged, event.HookRuns{Broken: 1})
			continue
		}
		name := label.Of(entry.Event)
		_, started := running[entry.Run]
		status, ended := entry.Exit.Get()
		switch {
		case !ended && !started:
			running[entry.Run] = name
		case ended && started:
			delete(running, entry.Run)
			counts.add(name, outcome(status))
		default:
			counts.add(name, event.HookRuns{Broken: 1})
		}
	}
	if lines.Err() != nil {
		counts.add(damaged, event.HookRuns{Broken: 1})
	}
	if !killed {
		for _, name := range running {
			counts.add(name, event.HookRuns{Broken: 1})
		}
	}
	return counts
}

func outcome(status int) event.HookRuns {
	switch status {
	case 0:
		return event.HookRuns{Passed: 1}
	case exitBlocks:
		return event.HookRuns{Blocked: 1}
	default:
		return event.HookRuns{Broken: 1}
	}
}

type tally map[label.Label]event.HookRuns

func (t tally) add(name label.Label, runs event.HookRuns) {
	sum := t[name]
	t[name] = event.HookRuns{Passed: sum.Passed + runs.Passed, Blocked: sum.Blocked + runs.Blocked, Broken: sum.Broken + runs.Broken}
}
