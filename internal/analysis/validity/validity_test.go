package validity_test

import (
	"fmt"
	"slices"
	"testing"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/route"
	"paircheck/internal/evidence/usage"
)

// trial is one attempt and the manifest that it ran under. As made, it is valid and solved, at 110 tokens.
type trial struct {
	manifest.Manifest
	arm      *manifest.Arm
	spec     *manifest.Spec
	requests []event.Request
	replies  []event.Reply
	receipt  event.Receipt
}

func newTrial(changes ...func(*trial)) *trial {
	rate := func(dollars money.USD) opt.Value[money.USD] { return opt.Of(dollars * money.Dollar) }
	rates := price.Rates{Input: rate(10), Output: rate(50), CacheRead: rate(1), CacheWrite5m: rate(12), CacheWrite1h: rate(20)}
	x := &trial{
		Manifest: manifest.Manifest{
			Analysis: manifest.Analysis{Metric: metric.USD}, Prices: manifest.Prices{List: price.Table{"big-1": rates, "small-1": rates}},
			Arms: []manifest.Arm{{Name: "a"}}, Tasks: []manifest.Task{{Name: "t", Specs: []manifest.Spec{{Model: "big-1"}}}},
			Blocks: []manifest.Block{{Cells: []manifest.Cell{{ID: "c"}}}},
		},
		receipt: event.Receipt{Ending: event.Exited, Check: &event.Check{ExitCode: opt.Of(0)}},
	}
	x.arm, x.spec = &x.Arms[0], &x.Tasks[0].Specs[0]
	x.ask(event.Main, "big-1", event.Answered)
	for _, change := range changes {
		change(x)
	}
	return x
}

func (x *trial) ask(role event.Role, model label.Label, outcome event.Outcome) {
	reply := event.Reply{Outcome: outcome, Status: 500}
	if outcome == event.Answered || outcome == event.Cut {
		reply = event.Reply{Outcome: outcome, Status: 200, Model: model, Usage: []usage.Usage{{Input: 100, Output: 10}}, FinalUsage: outcome == event.Answered}
	}
	x.requests, x.replies = append(x.requests, event.Request{Generates: true, Role: role, Model: model}), append(x.replies, reply)
}

func then(role event.Role, model label.Label, outcome event.Outcome) func(*trial) {
	return func(x *trial) { x.ask(role, model, outcome) }
}

func byFirstMethod(x *trial) { x.Analysis.Method = manifest.FirstMethod }
func noRequests(x *trial)    { x.requests, x.replies = nil, nil }
func unsolved(x *trial)      { x.receipt.Check.ExitCode = opt.Of(1) }
func interrupted(x *trial)   { x.receipt = event.Receipt{Ending: event.Interrupted} }

func judge(t *testing.T, trials ...*trial) (cell.Cell, bool) {
	t.Helper()
	run := runOf(t, trials...)
	return validity.Judge(run, run.Cells[0])
}

func runOf(t *testing.T, trials ...*trial) *history.Run {
	t.Helper()
	run := history.New(trials[0].Manifest, "m")
	apply := func(e event.Event) {
		if err := run.Apply(e, "head"); err != nil {
			t.Fatal(err)
		}
	}
	apply(event.Event{Frozen: &event.Frozen{Manifest: "m"}})
	for _, x := range trials {
		id := run.Cells[0].NextID()
		apply(event.Event{Attempt: id, Reserved: &event.Reserved{Cell: "c"}})
		for i := range x.requests {
			x.requests[i].Number, x.replies[i].Number = i+1, i+1
			apply(event.Event{Attempt: id, Request: &x.requests[i]})
			apply(event.Event{Attempt: id, Reply: &x.replies[i]})
		}
		apply(event.Event{Attempt: id, Receipt: &x.receipt})
	}
	return run
}

