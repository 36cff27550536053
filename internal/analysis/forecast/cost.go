package forecast

import (
	"fmt"
	"math"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/manifest"
)

// Attempts counts the runs of an agent.
type Attempts struct {
	Cells    int `json:"cells"`
	Canaries int `json:"canaries"`
	// Most has every retry and replacement used. An outage or a stop can add more.
	Most int `json:"most"`
}

// Bind names the limit that sets the ceiling.
type Bind string

// The limits that can bind.
const (
	ByCaps  Bind = "attempt_usd"
	ByTotal Bind = "total_usd"
)

// Cost is what a study may spend.
type Cost struct {
	// Schedule is the sum of the caps of the canaries and of one attempt at each cell. Most is that of Attempts.Most.
	Schedule money.USD            `json:"schedule_caps_usd"`
	Most     money.USD            `json:"most_caps_usd"`
	Total    opt.Value[money.USD] `json:"total_usd"`
	Tokens   opt.Value[int64]     `json:"total_tokens"`
	// Ceiling is the lower of Most and Total. It is unknown if an arm is not metered.
	Ceiling opt.Value[money.USD] `json:"ceiling_usd"`
	Binds   Bind                 `json:"binds"`
	// Covers says that Total is enough even if each attempt of the schedule reaches its cap.
	Covers opt.Value[bool] `json:"total_covers_schedule"`
	// Expected is what all cells would cost at a pilot's means, or in a sequential design those that are likely to run.
	Expected opt.Value[money.USD] `json:"expected_usd"`
}

func (d Design) mostPerCell() int { return 1 + d.Retries + method.Of(d.Analysis).Replacements }

func (d Design) cellsAt(tasks, repetitions int) int { return tasks * repetitions * len(d.Arms) }

func attemptsOf(d Design) Attempts {
	a := Attempts{Cells: d.cellsAt(len(d.Limits), d.Repetitions)}
	if d.Canary {
		a.Canaries = len(d.Arms)
	}
	a.Most = a.Canaries + a.Cells*d.mostPerCell()
	return a
}

func costOf(d Design, noise Noise) Cost {
	var cells money.USD
	for _, limits := range d.Limits {
		cells = sum(cells, times(limits.USD.Most(), d.cellsAt(1, d.Repetitions)))
	}
	canaries := times(min(d.Limits[0].USD.Most(), manifest.CanaryUSD), attemptsOf(d).Canaries)
	c := Cost{
		Schedule: sum(canaries, cells), Most: sum(canaries, times(cells, d.mostPerCell())),
		Total: d.Budget.USD, Tokens: d.Budget.Tokens, Binds: ByCaps, Expected: noise.dollars(d.size()),
	}
	if total, capped := c.Total.Get(); capped {
		c.Covers = opt.Of(total >= c.Schedule)
		if total <= c.Most {
			c.Binds = ByTotal
		}
	}
	if len(d.Unmetered) == 0 {
		c.Ceiling = opt.Of(min(c.Most, c.Total.Or(c.Most)))
	}
	return c
}

// sum and times stop at the largest amount, so that a huge cap cannot wrap around to a small ceiling.
func sum(a, b money.USD) money.USD { return a + min(b, math.MaxInt64-a) }

func times(amount money.USD, n int) money.USD {
	if n > 0 && amount > math.MaxInt64/money.USD(n) {
		return math.MaxInt64
	}
	return amount * money.USD(n)
}

func budgetWarnings(d Design, c Cost) (warnings []string) {
	total, capped := c.Total.Get()
	if !capped && !c.Tokens.Known() {
		warnings = append(warnings, "A paid run will be refused until the study has limits.total_usd or limits.total_tokens.")
	}
	cheapestBlock := money.USD(math.MaxInt64)
	for _, limits := range d.Limits {
		cheapestBlock = min(cheapestBlock, times(limits.USD.Or(0), len(d.Arms)))
	}
	if capped && total < cheapestBlock {
		warnings = append(warnings, fmt.Sprintf(
			"The run will be refused: one attempt in each arm may cost %s, which is more than total_usd. Raise it, or lower attempt_usd.", cheapestBlock))
	}
	if expected, known := c.Expected.Get(); known && capped && expected > total && d.Analysis.Design != manifest.Sequential {
		warnings = append(warnings, "At the pilot's prices the run will stop on total_usd before it is finished. Raise it.")
	}
	for _, arm := range d.Unmetered {
		warnings = append(warnings, fmt.Sprintf("Arm %q runs without the meter: no limit holds its spend, and no saving can be claimed.", arm))
	}
	return warnings
}
