package report

import (
	"cmp"
	"slices"

	"paircheck/internal/analysis/delivery"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
)

// Counts is the number of cells of each status.
type Counts struct {
	Valid       int `json:"valid"`
	CostInvalid int `json:"cost_invalid"`
	Invalid     int `json:"invalid"`
	Absent      int `json:"absent"`
}

// ArmTotals sums up one arm.
type ArmTotals struct {
	Name         string            `json:"name"`
	Agent        opt.Value[string] `json:"agent"`
	AgentVersion opt.Value[string] `json:"agent_version"`
	Model        opt.Value[string] `json:"model"`
	Provider     opt.Value[string] `json:"provider"`
	Cells        Counts            `json:"cells"`
	// Solved counts valid and cost-invalid cells.
	Solved int `json:"solved"`
	// Tokens, USD and PerSolved cover valid cells, and are unknown if there are none.
	Tokens    usage.Tokens         `json:"tokens"`
	USD       opt.Value[money.USD] `json:"usd"`
	PerSolved usage.Amount         `json:"per_solved"`
	// Millis and Requests cover valid cells too.
	Millis   opt.Value[int64] `json:"time_ms"`
	Requests opt.Value[int64] `json:"requests"`
	// Outside is what valid cells report having spent outside the meter. PerSolved includes it. What none reports is unknown.
	Outside usage.Amount `json:"outside"`
	// FirstCacheRead is what the first requests of valid cells read from the provider's cache.
	FirstCacheRead opt.Value[int64] `json:"first_request_cache_read"`
	// CarriedCacheRead adds what their other conversations read that only other attempts can have written.
	CarriedCacheRead opt.Value[int64]      `json:"carried_cache_read"`
	Served           []verdict.Served      `json:"served"`
	SelfReported     opt.Value[CrossCheck] `json:"self_reported"`
	Differences      []string              `json:"differences"`
	Uses             []verdict.Use         `json:"uses"`
	// Delivery is set for a candidate whose requests preflight compared with the control's.
	Delivery *delivery.Summary `json:"delivery,omitzero"`
	// Endings and Searches cover the cells that have an outcome. Results from elsewhere have neither.
	Endings  map[string]int   `json:"ended_by_paircheck,omitzero"`
	Searches opt.Value[int64] `json:"web_searches,omitzero"`
	// Parts, USDByClass and ToolCalls cover valid cells. Account, from which they come, is nil if no request of those is known.
	Parts      []PartAmount               `json:"parts,omitzero"`
	USDByClass opt.Value[profile.Classes] `json:"usd_by_class"`
	ToolCalls  map[label.Label]int        `json:"tool_calls,omitzero"`
	Account    *profile.Account           `json:"-"`

	// inMetric is the spend per solved task in the study's metric.
	inMetric opt.Value[int64]
}

// CrossCheck sets the agent's own count beside the meter's, over the valid cells that have both.
type CrossCheck struct {
	Tokens  int64 `json:"tokens"`
	Metered int64 `json:"metered"`
}

func totalsOf(arms []verdict.Arm, cells []cell.Cell, measure metric.Metric) []ArmTotals {
	totals := make([]ArmTotals, len(arms))
	for i, arm := range arms {
		totals[i] = totalOf(arm, cells, measure)
	}
	return totals
}

