package verdict

import (
	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/metric"
)

// Comparison is one candidate against the control.
type Comparison struct {
	Control   string        `json:"control"`
	Candidate string        `json:"candidate"`
	Metric    metric.Metric `json:"metric"`
	Result
	Claim Claim `json:"claim"`
	// Sentence states the verdict with both bounds.
	Sentence string `json:"sentence"`
	// Look is the one that the bounds belong to, in a study with looks.
	Look opt.Value[int] `json:"look"`
	// Alpha is the error rate of each bound.
	Alpha           float64              `json:"alpha"`
	EffectiveTasks  opt.Value[float64]   `json:"effective_tasks"`
	MostInfluential opt.Value[Influence] `json:"most_influential"`
	// Missing is unknown if nothing is missing, so that there was only one analysis.
	Missing opt.Value[Missing] `json:"missing"`
	// Needed is the size of a new study that would probably settle the failed conditions, where that can be said.
	Needed   opt.Value[Size] `json:"needed"`
	Warnings []string        `json:"warnings"`
}

// Influence is the task that moves spend per solved task most.
type Influence struct {
	Task         string  `json:"task"`
	RatioWithout float64 `json:"ratio_without_it"`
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
	cells := arrange(study.Cells, study.Arms)
	comparisons := make([]Comparison, 0, len(study.Arms)-1)
	for candidate := 1; candidate < len(study.Arms); candidate++ {
		p := pairing{cells, candidate, study.Analysis.Metric, study.Complete}
		f := find(study, p)
		if f.result.passesSpend() {
			vanishes := func(changed Study, differs bool) bool {
				return differs && !find(changed, pairing{arrange(changed.Cells, changed.Arms), candidate, p.measure, p.complete}).result.passesSpend()
			}
			f.savesOnlyWarm = p.measure.Info().Priced && vanishes(study.cold())
			f.savesOnlyReported = vanishes(study.meteredControl())
		}
		f.uneven = p.unevenModels()
		comparisons = append(comparisons, f.comparison(cells.tasks))
	}
	return comparisons
}

// Measure returns each candidate's estimates from the pairs that are whole, without judging them.
func Measure(study Study) []stats.Estimates {
	cells := arrange(study.Cells, study.Arms)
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
	alpha              float64
	// measured is the first analysis's estimates, and dropped its result. result is the worse of both analyses.
	measured        stats.Estimates
	dropped, result Result
	missing         opt.Value[Missing]
	// dollarRatio is dollars per solved task. It is only worked out for a saving in tokens.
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
		alpha: Alpha(study.Analysis, study.Look, len(study.Arms)-1),
	}
	tasks, incomplete := p.dropped()
	f.measured = f.estimate(tasks)
	f.dropped = judge(f.measured, study.Analysis.Margin)
	f.result = f.dropped
	if incomplete > 0 {
		filled := judge(f.estimate(p.filled()), study.Analysis.Margin)
		f.result = worse(f.dropped, filled)
		f.missing = opt.Of(Missing{incomplete, f.dropped, filled})
	}
	if f.savesTokens() {
		p.measure = metric.USD
		tasks, _ = p.dropped()
		f.dollarRatio = stableIfKnown(f.estimate(tasks).PerSolved.Value)
	}
	return f
}

func (f *finding) estimate(tasks []stats.Task) stats.Estimates {
	return method.Of(f.Analysis).Estimators[f.Analysis.Scope](tasks, f.alpha)
}

func (f *finding) savesTokens() bool {
	return f.Analysis.Metric.Info().StandsForDollars && f.result.passesSpend()
}

func (f *finding) comparison(taskNames []string) Comparison {
	c := Comparison{
		Control: f.control.Name, Candidate: f.candidate.Name, Metric: f.Analysis.Metric,
		Result: f.result, Claim: f.claim(), Sentence: f.sentence(), Alpha: f.alpha,
		EffectiveTasks: stableIfKnown(f.measured.EffectiveTasks), Missing: f.missing, Needed: f.needed(),
	}
	if f.Look > 0 {
		c.Look = opt.Of(f.Look)
	}
	if most, known := f.measured.Influence.Get(); known {
		c.MostInfluential = opt.Of(Influence{taskNames[most.Task], stable(most.RatioWithout)})
	}
	if f.measured.PerSolved.Deterministic() {
		c.Warnings = append(c.Warnings,
			"The data look deterministic: the ratio of spend shows next to no noise, and real runs always have some.")
	}
	return c
}
