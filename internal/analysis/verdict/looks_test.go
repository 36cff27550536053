package verdict_test

import (
	"slices"
	"strings"
	"testing"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func (s *study) at(look int) *study {
	s.Analysis.Looks, s.Arms[1].Look = true, look
	return s
}

// withThird adds the arm other, which spends the same on every run.
func (s *study) withThird(spend int64) *study {
	s.Arms = append(s.Arms, verdict.Arm{Name: "other"})
	for _, c := range slices.Clone(s.Cells) {
		if c.Arm == "base" {
			c.Arm = "other"
			setSpend(&c, spend)
			s.Cells = append(s.Cells, c)
		}
	}
	return s
}

// scatter makes lean's spend half as much again, and half, in turn.
func scatter(s *study) {
	for task := range len(s.Cells) / 2 {
		c := s.cell(task, "lean")
		setSpend(c, c.Recorded.Tokens*int64(1+2*(task%2))/2)
	}
}

// course begins a study of so many tasks, and gives it this one's blocks until they or the study end.
func (s *study) course(tasks int, budget event.Budget) *verdict.Course {
	var names []string
	for _, arm := range s.Arms {
		names = append(names, arm.Name)
	}
	course := verdict.NewCourse(s.Analysis, names, verdict.Size{Tasks: tasks, Repetitions: 1}, budget)
	for task := 0; task < len(s.Cells)/len(s.Arms) && !course.Over(); task++ {
		var cells []cell.Cell
		var cost usage.Spend
		for arm, name := range names {
			if c := s.cell(task, name); course.Runs(arm) {
				cells, cost = append(cells, *c), cost.Add(c.Recorded)
			}
		}
		course.Add(cells, cost)
	}
	return course
}

func TestThreeLooks(t *testing.T) {
	absent := func(s *study) { spoil(s.cell(0, "lean"), cell.Absent, 0) }
	for name, c := range map[string]struct {
		study *study
		tasks int
		why   string
	}{
		"saving at the first":        {newStudy(74, 1, 50), 148, "lean stopped at look 1 of 3, as planned in advance: it met both conditions."},
		"one short at the first":     {newStudy(73, 1, 50), 146, ""},
		"saving at the second":       {newStudy(50, 1, 50), 66, "look 2 of 3"},
		"one short at the second":    {newStudy(49, 1, 50), 65, ""},
		"dearer":                     {newStudy(6, 1, 101), 12, "shown to be worse"},
		"dearer, without a bound":    {newStudy(4, 1, 200), 8, ""},
		"equal at the first":         {newStudy(20, 1, 100), 40, ""},
		"equal at the second":        {newStudy(20, 1, 100), 26, "unlikely"},
		"within noise at the first":  {newStudy(20, 1, 92).with(scatter), 40, ""},
		"within noise at the second": {newStudy(20, 1, 92).with(scatter), 26, "unlikely"},
		"beyond noise at the second": {newStudy(20, 1, 86).with(scatter), 26, ""},
		"a missing cell counts":      {newStudy(75, 1, 50).with(absent), 150, ""},
		"all decided":                {newStudy(90, 1, 50).withThird(120), 180, "met both conditions. other stopped"},
		"one undecided":              {newStudy(90, 1, 50).withThird(100), 180, ""},
		"candidates share the level": {newStudy(74, 1, 50).withThird(120), 148, ""},
	} {
		course := c.study.at(0).course(c.tasks, event.Budget{})
		if why := strings.Join(course.Explain(), " "); course.Over() != (c.why != "") || !strings.Contains(why, c.why) {
			t.Errorf("%s: got %v, %q; want %q", name, course.Over(), why, c.why)
		}
	}
}

func TestALookSetsTheBoundsAndIsNamed(t *testing.T) {
	for look, want := range map[int]struct {
		least int
		alpha float64
		name  string
	}{1: {74, 0.0021, "look 1 of 3"}, 2: {50, 0.0097, "look 2 of 3"}, 3: {37, 0.0215, "look 3 of 3"}} {
		got := newStudy(want.least, 1, 80).at(look).compare()
		if !got.Claim.Allowed || got.Look.Or(0) != look || got.Alpha != want.alpha ||
			!strings.Contains(got.Sentence, want.name) || !strings.Contains(got.Claim.Text, want.name+"; 95% confidence, allowing for every look") {
			t.Errorf("look %d: %+v", look, got)
		}
		if !newStudy(want.least-1, 1, 80).at(look).compare().Claim.Blocked(verdict.BlockSuccess) {
			t.Errorf("look %d passes with %d tasks", look, want.least-1)
		}
	}
}

func TestUnreachableWithLooks(t *testing.T) {
	analysis := newStudy(0, 0, 0).at(0).Analysis
	const want = "Use at least 37 tasks, or judge only these tasks with scope: suite, no looks and"
	if warning, _ := verdict.Unreachable(analysis, 36, 1, 1); !strings.Contains(warning, want) {
		t.Errorf("36 tasks: %q", warning)
	}
	if warning, unreachable := verdict.Unreachable(analysis, 37, 1, 1); unreachable {
		t.Error(warning)
	}
}
