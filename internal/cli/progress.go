package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/phrase"
	"paircheck/internal/base/termtext"
	"paircheck/internal/provider/gate"
	"paircheck/internal/run/mine"
	"paircheck/internal/run/runner"
)

// display is a runner.Observer that shows progress. Its methods may be called from any goroutine.
type display struct {
	Out io.Writer
	// Width returns the terminal's, or 0 if Out is not one.
	Width func() int
	Now   func() time.Time
	// Rehearsal marks spend as not real.
	Rehearsal bool
	// Brief gives a line only to an attempt with a fault, on a terminal or not.
	Brief bool

	mutex sync.Mutex
	begun time.Time
	// doneBefore counts the cells that earlier sessions finished, which say nothing of this one's pace.
	doneBefore  int
	shareBefore float64
	line        string
	asleep      atomic.Bool
}

// liveDisplay writes to standard error, with a live line if that is a terminal.
func liveDisplay() *display {
	return &display{Out: os.Stderr, Width: func() int { return terminalWidth(os.Stderr) }, Now: time.Now}
}

// plainDisplay never has a live line.
func plainDisplay() *display {
	return &display{Out: os.Stderr, Width: func() int { return 0 }, Now: time.Now}
}

func (d *display) Begin(status runner.Status) {
	d.begun, d.doneBefore, d.shareBefore = d.Now(), status.Done, status.Share()
	switch {
	case status.Done == status.Cells:
		d.Notice("This run is already finished. To run the study again, choose another --out.")
		return
	case status.Done > 0 || status.Spent.Tokens > 0:
		d.Notice(fmt.Sprintf("Resuming: %s cells are done, %s.", done(status, " of "), d.spent(status)))
	}
	d.Update(status)
}

func (d *display) Update(status runner.Status) {
	const barWidth = 16
	filled := int(barWidth * status.Share())
	line := fmt.Sprintf("%s done, %d running, %s", done(status, "/"), status.Running, d.spendAndTimeLeft(status))
	d.asleep.Store(!status.WakesAt.IsZero())
	if d.asleep.Load() {
		line = fmt.Sprintf("%s done, asleep until %s, %s", done(status, "/"), status.WakesAt.Local().Format("Mon 15:04"), d.spent(status))
	}
	if len(line)+barWidth+4 <= d.Width() {
		line = "[" + strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled) + "] " + line
	}
	d.draw(line)
}

// done counts the finished cells, of all if their number is more than a ceiling.
func done(status runner.Status, of string) string {
	return fmt.Sprint(status.Done) + phrase.When(!status.OpenEnded, fmt.Sprint(of, status.Cells))
}

// draw replaces the live line, which only a terminal has.
func (d *display) draw(line string) {
	width := d.Width()
	if width == 0 {
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	// A line that wrapped could not be erased.
	d.line = line[:min(len(line), width-1)]
	fmt.Fprint(d.Out, erase+d.line)
}

const erase = "\r\x1b[K"

// Finished prints a line for the attempt. On a terminal, only one with a fault gets a line.
func (d *display) Finished(result runner.Result, status runner.Status) {
	text := fmt.Sprintf("%s, %s, repetition %d: %s", result.Task, result.Arm, result.Repetition, outcome(result))
	switch {
	case result.Canary:
		d.Notice(fmt.Sprintf("Canary of %s: %s", result.Arm, cmp.Or(result.Summary(), "passed")))
	case d.Width() == 0 && !d.Brief:
		d.Notice(fmt.Sprintf("[%s] %s; %s", done(status, "/"), text, d.spendAndTimeLeft(status)))
	case len(result.Reasons) > 0:
		d.Notice(text)
	}
	d.Update(status)
}

func outcome(result runner.Result) string {
	if len(result.Reasons) > 0 {
		return result.Summary()
	}
	text := phrase.When(!result.Solved, "not ") + "solved"
	if result.Ending != "" {
		text += " (" + result.Ending + ")"
	}
	return text
}

func (d *display) Notice(text string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.line != "" {
		fmt.Fprint(d.Out, erase)
	}
	fmt.Fprint(d.Out, termtext.Line(text), "\n", d.line)
}

// End takes the live line away.
func (d *display) End() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.line != "" {
		fmt.Fprint(d.Out, erase)
		d.line = ""
	}
}

func (d *display) spent(status runner.Status) string {
	amount := humanize.Comma(status.Spent.Tokens) + " tokens"
	if dollars, priced := status.Spent.Dollars().Get(); priced {
		amount = dollars.String()
	}
	if d.Rehearsal {
		return amount + " of play money"
	}
	budget := status.Budget.String()
	return amount + phrase.When(budget != "", " of "+budget) + " spent"
}

// spendAndTimeLeft gives the spend so far and, once there is a pace to go by, the time left.
func (d *display) spendAndTimeLeft(status runner.Status) string {
	done, left := status.Share()-d.shareBefore, 1-status.Share()
	if status.Done == d.doneBefore || done <= 0 || left == 0 {
		return d.spent(status)
	}
	estimate := time.Duration(float64(d.Now().Sub(d.begun)-status.Slept) / done * left)
	text := max(estimate.Round(time.Second), time.Second).String()
	if estimate >= 2*time.Minute {
		text = strings.TrimSuffix(estimate.Round(time.Minute).String(), "0s")
	}
	return d.spent(status) + ", " + phrase.When(status.Budget.String() != "", "at most ") + "about " + text + " left"
}

// Gate shows how far the gate has come: a line for each probe that ends, and on a terminal a live one.
func (d *display) Gate(p gate.Progress) {
	probe := fmt.Sprintf("[%d/%d] %s", p.Number, p.Of, p.Probe)
	if p.Verdict != "" {
		d.End()
		d.Notice(fmt.Sprintf("%s: %s", probe, p.Verdict))
	} else {
		d.draw(fmt.Sprintf("%s, %d requests so far", probe, p.Requests))
	}
}

// miningDisplay is a mine.Observer that shows progress.
type miningDisplay struct{ *display }

func (m miningDisplay) Update(p mine.Progress) {
	line := fmt.Sprintf("%d/%d, %d kept", p.Seen, p.Candidates, p.Kept)
	for _, step := range p.Running {
		line += fmt.Sprintf("; %.14s %s", step.Task, step.Phase)
	}
	m.draw(line)
}

// Began prints a line where there is no live one.
func (m miningDisplay) Began(step mine.Step, p mine.Progress) {
	if m.Width() == 0 {
		m.Notice(fmt.Sprintf("[%d/%d] %s: %s", p.Seen, p.Candidates, step.Task, step.Phase))
	}
}

func (m miningDisplay) Tried(outcome mine.Outcome, p mine.Progress) {
	texts := map[mine.Reason]string{"": "kept", mine.Slow: "its tests are slow, so it waits until the rest are done"}
	text := cmp.Or(texts[outcome.Dropped], "dropped: "+outcome.Explain())
	m.Notice(fmt.Sprintf("[%d/%d] %s: %s", p.Seen, p.Candidates, outcome.Task, text))
}
