package verdict

import (
	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/metric"
)

// pairing is one candidate against the control, in one metric.
type pairing struct {
	*grid
	candidate int
	measure   metric.Metric
	complete  bool
}

func outcomeOf(c *cell.Cell) (solved, known bool) {
	solved, known = c.Solved.Get()
	return solved, known && (c.Status == cell.Valid || c.Status == cell.CostInvalid)
}

func (p pairing) spendOf(c *cell.Cell) (float64, bool) {
	spend, known := p.measure.Of(c)
	return float64(spend), known && c.Status == cell.Valid
}

// notYetRun reports whether an unfinished run has still to reach the pair, which says nothing against either arm.
func (p pairing) notYetRun(control, candidate *cell.Cell) bool {
	return control.Pending || candidate.Pending || !p.complete && (control.Status == cell.Absent || candidate.Status == cell.Absent)
}

// pairs lists what pairOf makes of each block that has been run, by task.
func (p pairing) pairs(pairOf func(task int, control, candidate *cell.Cell) (stats.Pair, bool)) []stats.Task {
	all := make([]stats.Pair, 0, len(p.cells)/p.arms)
	tasks := make([]stats.Task, len(p.tasks))
	for task := range tasks {
		first := len(all)
		for block := p.of(task); len(block) > 0; block = block[p.arms:] {
			if p.notYetRun(block[0], block[p.candidate]) {
				continue
			}
			if pair, ok := pairOf(task, block[0], block[p.candidate]); ok {
				all = append(all, pair)
			}
		}
		tasks[task] = all[first:]
	}
	return tasks
}

// dropped is the first analysis. It drops a pair that lacks an outcome, and the spend of a pair that lacks a spend.
// It also counts the pairs that the second analysis would treat differently.
func (p pairing) dropped() (tasks []stats.Task, incomplete int) {
	tasks = p.pairs(func(_ int, control, candidate *cell.Cell) (stats.Pair, bool) {
		var pair stats.Pair
		var controlJudged, candidateJudged, controlMetered, candidateMetered bool
		pair.Control.Solved, controlJudged = outcomeOf(control)
		pair.Candidate.Solved, candidateJudged = outcomeOf(candidate)
		pair.Control.Spend, controlMetered = p.spendOf(control)
		pair.Candidate.Spend, candidateMetered = p.spendOf(candidate)
		pair.OutcomeOnly = !controlMetered || !candidateMetered
		judged := controlJudged && candidateJudged
		lost, lostKnown := p.measure.OfSpend(candidate.Lost)
		if !judged || pair.OutcomeOnly || lost > 0 || !lostKnown || p.unknown(candidate) > 0 || p.dearerTry(control) > 0 || p.dearerTry(candidate) > 0 {
			incomplete++
		}
		return pair, judged
	})
	return tasks, incomplete
}

// filled is the second analysis. It counts whatever is missing against the candidate.
func (p pairing) filled() []stats.Task {
	dearest := p.dearest()
	return p.pairs(func(task int, control, candidate *cell.Cell) (stats.Pair, bool) {
		return stats.Pair{Control: p.bestCase(control), Candidate: p.worstCase(candidate, 2*dearest[task])}, true
	})
}

func (p pairing) bestCase(control *cell.Cell) stats.Run {
	solved, judged := outcomeOf(control)
	spend, metered := p.spendOf(control)
	if !metered {
		spend = p.recorded(control)
	}
	return stats.Run{Spend: spend + p.dearerTry(control), Solved: solved || !judged}
}

func (p pairing) worstCase(candidate *cell.Cell, assumed float64) stats.Run {
	solved, judged := outcomeOf(candidate)
	spend, metered := p.spendOf(candidate)
	if !metered {
		spend = max(p.recorded(candidate), assumed)
	} else {
		spend += p.unknown(candidate)
	}
	seen, lostKnown := p.measure.OfSpend(candidate.Lost)
	lost := float64(seen)
	if !lostKnown {
		lost = max(lost, assumed)
	}
	return stats.Run{Spend: spend + lost + p.dearerTry(candidate), Solved: solved && judged}
}

// dearerTry is how much more a cell had cost before a usage window cut its block than it did afterwards. Windows cut dear
// runs more often, so leaving that out would flatter an arm that runs away. It counts alike in both arms.
func (p pairing) dearerTry(c *cell.Cell) float64 {
	if p.measure == metric.Time {
		return float64(c.LongerTry)
	}
	spend, _ := p.measure.OfSpend(c.DearerTry)
	return float64(spend)
}

func (p pairing) unknown(c *cell.Cell) float64 {
	spend, _ := p.measure.OfSpend(c.Unknown)
	return float64(spend)
}

func (p pairing) recorded(c *cell.Cell) float64 {
	spend, _ := p.measure.OfSpend(c.Recorded)
	return float64(spend)
}

// dearest returns each task's dearest valid cell in either arm, or the whole study's if it has none.
// What ran after the candidate's last look plays no part, so that the report agrees with that look.
func (p pairing) dearest() []float64 {
	var ofStudy float64
	ofTask := make([]opt.Value[float64], len(p.tasks))
	for task := range ofTask {
		cells := p.of(task)
		for i, c := range cells {
			arm := i % p.arms
			spend, metered := p.spendOf(c)
			if !metered || c.AfterLook || cells[i-arm+p.candidate].AfterLook {
				continue
			}
			ofStudy = max(ofStudy, spend)
			if arm == 0 || arm == p.candidate {
				ofTask[task] = opt.Of(max(ofTask[task].Or(0), spend))
			}
		}
	}
	dearest := make([]float64, len(ofTask))
	for task := range dearest {
		dearest[task] = ofTask[task].Or(ofStudy)
	}
	return dearest
}
