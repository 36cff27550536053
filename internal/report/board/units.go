package board

import "paircheck/internal/analysis/stats"

// unitsOf groups tasks into units. Two tasks are in one if any of the rows says so, since sources may disagree.
func unitsOf(tasks []string, rows ...*Row) (units [][]string) {
	// joined leads from each task to an earlier one of its unit, or to itself.
	joined := make([]int, len(tasks))
	for i := range joined {
		joined[i] = i
	}
	first := func(task int) int {
		for joined[task] != task {
			task = joined[task]
		}
		return task
	}
	for _, row := range rows {
		if len(row.units) == 0 {
			continue
		}
		for _, unit := range row.units.Group(tasks) {
			for _, task := range unit[1:] {
				a, b := first(unit[0]), first(task)
				joined[max(a, b)] = min(a, b)
			}
		}
	}
	unitOf := make([]int, len(tasks))
	for i, name := range tasks {
		if first(i) == i {
			unitOf[i], units = len(units), append(units, nil)
		}
		unit := unitOf[first(i)]
		units[unit] = append(units[unit], name)
	}
	return units
}

// meanOver is the mean of one of the sums over those of a unit's tasks that have cells in it.
func (r *Row) meanOver(unit []string, of func(*result) sum) stats.Mean {
	var total stats.Mean
	tasks := 0
	for _, name := range unit {
		task := of(r.results[name])
		mean := task.mean()
		total.Spend, total.Solved, tasks = total.Spend+mean.Spend, total.Solved+mean.Solved, tasks+min(task.cells, 1)
	}
	return stats.Mean{Spend: total.Spend / float64(max(1, tasks)), Solved: total.Solved / float64(max(1, tasks))}
}

// means returns meanOver for each unit.
func (r *Row) means(units [][]string, of func(*result) sum) []stats.Mean {
	means := make([]stats.Mean, len(units))
	for i, unit := range units {
		means[i] = r.meanOver(unit, of)
	}
	return means
}

func outcomesOf(r *result) sum { return r.outcomes }
func dollarsOf(r *result) sum  { return r.usd }
func tokensOf(r *result) sum   { return r.tokens }
func spendOf(r *result) sum    { return r.spend }
