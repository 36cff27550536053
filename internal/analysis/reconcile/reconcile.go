// Package reconcile compares a run's ledger with a provider's export, by model and time.
package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// Tolerance says in words how close two figures must be to match.
const Tolerance = "1% of the ledger's figure, in total and in each row; a row of dollars may also be off by half a cent"

const halfCent = int64(money.Cent / 2)

func near(ledger, provider, floor int64) bool {
	return max(ledger-provider, provider-ledger) <= max(ledger/100, floor)
}

// Comparison is one export against the ledger.
type Comparison struct {
	Provider label.Label      `json:"provider"`
	Kind     event.ExportKind `json:"kind"`
	Files    []digest.Hash    `json:"files"`
	// Matches says that the export covers every request, and that the rows and the total all match.
	Matches bool `json:"matches"`
	// WaitUntil is set if the export falls short, and was saved before the provider's figures were due.
	WaitUntil time.Time `json:"wait_until,omitzero"`
	// ByModel is false if the export is not grouped by model, so that only sums could be compared.
	ByModel bool `json:"by_model"`
	// Uncovered counts the run's requests at times that the export lacks. They are in no row.
	Uncovered int      `json:"requests_not_covered"`
	Rows      []Row    `json:"rows"`
	Total     Figures  `json:"total"`
	Notes     []string `json:"notes"`
}

// Row is one measure of one model in one stretch of time.
type Row struct {
	Start   time.Time   `json:"start"`
	End     time.Time   `json:"end"`
	Model   label.Label `json:"model"`
	Measure string      `json:"measure"`
	Figures
}

// Figures is what both sides counted.
type Figures struct {
	Ledger   Quantity `json:"ledger"`
	Provider Quantity `json:"provider"`
	Matches  bool     `json:"matches"`
}

// Quantity is tokens, or billionths of a dollar.
type Quantity struct {
	count   int64
	dollars bool
}

func (q Quantity) MarshalJSON() ([]byte, error) {
	if q.dollars {
		return json.Marshal(money.USD(q.count))
	}
	return json.Marshal(q.count)
}

type measure struct {
	name string
	of   func(event.Charge) int64
}

func measuresOf(kind event.ExportKind, unsplit bool) []measure {
	output := measure{"output", func(c event.Charge) int64 { return c.Output }}
	switch {
	case kind == event.CostExport:
		return []measure{{"usd", func(c event.Charge) int64 { return int64(c.USD) }}}
	case unsplit:
		return []measure{{"all_input", func(c event.Charge) int64 { return c.Input + c.CacheRead + c.CacheWrite }}, output}
	}
	return []measure{
		{"input", func(c event.Charge) int64 { return c.Input }},
		{"cache_read", func(c event.Charge) int64 { return c.CacheRead }},
		{"cache_write", func(c event.Charge) int64 { return c.CacheWrite }},
		output,
	}
}

// Compare takes an export as Trim returns it.
func Compare(run *history.Run, export event.Export) Comparison {
	requests := requestsTo(export.Provider, run)
	c := compare(requests, export)
	c.explain(requests)
	return c
}

func compare(requests []request, export event.Export) Comparison {
	c := Comparison{Provider: export.Provider, Kind: export.Kind, Files: export.Files}
	c.ByModel = !slices.ContainsFunc(export.Buckets, func(bucket event.Bucket) bool {
		return slices.ContainsFunc(bucket.Charges, func(charge event.Charge) bool { return charge.Item == event.ItemUngrouped })
	})
	windows, uncovered := windowsOf(export.Buckets, requests)
	measures := measuresOf(export.Kind, slices.ContainsFunc(requests, func(r request) bool { return r.unsplit }))
	var ledger, provider int64
	for _, w := range windows {
		c.addRows(w, measures)
	}
	for _, row := range c.Rows {
		ledger, provider = ledger+row.Ledger.count, provider+row.Provider.count
	}
	c.Uncovered, c.Total = uncovered, c.figures(ledger, provider, 0)
	c.Matches = uncovered == 0 && !c.unpriced(requests) && c.Total.Matches && len(c.Rows) > 0 &&
		!slices.ContainsFunc(c.Rows, func(row Row) bool { return !row.Matches })
	return c
}

func (c Comparison) unpriced(requests []request) bool {
	return c.Kind == event.CostExport && slices.ContainsFunc(requests, func(r request) bool { return r.unpriced })
}

// differs reports whether a row or the total has a surplus (+1) or a shortfall (-1).
func (c Comparison) differs(sign int64) bool {
	off := func(f Figures) bool { return !f.Matches && sign*(f.Provider.count-f.Ledger.count) > 0 }
	return off(c.Total) || slices.ContainsFunc(c.Rows, func(row Row) bool { return off(row.Figures) })
}

func (c *Comparison) figures(ledger, provider, floor int64) Figures {
	dollars := c.Kind == event.CostExport
	if !dollars {
		floor = 0
	}
	return Figures{Quantity{ledger, dollars}, Quantity{provider, dollars}, near(ledger, provider, floor)}
}

func (c *Comparison) addRows(w window, measures []measure) {
	byItem := map[label.Label][2][]event.Charge{}
	for side, charges := range [][]event.Charge{w.ledger, w.provider} {
		for _, charge := range charges {
			if !c.ByModel {
				charge.Item = event.ItemUngrouped
			}
			sides := byItem[charge.Item]
			sides[side] = append(sides[side], charge)
			byItem[charge.Item] = sides
		}
	}
	for _, item := range slices.Sorted(maps.Keys(byItem)) {
		for _, m := range measures {
			var sums [2]int64
			for side, charges := range byItem[item] {
				for _, charge := range charges {
					sums[side] += m.of(charge)
				}
			}
			if sums != [2]int64{} {
				c.Rows = append(c.Rows, Row{w.start, w.end, item, m.name, c.figures(sums[0], sums[1], halfCent)})
			}
		}
	}
}

func (c *Comparison) explain(requests []request) {
	note := func(applies bool, text string) {
		if applies {
			c.Notes = append(c.Notes, text)
		}
	}
	note(c.early(), fmt.Sprintf("The provider may not have published all of the run's %s yet. Wait until %s UTC, and export again. This export is not recorded.",
		c.Kind, c.WaitUntil.Format(minute)))
	partial := len(slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return !r.partial }))
	if c.Uncovered > 0 {
		first, last := span(requests)
		note(true, fmt.Sprintf("The export does not cover %d of the run's %d requests. Export all of %s to %s.",
			c.Uncovered, len(requests), first.UTC().Format(time.RFC3339), last.UTC().Format(time.RFC3339)))
	}
	note(!c.ByModel, "The export is not grouped by model, so only sums are compared. Group usage by model, and cost by description (Anthropic) or line_item (OpenAI).")
	note(c.unpriced(requests), "Some of the run's usage has no price, so its dollars cannot match.")
	note(c.differs(+1), "A surplus is what only the provider counted: other traffic on the key, workspace or project, or a higher price.")
	note(c.differs(+1) && partial > 0, fmt.Sprintf("The meter never saw the final usage of %d of the run's requests, which may explain a surplus.", partial))
	note(c.differs(-1) && !c.early(), "A shortfall is what only the ledger counted: an export taken too early or for another key, or a discount.")
}

// slack allows for the difference between this machine's clock and the provider's.
const slack = 30 * time.Second

// window is one bucket, or several that were joined because a request could belong to either.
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
