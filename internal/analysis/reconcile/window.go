package reconcile

import (
	"slices"
	"sort"
	"time"

	"paircheck/internal/evidence/event"
)

// slack allows for the difference between this machine's clock and the provider's.
const slack = 30 * time.Second

// window is a bucket, or several that a request could belong to either of.
type window struct {
	start, end       time.Time
	ledger, provider []event.Charge
}

// windowsOf joins buckets across each edge that a request comes near, since no export says on which side it was counted.
func windowsOf(buckets []event.Bucket, requests []request) (windows []window, uncovered int) {
	endingAfter := func(t time.Time) int {
		return sort.Search(len(buckets), func(i int) bool { return buckets[i].End.After(t) })
	}
	adjoinsNext := func(i int) bool { return i+1 < len(buckets) && buckets[i].End.Equal(buckets[i+1].Start) }
	joinsNext, ledger := make([]bool, len(buckets)), make([][]event.Charge, len(buckets))
	for _, r := range requests {
		first, last := endingAfter(r.start), endingAfter(r.end)
		covered := first <= last && last < len(buckets) && !buckets[first].Start.After(r.start)
		for i := first; covered && i < last; i++ {
			covered = adjoinsNext(i)
		}
		if !covered {
			uncovered++
			continue
		}
		ledger[first] = append(ledger[first], r.charges...)
		for i, end := endingAfter(r.start.Add(-slack)), endingAfter(r.end.Add(slack)); i < end; i++ {
			joinsNext[i] = adjoinsNext(i)
		}
	}
	for i, bucket := range buckets {
		if i == 0 || !joinsNext[i-1] {
			windows = append(windows, window{start: bucket.Start})
		}
		w := &windows[len(windows)-1]
		w.end, w.ledger, w.provider = bucket.End, append(w.ledger, ledger[i]...), append(w.provider, bucket.Charges...)
	}
	return slices.Clip(windows), uncovered
}
