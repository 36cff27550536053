package cli

import (
	"fmt"

	"paircheck/internal/provider/gate"
)

// Gate shows how far the gate has come: a line for each probe that ends, and on a terminal a live one.
func (d *Display) Gate(p gate.Progress) {
	probe := fmt.Sprintf("[%d/%d] %s", p.Number, p.Of, p.Probe)
	if p.Verdict != "" {
		d.End()
		d.Notice(fmt.Sprintf("%s: %s", probe, p.Verdict))
	} else if width := d.Width(); width > 0 {
		line := fmt.Sprintf("%s, %d requests so far", probe, p.Requests)
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.line = line[:min(len(line), width-1)]
		fmt.Fprint(d.Out, erase+d.line)
	}
}
