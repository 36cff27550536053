package stats

// AcrossUnits is AcrossTasks for tasks that are not independent. Each unit lists indexes into tasks, and counts as one task
// with the mean of their means. The most influential unit is named by its first task that has pairs.
func AcrossUnits(tasks []Task, units [][]int, level Level) Estimates {
	s, measured := &sample{tasks: make([]summary, 0, len(units))}, 0
	for _, unit := range units {
		pooled, members, pairs := pool(tasks, unit)
		if members == 0 {
			continue
		}
		pooled.others = s.sum
		s.tasks, s.sum = append(s.tasks, pooled), s.sum.plus(pooled.mean)
		s.pairs += pairs
		s.pairsWithSpend += pooled.withSpend
		s.tasksWithSpend += min(pooled.withSpend, 1)
		measured += members
	}
	s.addLater()
	e := s.acrossTasks(level)
	e.Tasks = measured
	return e
}

// pool sums up a unit, and counts its tasks that have pairs, and those pairs. For the guard, a unit has only
// as many runs as its most repeated task: a second task like the first is no new chance to meet a dear run.
func pool(tasks []Task, unit []int) (pooled summary, members, pairs int) {
	var sum amounts
	metered := 0
	for _, index := range unit {
		if len(tasks[index]) == 0 {
			continue
		}
		if members == 0 {
			pooled.index = index
		}
		mean, withSpend := meanOf(tasks[index])
		sum, pooled.withSpend = sum.plus(mean), max(pooled.withSpend, withSpend)
		members, metered, pairs = members+1, metered+min(withSpend, 1), pairs+len(tasks[index])
	}
	pooled.mean = sum.over(metered, members)
	return pooled, members, pairs
}
