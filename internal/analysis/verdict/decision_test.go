package verdict_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/test/testenv"
)

// asks puts a question to the latest method.
func (s *study) asks(question manifest.Question) *study {
	s.Analysis = manifest.DefaultAnalysis().Asking(question)
	return s
}

func within(margin float64) func(*study) {
	return func(s *study) { s.Analysis.SpendMargin = opt.Of(margin) }
}

func TestDecisions(t *testing.T) {
	const saving, better, noWorse = manifest.Saving, manifest.Better, manifest.NoWorse
	evidence := func(e verdict.Evidence) func(*study) { return func(s *study) { s.Evidence = e } }
	unknownSpend := func(s *study) {
		for task := range 60 {
			spoil(s.cell(task, "lean"), cell.CostInvalid, 0)
		}
	}
	for name, c := range map[string]struct {
		study *study
		want  verdict.Decision
		says  string
	}{
		"saves":            {newStudy(100, 1, 70).asks(saving), verdict.Adopt, "Adopt lean: it saves, and success holds."},
		"too small to say": {newStudy(12, 1, 70).asks(saving), verdict.Undecided, "do not show whether it saves"},
		"success unproven": {newStudy(30, 1, 30).asks(saving), verdict.Undecided, "do not show that success holds"},
		"saves nothing":    {newStudy(100, 1, 100).asks(saving), verdict.Drop, "It saves at most 10.8%."},
		"saves nearly all": {newStudy(100, 1, 5).asks(saving), verdict.Adopt, "It saves at most 95.6%."},
		"never works": {newStudy(12, 1, 70).asks(saving).with(func(s *study) {
			for task := range 12 {
				spoil(s.cell(task, "lean"), cell.Invalid, 0)
			}
		}), verdict.Undecided, "Most results are missing."},
		"saves next to nothing":      {newStudy(100, 1, 99).asks(saving), verdict.Drop, "unlikely to save enough"},
		"dearer":                     {newStudy(100, 1, 130).asks(saving), verdict.Reject, "It saves nothing."},
		"cheap and broken":           {newStudy(100, 1, 30).fail("lean", 30).asks(saving), verdict.Reject, "Success fell on t0, t1, t10, t11, t12 and 25 more."},
		"the wrong question":         {newStudy(100, 1, 180).fail("base", 45).asks(saving), verdict.Drop, "ask `question: better`. If spend is what matters: keep base."},
		"solves more":                {newStudy(100, 1, 400).fail("base", 45).asks(better), verdict.Adopt, "it solves more"},
		"at too high a price":        {newStudy(100, 1, 400).fail("base", 45).asks(better).with(within(0.5)), verdict.Reject, "than the margin allows"},
		"at a fair price":            {newStudy(100, 1, 180).fail("base", 45).asks(better).with(within(0.5)), verdict.Adopt, "it solves more"},
		"solves as many":             {newStudy(100, 1, 50).asks(better), verdict.Drop, "unlikely to solve enough more"},
		"unchanged":                  {newStudy(200, 1, 100).asks(noWorse), verdict.Adopt, "it is no worse"},
		"unchanged and small":        {newStudy(12, 3, 100).asks(noWorse), verdict.Undecided, "do not show whether it is no worse"},
		"a quarter dearer":           {newStudy(200, 1, 125).asks(noWorse), verdict.Reject, "than the margin allows"},
		"a wider margin":             {newStudy(200, 1, 125).asks(noWorse).with(within(0.5)), verdict.Adopt, "it is no worse"},
		"four tasks":                 {newStudy(4, 20, 500).asks(saving), verdict.Undecided, "a decision needs 5 tasks"},
		"imported":                   {newStudy(100, 1, 70).asks(saving).with(evidence(verdict.Imported)), verdict.Adopt, "Switch to lean."},
		"self-reported":              {newStudy(100, 1, 70).asks(saving).with(evidence(verdict.SelfReported)), verdict.Undecided, "did not measure"},
		"a rehearsal":                {newStudy(100, 1, 70).asks(saving).with(evidence(verdict.Rehearsal)), verdict.Undecided, "Run a study for real."},
		"what a rehearsal would get": {newStudy(100, 1, 70).asks(saving).with(evidence(verdict.Rehearsal)), verdict.Undecided, `would get "adopt"`},
		"a rehearsal with another doubt": {newStudy(100, 1, 70).asks(saving).with(func(s *study) { s.Evidence, s.Arms[1].DeliveryUnproven = verdict.Rehearsal, true }),
			verdict.Undecided, "the numbers say that it saves"},
		"not delivered": {newStudy(100, 1, 70).asks(saving).with(func(s *study) { s.Arms[1].DeliveryUnproven = true }),
			verdict.Undecided, "nothing proves that the change reached the model"},
		"unfinished":               {newStudy(100, 1, 100).asks(saving).with(func(s *study) { s.Complete = false }), verdict.Undecided, "Finish the run"},
		"assumed spend is no harm": {newStudy(100, 1, 70).asks(saving).with(unknownSpend), verdict.Undecided, "too much is missing"},
	} {
		got := c.study.compare()
		if words := strings.Join([]string{got.Advice.String(), got.Advice.RuledOut, got.Advice.Next}, " "); got.Decision != c.want || !strings.Contains(words, c.says) {
			t.Errorf("%s: got %s, %q; want %s, %q", name, got.Decision, words, c.want, c.says)
		}
	}
}

