package cli

import (
	"fmt"

	"paircheck/internal/run/mine"
)

// miningDisplay implements miner.Observer on a display.
type miningDisplay struct{ Display *Display }

// Update implements miner.Observer.
func (m miningDisplay) Update(p mine.Progress) {
	d, width := m.Display, m.Display.Width()
	if width == 0 {
		return
	}
	line := fmt.Sprintf("%d/%d commits, %d kept, %d being tested", p.Seen, p.Commits, p.Kept, p.Running)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.line = line[:min(len(line), width-1)]
	fmt.Fprint(d.Out, erase+d.line)
}

// Tried implements miner.Observer.
func (m miningDisplay) Tried(outcome mine.Outcome, p mine.Progress) {
	text := "kept"
	if outcome.Dropped != "" {
		text = "dropped: " + outcome.Dropped.Explain()
	}
	m.Display.Notice(fmt.Sprintf("[%d/%d] %s: %s", p.Seen, p.Commits, outcome.Task, text))
}
