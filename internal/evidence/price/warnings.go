package price

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/usage"
)

const (
	oneDay = 24 * time.Hour
	// staleDays is the age from which the list is called old.
	staleDays = 60
	// soon is how far ahead a change or a retirement is announced.
	soon = 30 * oneDay
)

// Warnings says why the list may not be what these models cost, now or soon.
func (l List) Warnings(models []label.Label, now time.Time) (warnings []string) {
	if age := int(now.Sub(l.Read.start) / oneDay); age >= staleDays && len(models) > 0 {
		warnings = append(warnings, fmt.Sprintf("the built-in prices are %d days old (read on %s); "+
			"update paircheck, or give the vendor's current rates under `prices`", age, l.Read))
	}
	current, _ := l.On(now)
	for _, name := range models {
		if end, ends := l.Retired[model.Family(name)]; ends && !now.Before(end.start) {
			warnings = append(warnings, fmt.Sprintf("%s was retired on %s, so its vendor may refuse it or serve another model; choose a current one", name, end))
		} else if ends && end.start.Sub(now) <= soon {
			warnings = append(warnings, fmt.Sprintf("%s retires on %s; finish the run before then, or choose a newer model", name, end))
		}
		for _, from := range l.changeDays() {
			change, changes := current.RatesOf(name).ChangeTo(l.Changes[from].RatesOf(name))
			if changes && now.Before(from.start) && from.start.Sub(now) <= soon {
				warnings = append(warnings, fmt.Sprintf("the list price of %s changes on %s (%s); "+
					"a run counts its dollars and caps at the prices of the day that it began", name, from, change))
			}
		}
	}
	return warnings
}

// ChangeTo describes how later rates differ. A rate that only one side knows is no change.
func (r Rates) ChangeTo(later Rates) (change string, changed bool) {
	prompts := []int64{0}
	for _, band := range slices.Concat(r.LongContext, later.LongContext) {
		prompts = append(prompts, band.Above+1)
	}
	for _, prompt := range prompts {
		after := later.band(prompt).lines(usage.Usage{})
		for i, before := range r.band(prompt).lines(usage.Usage{}) {
			if before.rate.Known() && after[i].rate.Known() && before.rate != after[i].rate {
				change = fmt.Sprintf("%s from $%s to $%s per million tokens", before.key, before.rate.Or(0).Decimal(), after[i].rate.Or(0).Decimal())
				return change + phrase.When(prompt > 0, " of a long request"), true
			}
		}
	}
	if r.Search.Known() && later.Search.Known() && r.Search != later.Search {
		return fmt.Sprintf("a search from $%s to $%s", r.Search.Or(0).Decimal(), later.Search.Or(0).Decimal()), true
	}
	for _, service := range slices.Sorted(maps.Keys(r.Multipliers)) {
		if factor, known := later.Multipliers[service]; known && factor != r.Multipliers[service] {
			return fmt.Sprintf("%s from %g to %g times the standard rates", service, r.Multipliers[service], factor), true
		}
	}
	return "", false
}
