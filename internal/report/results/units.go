package results

import (
	"cmp"

	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
)

// enterUnit lets any of a task's rows name its unit.
func (s *sheet) enterUnit(task, unit string, line int) error {
	if unit == "" {
		return nil
	}
	if s.units == nil {
		s.units, s.unitNumbers = manifest.Units{}, map[string]int{}
	}
	number := cmp.Or(s.unitNumbers[unit], len(s.unitNumbers)+1)
	if earlier := s.units[task]; earlier != 0 && earlier != number {
		return s.problem(line, "task "+quote(task)+" is in two units", "give it the same "+report.UnitColumn+" on every row")
	}
	s.unitNumbers[unit], s.units[task] = number, number
	return nil
}
