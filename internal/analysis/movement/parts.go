package movement

import (
	"cmp"
	"maps"
	"slices"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/part"
)

// Shift is the difference in one first-level part.
type Shift struct {
	Path   []string `json:"path"`
	Amount Amount   `json:"amount"`
	// Most has the named parts within it that moved most. Their names are free text, so they are not in the JSON.
	Most []Part `json:"-"`
}

const (
	partsNamed = 3
	// leastNamed is the share of all the differences below which a part is not worth naming.
	leastNamed = 0.02
)

// ByPart returns one account less another, the largest difference first. It is nil if their requests have no parts.
func ByPart(before, after *profile.Account, measure metric.Metric) (shifts []Shift) {
	if !before.HasParts() || !after.HasParts() {
		return nil
	}
	moved := map[part.Path]int64{}
	for sign, account := range map[int64]*profile.Account{-1: before, 1: after} {
		for path, amount := range account.Parts {
			moved[path] += sign * amount.In(measure)
		}
	}
	var all int64
	for _, value := range moved {
		all += size(value)
	}
	paths := slices.SortedFunc(maps.Keys(moved), func(a, b part.Path) int {
		return cmp.Or(cmp.Compare(size(moved[b]), size(moved[a])), part.Compare(a, b))
	})
	for _, kind := range part.Kinds() {
		shift := Shift{Path: []string{string(kind)}, Amount: Amount{Metric: measure}}
		for _, path := range paths {
			if path.Kind != kind {
				continue
			}
			shift.Amount.Value += moved[path]
			if path.Name != "" && len(shift.Most) < partsNamed && measure.Rough(moved[path]) != 0 && float64(size(moved[path])) > leastNamed*float64(all) {
				shift.Most = append(shift.Most, Part{path.Below(), Amount{moved[path], measure}})
			}
		}
		if shift.Amount.Value != 0 || len(shift.Most) > 0 {
			shifts = append(shifts, shift)
		}
	}
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(size(b.Amount.Value), size(a.Amount.Value)) })
	return shifts
}

func size(value int64) int64 { return max(value, -value) }

// Line is a line of the difference by part, rounded for people.
type Line struct {
	Part
	// Within says that it is some of the line above.
	Within bool
}

// Lines returns the parts that moved enough to show, each with the named ones within it, and what is in no part.
func (m Movement) Lines() (lines []Line) {
	rough := func(name string, amount Amount) Part {
		return Part{name, Amount{amount.Metric.Rough(amount.Value), amount.Metric}}
	}
	for _, shift := range m.ByPart {
		if own := rough(shift.Path[0], shift.Amount); own.Amount.Value != 0 || len(shift.Most) > 0 {
			lines = append(lines, Line{Part: own})
		}
		for _, named := range shift.Most {
			lines = append(lines, Line{rough(named.Name, named.Amount), true})
		}
	}
	if at := slices.IndexFunc(m.Parts, func(cause Part) bool { return cause.Name == Outside }); at >= 0 && lines != nil {
		lines = append(lines, Line{Part: Part{Titles[Outside], m.Parts[at].Amount}})
	}
	return lines
}
