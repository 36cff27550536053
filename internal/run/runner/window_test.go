package runner

import (
	"strings"
	"testing"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

func answeredBy(arm *manifest.Arm, model label.Label) *history.Attempt {
	return &history.Attempt{Cell: &history.Cell{Arm: arm}, Exchanges: []history.Exchange{
		{Request: event.Request{Generates: true, Model: model}, Reply: &event.Reply{Outcome: event.Answered}},
	}}
}

func TestWhenToWake(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		closedFor, resetsIn, want time.Duration
		waits                     int
		within                    bool
	}{
		"at the reset":                  {resetsIn: 5 * time.Hour, want: 5*time.Hour + time.Second/2, within: true},
		"a daily quota":                 {resetsIn: 24 * time.Hour, want: 24*time.Hour + time.Second/2, within: true},
		"a weekly window":               {resetsIn: 72 * time.Hour, want: 72*time.Hour + time.Second/2},
		"no reset time":                 {want: time.Second, within: true},
		"still closed":                  {waits: 3, want: 8 * time.Second, within: true},
		"a reset that is always near":   {waits: 6, resetsIn: time.Second, want: 64 * time.Second, within: true},
		"closed for hours":              {waits: 99, closedFor: 24 * time.Hour, want: longestGuess, within: true},
		"closed for too long":           {waits: 110, closedFor: longestWait, want: longestGuess},
		"a reset that keeps moving off": {waits: 1, closedFor: 20 * time.Hour, resetsIn: 6 * time.Hour, want: 6*time.Hour + time.Second/2},
	} {
		w, resets := window{waits: c.waits}, time.Time{}
		if c.resetsIn > 0 {
			resets = now.Add(c.resetsIn).UTC()
		}
		w.close(answeredBy(&manifest.Arm{}, ""), "", resets, now.Add(-c.closedFor))
		at, within := w.wakeAt(now)
		if at.Sub(now) != c.want || within != c.within {
			t.Errorf("%s: got %s, %t", name, at.Sub(now), within)
		}
		// A time with a monotonic reading would not count the hours for which a lid was closed.
		if strings.Contains(at.String(), "m=") {
			t.Errorf("%s: %s is not by the wall clock", name, at)
		}
	}
}

func TestWhatShowsThatAWindowHasOpened(t *testing.T) {
	closed, sibling, elsewhere := &manifest.Arm{Login: "one"}, &manifest.Arm{Login: "one"}, &manifest.Arm{Login: "two"}
	for name, c := range map[string]struct {
		attempt    *history.Attempt
		lost, open bool
	}{
		"an answer, and then a cut":      {answeredBy(closed, "big"), true, true},
		"only a helper's answer":         {answeredBy(closed, "small"), true, false},
		"the arm got through without it": {answeredBy(closed, "small"), false, true},
		"another arm on the account":     {answeredBy(sibling, "big"), false, true},
		"another account":                {answeredBy(elsewhere, "big"), false, false},
	} {
		w := window{arm: closed, model: "big", closedAt: time.Now(), waits: 2}
		w.observe(c.attempt, c.lost)
		if open := w.closedAt.IsZero() && w.waits == 0; open != c.open {
			t.Errorf("%s: got %t", name, open)
		}
	}
}
