// Package movement explains a difference in spend: what was paid for more or less, and in which tasks.
package movement

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/metric"
)

// Movement is a candidate's spend less the control's, over the pairs in which both were metered.
type Movement struct {
	Candidate string `json:"candidate"`
	Pairs     int    `json:"pairs"`
	Total     Amount `json:"total"`
	// Parts add up to Total.
	Parts []Part `json:"parts"`
	// ByPart adds up to Total too, but for what was spent outside the meter.
	ByPart []Shift `json:"by_part,omitzero"`
	// Tasks are those with the largest differences, either way.
	Tasks []Part `json:"tasks"`
}

// Part is a cause or a task, and its share of a difference.
type Part struct {
	Name   string `json:"name"`
	Amount Amount `json:"amount"`
}

// Amount is a signed amount of a metric.
type Amount struct {
	Value  int64
	Metric metric.Metric
}

func (a Amount) MarshalJSON() ([]byte, error) { return []byte(a.Metric.Info().Decimal(a.Value)), nil }

func (a Amount) String() string {
	text := a.Metric.Info().Format(a.Value)
	if a.Value > 0 {
		return "+" + text
	}
	return text
}

const (
	Overhead = "prompt_overhead"
	Requests = "requests"
	Growth   = "context_growth"
	Misses   = "cache_misses"
	Output   = "output"
	Outside  = "outside"
)

// Titles names the causes for people.
var Titles = map[string]string{
	Overhead: "Fixed prompt overhead", Requests: "Number of requests", Growth: "Context growth",
	Misses: "Cache misses", Output: "Output", Outside: "Outside the meter",
}

const tasksNamed = 3

// Between returns the movement from one arm to another, if any pair of their cells has a shape.
func Between(control, candidate string, cells []cell.Cell, measure metric.Metric) (Movement, bool) {
	type block struct {
		task       string
		repetition int
	}
	controls := map[block]*cell.Cell{}
	for i := range cells {
		if c := &cells[i]; c.Arm == control && c.Shape != nil && c.Status == cell.Valid {
			controls[block{c.Task, c.Repetition}] = c
		}
	}
	m := Movement{Candidate: candidate, Total: Amount{Metric: measure}}
	var before, after cell.Shape
	byTask := map[string]int64{}
	for i := 0; i < len(cells) && len(controls) > 0; i++ {
		b := &cells[i]
		if a, paired := controls[block{b.Task, b.Repetition}]; paired && b.Arm == candidate && b.Shape != nil && b.Status == cell.Valid && !b.AfterLook {
			old, _ := measure.Of(a)
			now, _ := measure.Of(b)
			before, after = before.Add(*a.Shape), after.Add(*b.Shape)
			m.Pairs, m.Total.Value, byTask[b.Task] = m.Pairs+1, m.Total.Value+now-old, byTask[b.Task]+now-old
		}
	}
	m.Parts = causes(before, after, m.Total)
	largestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(size(byTask[b]), size(byTask[a])), cmp.Compare(a, b)) }
	for _, task := range slices.SortedFunc(maps.Keys(byTask), largestFirst) {
		if len(m.Tasks) < tasksNamed && byTask[task] != 0 {
			m.Tasks = append(m.Tasks, Part{task, Amount{byTask[task], measure}})
		}
	}
	return m, m.Pairs > 0
}

func causes(before, after cell.Shape, total Amount) []Part {
	// The repeated prompt is a count times a size. The change in the count is valued at the mean of the two sizes.
	var size, sizes float64
	for _, shape := range []cell.Shape{before, after} {
		if shape.Repeats > 0 {
			size, sizes = size+float64(shape.Repeated)/float64(shape.Repeats), sizes+1
		}
	}
	requests := int64(math.Round(float64(after.Repeats-before.Repeats) * size / max(sizes, 1)))
	var parts []Part
	left := total.Value
	add := func(name string, value int64) {
		parts, left = append(parts, Part{name, Amount{value, total.Metric}}), left-value
	}
	add(Overhead, after.Opening-before.Opening+after.Repeated-before.Repeated-requests)
	add(Requests, requests)
	add(Growth, after.Growth-before.Growth)
	add(Misses, after.Misses-before.Misses)
	add(Output, after.Output-before.Output)
	if left != 0 {
		add(Outside, left)
	}
	return parts
}
