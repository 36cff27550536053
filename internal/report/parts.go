package report

import (
	"cmp"
	"maps"
	"slices"

	"paircheck/internal/analysis/movement"
	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/trace"
)

// Traces calls visit once for each of the attempts whose trace can be read.
type Traces func(attempts []*history.Attempt, visit func(*history.Attempt, trace.Trace)) error

// Accounts adds up each group of a run's attempts. Without traces, which may be nil, parts have their first level only.
func Accounts(run *history.Run, groups [][]*history.Attempt, traces Traces) ([]*profile.Account, error) {
	accounts, owners := make([]*profile.Account, len(groups)), map[*history.Attempt][]int{}
	var all []*history.Attempt
	for i, group := range groups {
		accounts[i] = profile.NewAccount()
		for _, attempt := range group {
			if owners[attempt] == nil {
				all = append(all, attempt)
			}
			owners[attempt] = append(owners[attempt], i)
		}
	}
	add := func(attempt *history.Attempt, read trace.Trace) {
		own := profile.OfExchanges(attempt.Exchanges, run.Prices(), read.Steps)
		for _, i := range owners[attempt] {
			accounts[i].Add(own)
		}
		delete(owners, attempt)
	}
	var err error
	if traces != nil {
		err = traces(all, add)
	}
	for attempt := range owners {
		add(attempt, trace.Trace{})
	}
	return accounts, err
}

// Breakdown is the attempts that a report's parts are of, by arm.
type Breakdown struct {
	run *history.Run
	// valid are those of its valid cells. paired are its own, and controls the control's, in the pairs that are valid in both.
	valid, paired, controls [][]*history.Attempt
}

// breakdownOf takes the cells in the run's order.
func breakdownOf(run *history.Run, judged []cell.Cell) *Breakdown {
	arms := run.Manifest.Arms
	byArm := func() [][]*history.Attempt { return make([][]*history.Attempt, len(arms)) }
	b, position := &Breakdown{run, byArm(), byArm(), byArm()}, map[string]int{}
	for i, arm := range arms {
		position[arm.Name] = i
	}
	counts := func(i int) bool { return judged[i].Status == cell.Valid && !run.Cells[i].Arm.MeterOff }
	controls := map[int]*history.Cell{}
	for i, recorded := range run.Cells {
		if counts(i) && position[recorded.Arm.Name] == 0 {
			controls[recorded.Block] = recorded
		}
	}
	for i, recorded := range run.Cells {
		if !counts(i) {
			continue
		}
		arm, own := position[recorded.Arm.Name], CountedAttempts(run, recorded)
		b.valid[arm] = append(b.valid[arm], own...)
		if control := controls[recorded.Block]; control != nil && arm > 0 && !judged[i].AfterLook {
			b.paired[arm], b.controls[arm] = append(b.paired[arm], own...), append(b.controls[arm], CountedAttempts(run, control)...)
		}
	}
	return b
}

// PartAmount is a part that has none below it.
type PartAmount struct {
	Path   []string             `json:"path"`
	USD    opt.Value[money.USD] `json:"usd"`
	Tokens int64                `json:"tokens"`
	// Estimated says that sizes, and not only the provider's counts, decided it.
	Estimated bool `json:"estimated"`
}

// PartsOf lists an account's leaves.
func PartsOf(account *profile.Account) (parts []PartAmount) {
	for _, leaf := range profile.Leaves(account.Tree()) {
		parts = append(parts, PartAmount{leaf.Path.List(), account.Dollars(leaf.Amount), leaf.Tokens, profile.IsEstimate(leaf.Path)})
	}
	return parts
}

// WithParts returns the report with its arms' parts, and their differences. traces may be nil.
func (r Report) WithParts(traces Traces) (Report, error) {
	if r.breakdown == nil {
		return r, nil
	}
	b, arms := r.breakdown, len(r.breakdown.valid)
	accounts, err := Accounts(b.run, slices.Concat(b.valid, b.paired, b.controls), traces)
	paired, controls := accounts[arms:2*arms], accounts[2*arms:]
	r.Arms, r.Movements = slices.Clone(r.Arms), slices.Clone(r.Movements)
	for i := range r.Arms {
		arm, account := &r.Arms[i], accounts[i]
		if account.Requests == 0 {
			continue
		}
		arm.Account, arm.Parts, arm.USDByClass, arm.ToolCalls = account, PartsOf(account), account.KnownClasses(), account.Calls
		if at := slices.IndexFunc(r.Movements, func(m movement.Movement) bool { return m.Candidate == arm.Name }); at >= 0 {
			r.Movements[at].ByPart = movement.ByPart(controls[i], paired[i], r.Analysis.Metric)
		}
	}
	return r, err
}

// HasParts reports whether the arm's requests were recorded with what they were made of.
func (a ArmTotals) HasParts() bool { return a.Account != nil && a.Account.HasParts() }

// toolsCalled lists the tools that any arm called, the most called first.
func (r Report) toolsCalled() (tools []label.Label) {
	calls := map[label.Label]int{}
	for _, arm := range r.Arms {
		for tool, count := range arm.ToolCalls {
			calls[tool] += count
		}
	}
	return slices.SortedFunc(maps.Keys(calls), func(a, b label.Label) int { return cmp.Or(calls[b]-calls[a], cmp.Compare(a, b)) })
}