func TestReasonsBesideTheirNearMisses(t *testing.T) {
	preset := func(x *trial) {
		x.arm.Route, x.receipt.Route = &manifest.Route{Preset: true, Models: []label.Label{"small-1", "big-1"}}, route.Match
	}
	hooks := func(runs event.HookRuns) func(*trial) {
		return func(x *trial) { x.receipt.SelfReport.Hooks = map[label.Label]event.HookRuns{"Stop": runs} }
	}
	reports := func(input int64) func(*trial) {
		return func(x *trial) { x.receipt.SelfReport.Usage = []usage.Usage{{Model: "big-1", Input: input, Output: 10}} }
	}
	meterOff := func(x *trial) { noRequests(x); x.arm.MeterOff = true }
	for name, c := range map[string]struct {
		trial *trial
		want  string
	}{
		"plain":                    {newTrial(), "[]"},
		"a timeout":                {newTrial(unsolved, func(x *trial) { x.receipt.Ending = event.TimedOut }), "[]"},
		"its own cap":              {newTrial(func(x *trial) { x.receipt.Limit = event.LimitAttemptUSD }), "[]"},
		"the study's cap":          {newTrial(func(x *trial) { x.receipt.Limit = event.LimitTotalUSD }), "[interrupted:total_usd]"},
		"no request":               {newTrial(noRequests), "[zero_work]"},
		"only token counting":      {newTrial(func(x *trial) { x.requests[0].Generates = false }), "[zero_work]"},
		"a context overflow":       {newTrial(then(event.Main, "big-1", event.Rejected)), "[]"},
		"a refused key":            {newTrial(noRequests, then(event.Main, "big-1", event.Refused)), "[provider_refused zero_work]"},
		"gave up on the provider":  {newTrial(then(event.Main, "big-1", event.Unavailable)), "[provider_unavailable]"},
		"got past a failure":       {newTrial(then(event.Main, "big-1", event.Unavailable), then(event.Main, "big-1", event.Answered)), "[]"},
		"a lost subagent":          {newTrial(then(event.Subagent, "big-1", event.Unavailable), then(event.Main, "big-1", event.Answered)), "[provider_unavailable]"},
		"a lost side call":         {newTrial(then(event.Side, "small-1", event.Unavailable)), "[]"},
		"cut, but solved":          {newTrial(then(event.Main, "big-1", event.Cut)), "[usage_missing]"},
		"cut, and unsolved":        {newTrial(unsolved, then(event.Main, "big-1", event.Cut)), "[provider_unavailable usage_missing]"},
		"a stall":                  {newTrial(then(event.Main, "big-1", event.Stalled)), "[stall usage_missing]"},
		"a snapshot served":        {newTrial(func(x *trial) { x.replies[0].Model = "big-1-20260101" }), "[]"},
		"another model served":     {newTrial(func(x *trial) { x.replies[0].Model = "small-1" }), "[model_mismatch:small-1]"},
		"a fallback in a reply":    {newTrial(func(x *trial) { x.replies[0].Usage[0].Model = "small-1" }), "[model_mismatch:small-1]"},
		"the main loop moved":      {newTrial(then(event.Main, "small-1", event.Answered)), "[model_mismatch:small-1]"},
		"never the arm's model":    {newTrial(noRequests, then(event.Side, "small-1", event.Answered)), "[model_mismatch:small-1]"},
		"a resolved alias":         {newTrial(func(x *trial) { x.spec.Model, x.spec.Resolved = "big", "big-1" }), "[]"},
		"a helper":                 {newTrial(then(event.Side, "small-1", event.Answered)), "[]"},
		"a forbidden helper":       {newTrial(then(event.Side, "small-1", event.Answered), func(x *trial) { x.arm.AlsoModels = []label.Label{} }), "[model_mismatch:small-1]"},
		"an unpriced helper":       {newTrial(then(event.Side, "odd", event.Answered)), "[unpriced:odd]"},
		"unpriced, in tokens":      {newTrial(then(event.Side, "odd", event.Answered), func(x *trial) { x.Analysis.Metric = metric.Tokens }), "[]"},
		"effort not sent":          {newTrial(func(x *trial) { x.spec.Effort = "high" }), "[effort_mismatch:unset]"},
		"a subagent's own effort":  {newTrial(then(event.Subagent, "big-1", event.Answered), func(x *trial) { x.spec.Effort, x.requests[0].Effort = "high", "high" }), "[]"},
		"not delivered":            {newTrial(func(x *trial) { x.arm.Expect.Present = []label.Label{"p"} }), "[arm_not_delivered:p]"},
		"contaminated":             {newTrial(func(x *trial) { x.arm.Expect.Absent, x.receipt.Found = []label.Label{"p"}, []label.Label{"p"} }), "[arm_contaminated:p]"},
		"an unused hook":           {newTrial(func(x *trial) { x.arm.Expect.Hooks = []label.Label{"Stop"} }), "[]"},
		"a blocking hook":          {newTrial(hooks(event.HookRuns{Blocked: 1})), "[]"},
		"a broken hook":            {newTrial(hooks(event.HookRuns{Passed: 3, Broken: 1})), "[hook_fault:Stop]"},
		"127, by the agent's work": {newTrial(func(x *trial) { x.receipt.Check = &event.Check{ExitCode: opt.Of(127), Untouched: opt.Of(1)} }), "[]"},
		"127, whatever the work":   {newTrial(func(x *trial) { x.receipt.Check = &event.Check{ExitCode: opt.Of(127), Untouched: opt.Of(126)} }), "[checker_fault]"},
		"reports less":             {newTrial(reports(1)), "[]"},
		"reports a token more":     {newTrial(reports(101)), "[]"},
		"reports more":             {newTrial(reports(102)), "[usage_unmetered]"},
		"no binding":               {newTrial(func(x *trial) { x.arm.Route = &manifest.Route{} }), "[route_mismatch:absent]"},
		"a stage without usage":    {newTrial(preset), "[usage_unmetered:stages]"},
		"every stage metered":      {newTrial(preset, then(event.Main, "small-1", event.Answered)), "[]"},
		"meter off":                {newTrial(meterOff, reports(100)), "[]"},
		"meter off, no report":     {newTrial(meterOff, unsolved), "[zero_work]"},
		"meter off, yet solved":    {newTrial(meterOff), "[usage_missing]"},
	} {
		if judged, _ := judge(t, c.trial); fmt.Sprint(judged.Reasons) != c.want {
			t.Errorf("%s: got %v, want %s", name, judged.Reasons, c.want)
		}
	}
}