func totalOf(arm verdict.Arm, cells []cell.Cell, measure metric.Metric) ArmTotals {
	total := ArmTotals{
		Name: arm.Name, Agent: opt.UnlessEmpty(arm.Agent), AgentVersion: opt.UnlessEmpty(arm.AgentVersion),
		Model: opt.UnlessEmpty(arm.Model), Provider: opt.UnlessEmpty(arm.Provider), Differences: arm.Differences, Uses: arm.Uses, Served: arm.Served,
		Delivery: arm.Delivery, Endings: arm.Endings, Searches: arm.Searches,
	}
	firstReads, carriedReads, spend := opt.Of[int64](0), opt.Of[int64](0), int64(0)
	millis, requests := opt.Of[int64](0), opt.Of[int64](0)
	tokens, usd, solvedAndValid := usage.None(), opt.Of[money.USD](0), 0
	for i := range cells {
		c := &cells[i]
		if c.Arm != arm.Name {
			continue
		}
		solved := 0
		if c.Solved.Or(false) {
			solved = 1
		}
		switch c.Status {
		case cell.Valid:
			total.Cells.Valid++
			total.Solved += solved
			solvedAndValid += solved
			amount, _ := measure.Of(c)
			spend += amount
			tokens, usd = tokens.Add(c.Tokens), opt.Add(usd, c.USD)
			millis, requests = opt.Add(millis, c.Millis), opt.Add(requests, c.Requests)
			total.Outside = usage.Amount{Tokens: addKnown(total.Outside.Tokens, c.Outside.Tokens), USD: addKnown(total.Outside.USD, c.Outside.USD)}
			firstReads, carriedReads = opt.Add(firstReads, c.FirstCacheRead), opt.Add(carriedReads, c.CarriedCacheRead)
			if reported, known := c.SelfReported.Get(); known {
				sum := total.SelfReported.Or(CrossCheck{})
				total.SelfReported = opt.Of(CrossCheck{sum.Tokens + reported, sum.Metered + c.Tokens.Total.Or(0)})
			}
		case cell.CostInvalid:
			total.Cells.CostInvalid++
			total.Solved += solved
		case cell.Invalid:
			total.Cells.Invalid++
		case cell.Absent:
			total.Cells.Absent++
		}
	}
	if total.Cells.Valid > 0 {
		total.Tokens, total.USD, total.FirstCacheRead, total.CarriedCacheRead = tokens, usd, firstReads, carriedReads
		total.Millis, total.Requests = millis, requests
		total.inMetric = divideRounded(opt.Of(spend), solvedAndValid)
		total.PerSolved = usage.Amount{
			Tokens: divideRounded(opt.Add(tokens.Total, opt.Of(total.Outside.Tokens.Or(0))), solvedAndValid),
			USD:    divideRounded(opt.Add(usd, opt.Of(total.Outside.USD.Or(0))), solvedAndValid),
		}
	}
	return total
}

// addKnown sums what is known, and is unknown only if both are.
func addKnown[T ~int64](a, b opt.Value[T]) opt.Value[T] {
	if !b.Known() {
		return a
	}
	return opt.Of(a.Or(0) + b.Or(0))
}

// divideRounded divides to the nearest whole unit.
func divideRounded[T ~int64](whole opt.Value[T], parts int) opt.Value[T] {
	amount, known := whole.Get()
	if !known || parts == 0 {
		return opt.Value[T]{}
	}
	return opt.Of((amount + T(parts)/2) / T(parts))
}

// Exclusion is the cells of one arm that are not valid for one reason. A cell counts under each of its reasons.
type Exclusion struct {
	Arm    string      `json:"arm"`
	Status cell.Status `json:"status"`
	// Reason is a code without its detail. An absent cell has none.
	Reason opt.Value[cell.Reason] `json:"reason"`
	Cells  int                    `json:"cells"`
	// Tasks names the first few tasks, and MoreTasks says that there are others.
	Tasks     []string `json:"tasks"`
	MoreTasks bool     `json:"more_tasks"`
	// AfterLook says that the cells are absent because their arm had stopped at a look.
	AfterLook bool `json:"after_look,omitzero"`
}

func exclusionsOf(arms []verdict.Arm, cells []cell.Cell) []Exclusion {
	type key struct {
		arm      string
		status   cell.Status
		reason   cell.Reason
		unneeded bool
	}
	var exclusions []Exclusion
	indexOf := map[key]int{}
	count := func(c *cell.Cell, reason cell.Reason) {
		group := key{c.Arm, c.Status, reason, c.AfterLook && reason == ""}
		index, seen := indexOf[group]
		if !seen {
			index = len(exclusions)
			indexOf[group] = index
			exclusions = append(exclusions, Exclusion{Arm: c.Arm, Status: c.Status, Reason: opt.UnlessEmpty(reason), AfterLook: group.unneeded})
		}
		exclusions[index].add(c.Task)
	}
	for i := range cells {
		c := &cells[i]
		if c.Status != cell.Valid && len(c.Reasons) == 0 {
			count(c, "")
		}
		for _, code := range Codes(c.Reasons) {
			count(c, code)
		}
	}
	position := func(e Exclusion) int {
		return slices.IndexFunc(arms, func(arm verdict.Arm) bool { return arm.Name == e.Arm })
	}
	slices.SortStableFunc(exclusions, func(a, b Exclusion) int { return cmp.Or(position(a)-position(b), b.Cells-a.Cells) })
	return exclusions
}

// Codes returns the reasons without their details, each once.
func Codes(reasons []cell.Reason) (codes []cell.Reason) {
	for _, reason := range reasons {
		if !slices.Contains(codes, reason.Code()) {
			codes = append(codes, reason.Code())
		}
	}
	return codes
}

func (e *Exclusion) add(task string) {
	const examples = 3
	e.Cells++
	switch {
	case slices.Contains(e.Tasks, task):
	case len(e.Tasks) < examples:
		e.Tasks = append(e.Tasks, task)
	default:
		e.MoreTasks = true
	}
}
