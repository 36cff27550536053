package verdict

import (
	"fmt"
	"math"
	"strings"

	"paircheck/internal/analysis/method"
	"paircheck/internal/evidence/manifest"
)

// LookSizes returns after how many of a study's tasks each look comes. The last is all of them.
func LookSizes(a manifest.Analysis, tasks int) (sizes []int) {
	for _, look := range method.Of(a).Looks {
		sizes = append(sizes, divideUp(look.PercentOfTasks*tasks, 100))
	}
	return sizes
}

// Alpha is the error rate of one bound at a look, or at the end of the study if look is 0.
// Candidates share it, so all bounds hold at once.
func Alpha(a manifest.Analysis, look, candidates int) float64 {
	rules := method.Of(a)
	alpha := rules.Tail
	if look > 0 {
		alpha = rules.Looks[look-1].Tail
	} else if a.Looks {
		alpha = rules.Looks[len(rules.Looks)-1].Tail
	}
	return alpha / float64(max(1, candidates))
}

// Stops reports whether the run ends early at the study's look, because every candidate is decided, and says why.
// Cells beyond the look are left out or Pending. At the last look there is nothing left to stop.
func Stops(study Study) (why string, stops bool) {
	if study.Look < 1 || study.Look >= len(method.Of(study.Analysis).Looks) || len(study.Arms) < 2 {
		return "", false
	}
	// The report of a run that stops here counts absent cells as missing, so the decision must too.
	study.Complete = true
	cells := arrange(study.Cells, study.Arms)
	var decisions []string
	for candidate := 1; candidate < len(study.Arms); candidate++ {
		decision := find(study, pairing{cells, candidate, study.Analysis.Metric, study.Complete}).decision()
		if decision == "" {
			return "", false
		}
		decisions = append(decisions, decision)
	}
	return fmt.Sprintf("The study stopped at %s, as planned in advance: %s.", study.lookName(), strings.Join(decisions, "; ")), true
}

// decision says why more tasks are not worth running for this candidate, or is empty.
func (f *finding) decision() string {
	if f.result.Verdict == Saving {
		return f.candidate.Name + " passed both gates"
	}
	se, known := f.dropped.PerSolved.SE.Get()
	saving := -math.Log(f.dropped.PerSolved.Ratio.Or(1))
	switch {
	case !known || !method.Of(f.Analysis).Looks[f.Look-1].Futile(saving, se):
		return ""
	case saving < 0:
		return f.candidate.Name + " spent more per solved task, so the remaining tasks were unlikely to show a saving"
	}
	return f.candidate.Name + " saved too little for the remaining tasks to be likely to show it"
}

func (s Study) lookName() string {
	return fmt.Sprintf("look %d of %d", s.Look, len(method.Of(s.Analysis).Looks))
}