func TestRetriesAndReplacements(t *testing.T) {
	retries := func(x *trial) { x.Retries = 1 }
	down := func() *trial { return newTrial(then(event.Main, "big-1", event.Unavailable)) }
	refused := func() *trial { return newTrial(then(event.Main, "big-1", event.Refused)) }
	unlaunched := func() *trial { return newTrial(noRequests, interrupted) }
	for name, c := range map[string]struct {
		trials []*trial
		want   string // status, done, solved, tokens, lost tokens; -1 is unknown
	}{
		"a failure":                       {[]*trial{newTrial(unsolved)}, "valid true false 110 0"},
		"awaits its retry":                {[]*trial{newTrial(retries, unsolved)}, "absent false false -1 0"},
		"pays for both":                   {[]*trial{newTrial(retries, unsolved), newTrial()}, "valid true true 220 0"},
		"failing twice is data":           {[]*trial{newTrial(retries, unsolved), newTrial(unsolved)}, "valid true false 220 0"},
		"invalid gets no retry":           {[]*trial{newTrial(retries, unsolved, noRequests)}, "invalid true false 0 0"},
		"keeps its outcome":               {[]*trial{newTrial(func(x *trial) { x.replies[0].FinalUsage = false })}, "cost_invalid true true -1 0"},
		"awaits its replacement":          {[]*trial{down()}, "invalid false false -1 110"},
		"replaced twice":                  {[]*trial{down(), newTrial(interrupted), newTrial()}, "valid true true 110 220"},
		"and no more":                     {[]*trial{down(), down(), down()}, "invalid true false -1 330"},
		"a machine's faults use none up":  {slices.Repeat([]*trial{newTrial(interrupted)}, 7), "invalid false false -1 770"},
		"unless they never end":           {slices.Repeat([]*trial{newTrial(interrupted)}, 8), "invalid true false -1 880"},
		"but did by method 1":             {slices.Repeat([]*trial{newTrial(interrupted, byFirstMethod)}, 3), "invalid true false -1 330"},
		"a kill may be the agent's doing": {slices.Repeat([]*trial{newTrial(exits(137))}, 3), "invalid true false -1 330"},
		"a lost retry":                    {[]*trial{newTrial(retries, unsolved), down(), newTrial()}, "valid true true 220 110"},
		"a refusal uses none up":          {[]*trial{refused(), refused(), refused()}, "invalid false false -1 330"},
		"nor does an unused attempt":      {[]*trial{unlaunched(), unlaunched(), unlaunched()}, "invalid false false -1 0"},
	} {
		judged, done := judge(t, c.trials...)
		got := fmt.Sprint(judged.Status, " ", done, judged.Solved.Or(false), judged.Tokens.Total.Or(-1), judged.Lost.Tokens)
		if got != c.want || judged.Attempts != len(c.trials) {
			t.Errorf("%s: got %s in %d attempts, want %s", name, got, judged.Attempts, c.want)
		}
		if judged.Solved.Known() != slices.Contains([]cell.Status{cell.Valid, cell.CostInvalid}, judged.Status) {
			t.Errorf("%s: a %s cell has solved %v", name, judged.Status, judged.Solved)
		}
	}
}

