package direct

import (
	"fmt"
	"math"
	"slices"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/trace"
)

// Sample is what an arm's main loop sent on one task: first, and after one tool call.
type Sample struct {
	Model   label.Label
	Caching trace.Caching
	// Second is nil if the agent made no call.
	First, Second []part.Block
	// Others counts its subagents' and side requests.
	Others int
}

// leastPerCall is above what ids and timings make two results differ by.
const leastPerCall = 4

// CompareRequests adds each candidate's comparison. samples holds each arm's, task by task.
func (e *Estimate) CompareRequests(design forecast.Design, samples [][]Sample, typical Typical, prices price.Table) {
	e.Typical = &typical
	for arm := 1; arm < len(samples); arm++ {
		c := Comparison{Control: design.Arms[0], Candidate: design.Arms[arm]}
		parts, tasks := map[part.Path]float64{}, float64(len(e.Tasks))
		var perRequest, perCall float64
		var byTask []float64
		others := 0
		for task, own := range samples[arm] {
			base := samples[0][task]
			for _, block := range own.First {
				parts[block.Path] += tokensOf(block) / tasks
			}
			for _, block := range base.First {
				parts[block.Path] -= tokensOf(block) / tasks
			}
			byTask = append(byTask, tokensOf(own.First...)-tokensOf(base.First...))
			perRequest, others = perRequest+byTask[task]/tasks, others+own.Others-base.Others
			if own.Second != nil && base.Second != nil {
				perCall += (tokensOf(own.Second...) - tokensOf(base.Second...) - byTask[task]) / tasks
			}
		}
		if math.Abs(perCall) < leastPerCall {
			perCall = 0
		}
		c.TokensPerRequest, c.TokensPerCall, c.Parts = opt.Of(int64(math.Round(perRequest))), int64(math.Round(perCall)), shiftsOf(parts)
		control, candidate := samples[0][0], samples[arm][0]
		before, after := typical, typical
		if differ(control.Caching, candidate.Caching) {
			before, after = typical.cached(control.Caching), typical.cached(candidate.Caching)
		}
		c.Direct = directOf(before.Cost(prices.RatesOf(control.Model), 0, 0), after.Cost(prices.RatesOf(candidate.Model), perRequest, perCall), e.Metric)
		c.Sentence = c.requestsSentence(control, candidate)
		e.noteCaching(c.Candidate, control.Caching, candidate.Caching)
		e.Comparisons = append(e.Comparisons, c)
		if least, most := slices.Min(byTask), slices.Max(byTask); most-least > max(20, math.Abs(perRequest)/10) {
			e.Note(fmt.Sprintf("The difference of %s depends on the task, from %+.0f to %+.0f tokens. The figure is their mean.", c.Candidate, least, most))
		}
		if others != 0 {
			e.Note(fmt.Sprintf("%s also makes %+.1f side requests in a rehearsal. Those are not in the figure.", c.Candidate, float64(others)/tasks))
		}
	}
	e.addReach(design)
}

func tokensOf(blocks ...part.Block) (tokens float64) {
	for _, block := range blocks {
		tokens += float64(block.Bytes) / profile.BytesPerToken
	}
	return tokens
}

func (e *Estimate) Note(note string) {
	if !slices.Contains(e.Notes, note) {
		e.Notes = append(e.Notes, note)
	}
}
