package wire

import (
	"cmp"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// charge is the cost that some gateways put beside the token counts. Its shape has no bearing on those.
type charge struct {
	Cost scalar `json:"cost"`
	// With the user's own key, OpenRouter's cost is only its fee.
	OwnKey  loose[bool] `json:"is_byok"`
	Details loose[struct {
		Upstream scalar `json:"upstream_inference_cost"`
	}] `json:"cost_details"`
	// Ticks is xAI's, in ten-billionths of a dollar.
	Ticks    scalar `json:"cost_in_usd_ticks"`
	Pydantic loose[struct {
		Estimate scalar `json:"cost_estimate"`
	}] `json:"pydantic_ai_gateway"`
}

func (c charge) amount() opt.Value[money.USD] {
	cost := dollars(string(cmp.Or(c.Cost, c.Pydantic.value.Estimate)))
	if c.OwnKey.value {
		return opt.Add(cost, dollars(string(c.Details.value.Upstream)))
	}
	return cmp.Or(cost, dollars(string(c.Ticks)+"e-10"))
}

// Charged returns the cost that a LiteLLM proxy states in its header. It gives 0 for a stream, whose cost it cannot know yet.
func (h Header) Charged() opt.Value[money.USD] {
	if cost := dollars(h.get("X-Litellm-Response-Cost")); cost.Or(0) > 0 {
		return cost
	}
	return opt.Value[money.USD]{}
}

// maxCharge is far beyond any real reply, and keeps sums from overflowing.
const maxCharge = 10_000 * money.Dollar

func dollars(text string) opt.Value[money.USD] {
	if amount, err := money.Parse(text); err == nil && amount >= 0 && amount <= maxCharge {
		return opt.Of(amount)
	}
	return opt.Value[money.USD]{}
}
