package meter

import (
	"cmp"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

const (
	// bytesPerToken is low for English and for code, so that a count from bytes is high.
	bytesPerToken = 3
	// likelyOutput is more than most replies of a coding agent have.
	likelyOutput = 4096
	// assumedMaxOutput stands in for the limit of a request that sets none.
	assumedMaxOutput = 32_000
	// assumedContext stands in for earlier turns that the meter has not seen.
	assumedContext = 200_000
	// maxChoices is the most answers that any provider gives to one request.
	maxChoices = 128
	// hiddenPerSecond allows for reasoning that a stream does not show.
	hiddenPerSecond = 200
)

// estimator says what requests may cost where their usage is not known.
type estimator struct {
	prices price.Table
	// priced is false if the arm's own model has no price, so that dollars mean nothing in this study.
	priced bool
	// dearest holds each model's dearest reply so far. It covers what a request's size does not show.
	dearest map[label.Label]usage.Spend
	// longest is the most tokens that one request and its reply have had, which a later one may continue.
	longest int64
}

func newEstimator(config Config) estimator {
	return estimator{prices: config.Prices, priced: config.Prices.Has(config.Model), dearest: map[label.Label]usage.Spend{config.Model: config.Typical}}
}

// estimate is one request's cost, before it leaves.
type estimate struct {
	likely, most usage.Spend
	maxOutput    int64
}

func (e estimator) request(record event.Request, demand wire.Demand) estimate {
	if !record.Generates {
		return estimate{}
	}
	model, prompt := record.Model, record.Bytes/bytesPerToken+1
	output, choices := demand.MaxOutput.Or(assumedMaxOutput), min(demand.Choices.Or(1), maxChoices)
	likelyPrompt, mostPrompt := prompt, prompt
	if demand.Continues {
		likelyPrompt, mostPrompt = prompt+e.longest, prompt+cmp.Or(e.longest, assumedContext)
	}
	likely := e.pricesOf(model).Uncached(model, likelyPrompt, choices*min(output, likelyOutput))
	most := e.cold(model, mostPrompt, choices*output)
	if demand.Premium {
		likely.USD, most.USD = e.prices.Premium(model, likely.USD), e.prices.Premium(model, most.USD)
	}
	likely = likely.Max(e.dearest[model])
	return estimate{likely, most.Max(likely), choices * output}
}

// Most returns the most that a request may cost, for one that does not pass through a meter.
func Most(prices price.Table, request event.Request, maxOutput opt.Value[int64]) usage.Spend {
	return estimator{prices: prices}.request(request, wire.Demand{MaxOutput: maxOutput}).most
}

func (e estimator) cold(model label.Label, prompt, output int64) usage.Spend {
	return e.pricesOf(model).Cold(model, prompt, output)
}

func (e estimator) pricesOf(model label.Label) price.Table {
	if e.priced || e.prices.Has(model) {
		return e.prices
	}
	return nil
}

// unanswered is for a request whose end is never recorded. A stream ends with its connection, and any other reply goes on.
func (e estimate) unanswered(stream bool) usage.Spend {
	if stream {
		return e.likely
	}
	return e.most
}

// rest returns what a reply without its final usage may have cost beyond what it reported, given how much of it came.
func (e estimator) rest(t *ticket, reply event.Reply, received int64, took time.Duration) usage.Spend {
	output := t.maxOutput
	if t.record.Stream || reply.Outcome == event.Answered {
		output = min(output, likelyOutput+received/bytesPerToken+hiddenTokens(took))
	}
	var reported usage.Usage
	if len(reply.Usage) > 0 {
		reported = reply.Usage[len(reply.Usage)-1]
	}
	if reported.Prompt() > 0 && reply.Outcome != event.Answered {
		return e.cold(t.record.Model, 0, max(output-reported.Output, 1))
	}
	return e.cold(t.record.Model, t.record.Bytes/bytesPerToken+1, output).Max(t.likely)
}

func hiddenTokens(took time.Duration) int64 { return int64(took.Seconds() * hiddenPerSecond) }

// underpriced returns how much more a reply may cost than its priced usage does.
func (e estimator) underpriced(asked label.Label, reply event.Reply, spend usage.Spend) money.USD {
	switch charged, stated := reply.Charged.Get(); {
	case e.priced && stated:
		return max(charged-spend.USD, 0)
	case e.priced && spend.Unpriced:
		return max(e.prices.Cautious(asked, reply)-spend.USD, 0)
	}
	return 0
}

func (e estimator) learn(model label.Label, cost usage.Spend) {
	e.dearest[model] = e.dearest[model].Max(cost)
}