func TestTheNextStepHasAPrice(t *testing.T) {
	got := newStudy(12, 1, 70).asks(manifest.Saving).compare().Advice
	size, _ := got.Size.Get()
	if got.Price != opt.Of(money.USD(size.Tasks)*170*money.Cent) || !strings.Contains(got.Next, got.Price.Or(0).String()) {
		t.Errorf("got %+v", got)
	}
	if decision := newStudy(size.Tasks, size.Repetitions, 70).asks(manifest.Saving).compare().Decision; decision != verdict.Adopt {
		t.Errorf("the study that it proposes, %s, ends %s", size, decision)
	}
}

func TestTheNextStepNamesABudgetThatBuysIt(t *testing.T) {
	s := newStudy(12, 1, 30).asks(manifest.Saving)
	s.AttemptCap = 2 * money.Dollar
	if got := s.compare().Advice.Next; !strings.Contains(got, "35 tasks with 1 repetition (70 attempts, about $45.50; give it a total_usd of $55.00)") {
		t.Error(got)
	}
}

func TestTheNextStepBuysTasksAndNotRepetitions(t *testing.T) {
	got := newStudy(10, 19, 50).asks(manifest.Saving).compare()
	if got.Advice.Size != opt.Of(verdict.Size{Tasks: 35, Repetitions: 1}) || got.Needed != opt.Of(verdict.Size{Tasks: 35, Repetitions: 19}) {
		t.Errorf("got %v and %v", got.Advice.Size, got.Needed)
	}
}

func TestNoWorseGoesOnWhileEitherConditionMayShowHarm(t *testing.T) {
	s := newStudy(12, 1, 100).fail("lean", 6).asks(manifest.NoWorse)
	s.Analysis.Design, s.Arms[1].Look = manifest.Sequential, 9
	if got := s.compare(); got.Decision != verdict.Undecided {
		t.Error(got.Advice)
	}
}

func TestOneTaskThatIsTheWholeEffectComesFirst(t *testing.T) {
	s := newStudy(40, 1, 100).asks(manifest.Saving)
	setSpend(s.cell(7, "base"), 2000)
	if got := s.compare().Advice.Reason; !strings.HasPrefix(got, "one task, t7, is the whole effect") {
		t.Error(got)
	}
	s = newStudy(40, 1, 70).asks(manifest.Saving)
	setSpend(s.cell(7, "base"), 300)
	if got := s.compare().Advice.Reason; strings.Contains(got, "t7") {
		t.Error(got)
	}
}

func TestAbsurdBoundsAreNotPrinted(t *testing.T) {
	s := newStudy(5, 1, 80).asks(manifest.Saving)
	setSpend(s.cell(0, "lean"), 90_000)
	got := s.compare()
	for _, text := range []string{got.Sentence, got.Claim.Text, got.Advice.HowSure, got.Claim.Why[verdict.BlockSpend]} {
		if !strings.Contains(text, "too uncertain to bound") || strings.Contains(text, "e+") {
			t.Error(text)
		}
	}
}

func TestTimeIsAMetric(t *testing.T) {
	s := newStudy(100, 1, 200).asks(manifest.Saving)
	s.Analysis.Metric = metric.Time
	for i := range s.Cells {
		s.Cells[i].Millis = opt.Of(int64(10_000 - i%2*4000))
	}
	if got := s.compare(); got.Decision != verdict.Adopt || !strings.Contains(got.Advice.Reason, "40% less time") ||
		!strings.Contains(got.Advice.Reason, "In dollars, it spent 100% more per solved task.") {
		t.Error(got.Advice)
	}
}

func TestDecisionProperties(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		tasks := rapid.IntRange(0, 150).Draw(t, "tasks")
		s := newStudy(tasks, rapid.IntRange(1, 2).Draw(t, "repetitions"), rapid.Int64Range(30, 160).Draw(t, "lean")).
			fail(rapid.SampledFrom([]string{"base", "lean"}).Draw(t, "failing"), rapid.IntRange(0, tasks).Draw(t, "failures")).
			asks(rapid.SampledFrom(manifest.Questions()).Draw(t, "question"))
		s.Analysis.Scope = rapid.SampledFrom(manifest.Scopes()).Draw(t, "scope")
		for range min(tasks, rapid.IntRange(0, 4).Draw(t, "changes")) {
			c := &s.Cells[rapid.IntRange(0, len(s.Cells)-1).Draw(t, "cell")]
			setSpend(c, rapid.Int64Range(0, 4000).Draw(t, "spend"))
			c.Status = rapid.SampledFrom([]cell.Status{cell.Valid, cell.CostInvalid, cell.Invalid, cell.Absent}).Draw(t, "status")
		}
		got := s.compare()
		if (got.Decision == verdict.Adopt) != got.Claim.Allowed {
			t.Errorf("decision %s, but claim %+v", got.Decision, got.Claim)
		}
		if got.Decision == verdict.Reject && got.PerSolved.Lower.Or(0) <= 1 && got.Success.Upper.Or(0) >= 0 {
			t.Errorf("rejected without harm: %s", got.Sentence)
		}
		words := strings.Join([]string{got.Advice.String(), got.Advice.HowSure, got.Advice.RuledOut, got.Advice.Next, got.Claim.Text}, " ")
		if got.Advice.Next == "" || slices.ContainsFunc([]string{"NaN", "Inf", "e+", "%!", "--", " -"}, func(odd string) bool { return strings.Contains(words, odd) }) {
			t.Error(words)
		}
	})
}
