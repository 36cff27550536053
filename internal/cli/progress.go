package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/termtext"
	"paircheck/internal/run/runner"
)

// Display implements runner.Observer. Its methods may be called from any goroutine.
type Display struct {
	Out io.Writer
	// Width returns the terminal's, or 0 if Out is not one.
	Width func() int
	Now   func() time.Time
	// Rehearsal marks spend as pretended.
	Rehearsal bool

	mutex sync.Mutex
	begun time.Time
	// doneBefore counts the cells that earlier sessions finished, which say nothing of this one's pace.
	doneBefore int
	line       string
}

// Begin implements runner.Observer.
func (d *Display) Begin(status runner.Status) {
	d.begun, d.doneBefore = d.Now(), status.Done
	switch {
	case status.Done == status.Cells:
		d.Notice("This run is already finished. To run the study again, choose another --out.")
		return
	case status.Done > 0 || status.Spent.Tokens > 0:
		d.Notice(fmt.Sprintf("Resuming: %d of %d cells are done, %s.", status.Done, status.Cells, d.spent(status)))
	}
	d.Update(status)
}

// Update implements runner.Observer.
func (d *Display) Update(status runner.Status) {
	width := d.Width()
	if width == 0 {
		return
	}
	const barWidth = 16
	filled := barWidth * status.Done / max(status.Cells, 1)
	line := fmt.Sprintf("%d/%d done, %d running, %s", status.Done, status.Cells, status.Running, d.outlook(status))
	if len(line)+barWidth+4 <= width {
		line = "[" + strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled) + "] " + line
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	// A line that wrapped could not be erased.
	d.line = line[:min(len(line), width-1)]
	fmt.Fprint(d.Out, erase+d.line)
}

const erase = "\r\x1b[K"

// Finished implements runner.Observer. On a terminal, only an attempt with a fault gets a line.
func (d *Display) Finished(result runner.Result, status runner.Status) {
	text := fmt.Sprintf("%s, %s, repetition %d: %s", result.Task, result.Arm, result.Repetition, outcome(result))
	switch {
	case result.Canary:
		d.Notice(fmt.Sprintf("Canary of %s: %s", result.Arm, cmp.Or(result.Summary(), "passed")))
	case d.Width() == 0:
		d.Notice(fmt.Sprintf("[%d/%d] %s; %s", status.Done, status.Cells, text, d.outlook(status)))
	case len(result.Reasons) > 0:
		d.Notice(text)
	}
	d.Update(status)
}

func outcome(result runner.Result) string {
	text := "not solved"
	if len(result.Reasons) > 0 {
		return result.Summary()
	} else if result.Solved {
		text = "solved"
	}
	if result.Ending != "" {
		text += " (" + result.Ending + ")"
	}
	return text
}

// Notice implements runner.Observer.
func (d *Display) Notice(text string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.line != "" {
		fmt.Fprint(d.Out, erase)
	}
	fmt.Fprint(d.Out, termtext.Line(text), "\n", d.line)
}

// End takes the live line away.
func (d *Display) End() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.line != "" {
		fmt.Fprint(d.Out, erase)
		d.line = ""
	}
}

func (d *Display) spent(status runner.Status) string {
	amount := humanize.Comma(status.Spent.Tokens) + " tokens"
	if dollars, priced := status.Spent.Dollars().Get(); priced {
		amount = dollars.String()
	}
	if d.Rehearsal {
		return amount + " of play money"
	}
	return amount + " spent"
}

// outlook gives the spend so far and, once there is a pace to go by, the time left.
func (d *Display) outlook(status runner.Status) string {
	done, left := status.Done-d.doneBefore, status.Cells-status.Done
	if done == 0 || left == 0 {
		return d.spent(status)
	}
	estimate := d.Now().Sub(d.begun) / time.Duration(done) * time.Duration(left)
	text := max(estimate.Round(time.Second), time.Second).String()
	if estimate >= 2*time.Minute {
		text = strings.TrimSuffix(estimate.Round(time.Minute).String(), "0s")
	}
	return d.spent(status) + ", about " + text + " left"
}
