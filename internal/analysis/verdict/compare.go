package verdict

import (
	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
)

// Comparison is one candidate against the control.
type Comparison struct {
	Control   string        `json:"control"`
	Candidate string        `json:"candidate"`
	Metric    metric.Metric `json:"metric"`
	// Decision answers Question, and Advice puts it into words.
	Question manifest.Question `json:"question"`
	Decision Decision          `json:"decision"`
	Advice   Advice            `json:"advice"`
	Result
	// Kinds is unknown if no task's tags say what it is.
	Kinds opt.Value[Kinds] `json:"task_kinds"`
	Claim Claim            `json:"claim"`
	// Sentence states the verdict with both bounds.
	Sentence string `json:"sentence"`
	// Look is the one that the bounds belong to, in a study with looks.
	Look opt.Value[int] `json:"look"`
	// Alpha is the error rate of each bound. A guarded bound on spend is worked out at SpendAlpha, to keep that promise.
	Alpha           float64              `json:"alpha"`
	SpendAlpha      float64              `json:"spend_alpha"`
	EffectiveTasks  opt.Value[float64]   `json:"effective_tasks"`
	MostInfluential opt.Value[Influence] `json:"most_influential"`
	// SuccessFellOn names the tasks that the candidate solved less often, worst first, if it solved fewer in all.
	SuccessFellOn []string `json:"success_fell_on"`
	// Missing is unknown if nothing is missing, so that there was only one analysis.
	Missing opt.Value[Missing] `json:"missing"`
	// Needed is the size of a new study that would probably settle the failed conditions, where that can be said.
	Needed   opt.Value[Size] `json:"needed"`
	Warnings []string        `json:"warnings"`
}

// Missing holds both analyses of a comparison in which some pairs lack an outcome or a spend, or lost an attempt.
type Missing struct {
	Pairs   int    `json:"pairs"`
	Dropped Result `json:"dropped"`
	Filled  Result `json:"filled"`
}

// Compare compares each candidate with the control.
func Compare(study Study) []Comparison {
	if len(study.Arms) < 2 {
		return nil
	}
	cells := arrange(study)
	comparisons := make([]Comparison, 0, len(study.Arms)-1)
	for candidate := 1; candidate < len(study.Arms); candidate++ {
		p := pairing{cells, candidate, study.Analysis.Metric, study.Complete}
		f := find(study, p)
		if f.showsSpend() {
			vanishes := func(changed Study, differs bool) bool {
				return differs && !find(changed, pairing{arrange(changed), candidate, p.measure, p.complete}).showsSpend()
			}
			f.savesOnlyWarm = p.measure.Info().Priced && vanishes(study.cold())
			f.savesOnlyReported = vanishes(study.meteredControl())
		}
		f.uneven = p.unevenModels()
		comparisons = append(comparisons, f.comparison())
	}
	return comparisons
}

// Measure returns each candidate's estimates from the pairs that are whole, without judging them.
func Measure(study Study) []stats.Estimates {
	cells := arrange(study)
	var all []stats.Estimates
	for candidate := 1; candidate < len(study.Arms); candidate++ {
		all = append(all, find(study, pairing{cells, candidate, study.Analysis.Metric, study.Complete}).measured)
	}
	return all
}

// finding is the facts of one comparison, from which its claim and its words follow.
type finding struct {
	Study
	control, candidate Arm
	goal               Goal
	level              stats.Level
	pairing            pairing
	// tasks holds the first analysis's pairs.
	tasks []stats.Task
	// measured is the first analysis's estimates, and dropped its result. result is the worse of both analyses.
	measured        stats.Estimates
	dropped, result Result
	missing         opt.Value[Missing]
	// dollarRatio is dollars per solved task. It is only worked out for a saving in tokens, and beside time.
	dollarRatio opt.Value[float64]
	// savesOnlyWarm says that the spend condition fails once carried-over cache reads are repriced.
	savesOnlyWarm bool
	// savesOnlyReported says that it fails without what the control reports having spent outside the meter.
	savesOnlyReported bool
	// uneven lists the models whose versions fell unevenly on the two arms.
	uneven []label.Label
}

func find(study Study, p pairing) *finding {
	f := &finding{
		Study: study, control: study.Arms[0], candidate: study.Arms[p.candidate],
		goal: GoalOf(study.Analysis), level: method.Level(study.Analysis, study.Arms[p.candidate].Look, len(study.Arms)-1), pairing: p,
	}
	tasks, incomplete := p.dropped()
	f.tasks, f.measured = tasks, f.estimate(tasks)
	f.dropped = judge(f.measured, study.Analysis.Margin)
	f.result = f.dropped
	if incomplete > 0 {
		filled := judge(f.estimate(p.filled()), study.Analysis.Margin)
		f.result = worse(f.dropped, filled)
		f.missing = opt.Of(Missing{incomplete, f.dropped, filled})
	}
	if f.savesTokens() || p.measure == metric.Time {
		p.measure = metric.USD
		tasks, _ = p.dropped()
		f.dollarRatio = stableIfKnown(f.estimate(tasks).PerSolved.Value)
	}
	return f
}

func (f *finding) estimate(tasks []stats.Task) stats.Estimates {
	return method.Of(f.Analysis).Estimate(f.Analysis.Scope, tasks, f.pairing.units, f.level)
}

// showsSpend reports whether the question sets a limit on spend, and the bound is within it.
func (f *finding) showsSpend() bool {
	return f.goal.Spend.Known() && f.goal.meetsSpend(f.standing(f.result))
}

func (f *finding) savesTokens() bool {
	return f.Analysis.Metric.Info().StandsForDollars && f.showsSpend()
}

func (f *finding) comparison() Comparison {
	c := Comparison{
		Control: f.control.Name, Candidate: f.candidate.Name, Metric: f.Analysis.Metric, Question: f.goal.Question,
		Result: f.result, Kinds: f.kinds(), Claim: f.claim(), Sentence: f.sentence(), Alpha: f.level.Success, SpendAlpha: f.level.Spend,
		EffectiveTasks: stableIfKnown(f.measured.EffectiveTasks), MostInfluential: f.influence(), SuccessFellOn: f.fallen(),
		Missing: f.missing, Needed: f.needed(),
	}
	if f.candidate.Look > 0 {
		c.Look = opt.Of(f.candidate.Look)
	}
	if f.Analysis.Design == manifest.Sequential {
		c.Alpha, c.SpendAlpha = stable(c.Alpha), stable(c.SpendAlpha)
	}
	if f.measured.PerSolved.Deterministic() {
		c.Warnings = append(c.Warnings,
			"The data look deterministic: the ratio of spend shows next to no noise, and real runs always have some.")
	}
	c.Decision = f.decision(c.Claim)
	c.Advice = f.advice(c)
	return c
}
