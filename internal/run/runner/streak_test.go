package runner

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

func TestStreakExcusesWhatAnOutageMayHaveCaused(t *testing.T) {
	// Attempts are listed as they end: the task, x for lost or + for answered, and the second of the request.
	// Each request takes a second.
	for name, c := range map[string]struct {
		attempts string
		want     int
	}{
		"the last attempts are lost":           {"b+0 ax2 ax4", 2},
		"a later answer ends the trouble":      {"ax0 ax2 b+4", 0},
		"an earlier answer that ends late":     {"ax2 ax4 b+0", 2},
		"an answer between two losses":         {"ax0 ax4 b+2", 1},
		"a task that fails alone":              {"ax0 ax0 b+2 ax4 ax6", 0},
		"one earlier loss proves nothing":      {"ax0 b+2 ax4 ax6", 2},
		"a task that has had a reply":          {"a+0 ax2 ax2 b+4 ax6", 1},
		"both were in flight when it answered": {"ax2 ax2 b+2 ax4", 3},
		"another task is still excused":        {"ax0 ax0 b+2 ax4 cx4", 1},
	} {
		var s streak
		tasks := map[byte]*manifest.Task{'a': {}, 'b': {}, 'c': {}}
		for text := range strings.FieldsSeq(c.attempts) {
			second, _ := strconv.Atoi(text[2:])
			at, reply := time.Unix(int64(second), 0), &event.Reply{Outcome: event.Answered, Millis: 1000}
			attempt := &history.Attempt{
				Cell: &history.Cell{Task: tasks[text[0]]}, Reserved: at,
				Exchanges: []history.Exchange{{Time: at, Request: event.Request{Generates: true}, Reply: reply}},
			}
			if text[1] == '+' {
				s.clear(attempt)
				continue
			}
			reply.Outcome = event.Unavailable
			s.add(attempt)
		}
		if got := len(s.excusable()); got != c.want {
			t.Errorf("%s: %d losses can be excused, want %d", name, got, c.want)
		}
	}
}
