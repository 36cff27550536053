// Package awake times only the time during which this process runs, so that Ctrl-Z or a closed lid uses up no limit.
package awake

import (
	"sync"
	"time"
)

const (
	step = 100 * time.Millisecond
	// pause is how late a step must be not to count. A wrong guess only gives a little more time.
	pause = 5 * step
	// Gap is how late a timer must be for the process to have been suspended, and not merely busy.
	Gap = 2 * time.Second
)

// Timer is a time.Timer that stands still while the process does.
type Timer struct {
	mutex   sync.Mutex
	timer   *time.Timer
	last    time.Time
	elapsed time.Duration
	stopped bool
}

// AfterFunc calls expired on a goroutine of its own once the process has run for so long.
func AfterFunc(limit time.Duration, expired func()) *Timer {
	t := &Timer{last: time.Now()}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.timer = time.AfterFunc(min(limit, step), func() {
		if t.tick(limit) {
			expired()
		}
	})
	return t
}

func (t *Timer) tick(limit time.Duration) (expired bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.stopped {
		return false
	}
	t.advance()
	t.stopped = t.elapsed >= limit
	if !t.stopped {
		t.timer.Reset(min(limit-t.elapsed, step))
	}
	return t.stopped
}

func (t *Timer) advance() {
	now := time.Now()
	if passed := now.Sub(t.last); passed < pause {
		t.elapsed += passed
	}
	t.last = now
}

// Elapsed returns how long the timer has run.
func (t *Timer) Elapsed() time.Duration {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.stopped {
		t.advance()
	}
	return t.elapsed
}

// Stop ends the timer, and returns how long it ran.
func (t *Timer) Stop() time.Duration {
	elapsed := t.Elapsed()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.stopped = true
	t.timer.Stop()
	return elapsed
}

// Stopwatch returns a timer that never expires.
func Stopwatch() *Timer { return AfterFunc(1<<62, func() {}) }
