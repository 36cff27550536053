package direct

import (
	"cmp"
	"math"

	"paircheck/internal/analysis/forecast"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
)

// Departure is why an attempt could not be followed.
type Departure string

const (
	NotRecorded  Departure = "not_recorded"
	TaskChanged  Departure = "task_changed"
	ToolMissing  Departure = "tool_not_offered"
	OtherRequest Departure = "other_request"
	EndedEarly   Departure = "ended_early"
	Blocked      Departure = "call_blocked"
	CallFailed   Departure = "call_failed"
	OtherOutput  Departure = "other_output"
	OtherOutcome Departure = "other_outcome"
)

var departureWords = map[Departure]string{
	NotRecorded:  "the run kept no replies for it",
	TaskChanged:  "the study's task is gone or has other files",
	ToolMissing:  "a reply calls a tool that the agent did not offer",
	OtherRequest: "the agent made a request that has no recorded reply",
	EndedEarly:   "the agent stopped before the last reply",
	Blocked:      "a hook blocked a call, which the model would have noticed",
	CallFailed:   "a call that had worked was refused or failed, which the model would have noticed",
	OtherOutput:  "the control's tools did not return what they did in the run",
	OtherOutcome: "the checker gave another outcome",
}

// Replay is how one recorded attempt went in one arm. Cost means something only without a Departure.
type Replay struct {
	Departure Departure
	// Caching is what its main loop asked of the cache.
	Caching trace.Caching
	Cost
}

// Following counts the recorded attempts.
type Following struct {
	Total int `json:"total"`
	// Followed were so in both arms. Only they are compared.
	Followed    int               `json:"followed"`
	NotFollowed int               `json:"not_followed"`
	Reasons     map[Departure]int `json:"reasons"`
}

// CompareReplays adds each candidate's comparison. replays holds each arm's, attempt by attempt.
func (e *Estimate) CompareReplays(design forecast.Design, replays [][]Replay) {
	for arm := 1; arm < len(replays); arm++ {
		count := &Following{Total: len(replays[arm]), Reasons: map[Departure]int{}}
		c := Comparison{Control: design.Arms[0], Candidate: design.Arms[arm], Attempts: count}
		before, after := Cost{Parts: map[part.Path]float64{}}, Cost{Parts: map[part.Path]float64{}}
		for i, own := range replays[arm] {
			if why := cmp.Or(replays[0][i].Departure, own.Departure); why != "" {
				count.NotFollowed++
				count.Reasons[why]++
				continue
			}
			count.Followed++
			e.noteCaching(c.Candidate, replays[0][i].Caching, own.Caching)
			before.add(replays[0][i].Cost)
			after.add(own.Cost)
		}
		if before.Requests > 0 && after.Requests > 0 {
			parts := map[part.Path]float64{}
			for path, tokens := range after.Parts {
				parts[path] += tokens / float64(after.Requests)
			}
			for path, tokens := range before.Parts {
				parts[path] -= tokens / float64(before.Requests)
			}
			perRequest := float64(after.Prompts)/float64(after.Requests) - float64(before.Prompts)/float64(before.Requests)
			c.TokensPerRequest, c.Parts = opt.Of(int64(math.Round(perRequest))), shiftsOf(parts)
			c.Direct = directOf(before.mean(count.Followed), after.mean(count.Followed), e.Metric)
		}
		c.Sentence = c.replaySentence()
		e.Comparisons = append(e.Comparisons, c)
	}
	e.addReach(design)
}

func (c *Cost) add(other Cost) {
	c.Spend, c.Requests, c.Prompts = c.Add(other.Spend), c.Requests+other.Requests, c.Prompts+other.Prompts
	for path, tokens := range other.Parts {
		c.Parts[path] += tokens
	}
}

func (c Cost) mean(attempts int) usage.Amount {
	return usage.Amount{Tokens: opt.Of(c.Tokens / int64(attempts)), USD: usage.Spend{USD: c.USD / money.USD(attempts), Unpriced: c.Unpriced}.Dollars()}
}
