package meter

import (
	"slices"
	"sync"
	"time"
)

// delays is the time that an attempt lost to its provider. Delays that overlap count once.
type delays struct {
	mutex sync.Mutex
	// spans are in the order of their starts.
	spans []*span
}

// span has no end while it lasts.
type span struct{ start, end time.Time }

// begin opens a delay, which may have started in the past, and returns what ends it.
func (d *delays) begin(start time.Time) (end func(time.Time)) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	opened := &span{start: start}
	index, _ := slices.BinarySearchFunc(d.spans, start, func(s *span, t time.Time) int { return s.start.Compare(t) })
	d.spans = slices.Insert(d.spans, index, opened)
	return func(at time.Time) {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		opened.end = at
	}
}

func (d *delays) total(now time.Time) time.Duration {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var total time.Duration
	var counted time.Time
	for _, s := range d.spans {
		start, end := s.start, s.end
		if end.IsZero() {
			end = now
		}
		if start.Before(counted) {
			start = counted
		}
		if end.After(start) {
			total, counted = total+end.Sub(start), end
		}
	}
	return total
}
