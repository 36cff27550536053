package manifest

// Units maps a task's name to the number of its unit, from 1. A task that it lacks is a unit of its own.
type Units map[string]int

// Units returns those of the tasks that name one.
func (m Manifest) Units() Units {
	units := Units{}
	for _, task := range m.Tasks {
		if task.Unit != 0 {
			units[task.Name] = task.Unit
		}
	}
	return units
}

// TaskNames returns the tasks' names in order.
func (m Manifest) TaskNames() []string {
	names := make([]string, len(m.Tasks))
	for i, task := range m.Tasks {
		names[i] = task.Name
	}
	return names
}

// Group returns the indexes of each unit's tasks. Units keep the order in which they first appear.
func (u Units) Group(tasks []string) [][]int {
	groups, indexes := make([][]int, 0, len(tasks)), make([]int, len(tasks))
	groupOf := map[int]int{}
	for i, task := range tasks {
		indexes[i] = i
		unit := u[task]
		if group, seen := groupOf[unit]; seen && unit != 0 {
			groups[group] = append(groups[group], i)
			continue
		}
		groupOf[unit], groups = len(groups), append(groups, indexes[i:i+1:i+1])
	}
	return groups
}