func TestOnlyReadsOfOtherAttemptsAreRepriced(t *testing.T) {
	const million = 1_000_000
	// The first request reads a million tokens, and the second five million.
	warm := func(role event.Role, sentBefore int64) func(*trial) {
		return func(x *trial) {
			x.ask(role, "big-1", event.Answered)
			x.replies[0].Usage[0].CacheRead, x.replies[0].Usage[0].Output = million, 0
			x.replies[1].Usage[0].CacheRead, x.replies[1].SentBefore = 5*million, sentBefore
		}
	}
	wrote := func(x *trial) { x.replies[0].Usage[0].CacheWrite5m = 4 * million }
	searched := func(written int64) func(*trial) {
		return func(x *trial) {
			x.replies[1].Usage[0].Searches, x.replies[1].Usage[0].Input, x.replies[1].Usage[0].CacheWrite5m = 1, 0, written
		}
	}
	for name, c := range map[string]struct {
		trial   *trial
		cents   money.USD
		carried int64
	}{
		"its own turn":                   {newTrial(warm(event.Main, 5*million)), 1100, million},
		"with long writes":               {newTrial(warm(event.Main, 5*million), func(x *trial) { x.replies[1].Usage[0].CacheWrite1h = 1 }), 1900, million},
		"a helper":                       {newTrial(warm(event.Side, 0)), 6600, 6 * million},
		"a partly new subagent":          {newTrial(warm(event.Subagent, 2*million)), 4180, 3_800_000},
		"just what it wrote":             {newTrial(warm(event.Side, 1), wrote), 1100, million},
		"as much, but other text":        {newTrial(warm(event.Side, 0), wrote, func(x *trial) { x.requests[1].Bytes = 20 * million }), 6600, 6 * million},
		"as much, of files by reference": {newTrial(warm(event.Side, 0), wrote), 1100, million},
		"a search of a warm helper":      {newTrial(warm(event.Side, 0), searched(0)), 6600, 6 * million},
		"a search of a cold one":         {newTrial(warm(event.Side, 0), searched(5*million)), 1100, million},
		"a helper, by method 1":          {newTrial(warm(event.Side, 0), byFirstMethod), 1100, million},
	} {
		judged, _ := judge(t, c.trial)
		if judged.ColdExtra != c.cents*money.Cent || judged.FirstCacheRead != opt.Of[int64](million) || judged.CarriedCacheRead != opt.Of(c.carried) {
			t.Errorf("%s: got %s for %v reads", name, judged.ColdExtra, judged.CarriedCacheRead)
		}
	}
}
