package validity_test

import (
	"fmt"
	"testing"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

func exits(code int) func(*trial) { return func(x *trial) { x.receipt.ExitCode = opt.Of(code) } }

// last changes the latest reply.
func last(change func(*event.Reply)) func(*trial) {
	return func(x *trial) { change(&x.replies[len(x.replies)-1]) }
}

func TestAnOutsideFaultIsNeverAnOutcome(t *testing.T) {
	fault := func(ending event.Ending, fault event.Fault) func(*trial) {
		return func(x *trial) { x.receipt.Ending, x.receipt.Fault = ending, fault }
	}
	main := func(outcome event.Outcome) func(*trial) { return then(event.Main, "big-1", outcome) }
	estimated := last(func(r *event.Reply) { r.FinalUsage, r.Unknown = false, usage.Spend{Tokens: 9, USD: money.Dollar} })
	capped := func(x *trial) {
		x.spec.Limits.USD, x.receipt.Limit = manifest.CapOf(money.Dollar), event.LimitAttemptUSD
	}
	silent := func(silence time.Duration) func(*trial) {
		return func(x *trial) {
			x.ask(event.Main, "big-1", event.Abandoned)
			x.spec.Limits.Timeout, x.receipt.Ending, x.replies[1].SilentMillis = manifest.Duration(8*time.Minute), event.TimedOut, silence.Milliseconds()
		}
	}
	notFound := last(func(r *event.Reply) { r.Status = 404 })
	servedAs := func(name label.Label) func(*trial) {
		return last(func(r *event.Reply) { r.Model, r.AsAsked = name, true })
	}
	advised := last(func(r *event.Reply) {
		r.Usage, r.Helpers = append(r.Usage, usage.Usage{Model: "small-1", Input: 1}), []label.Label{"small-1"}
	})
	for name, c := range map[string]struct {
		trial *trial
		want  string
	}{
		"killed":                        {newTrial(exits(137)), "[interrupted:agent_killed]"},
		"killed, by method 1":           {newTrial(exits(137), unsolved, byFirstMethod), "[]"},
		"terminated":                    {newTrial(exits(143), unsolved), "[interrupted:agent_killed]"},
		"terminated once it had solved": {newTrial(exits(143)), "[]"},
		"a signal that it caught":       {newTrial(func(x *trial) { x.receipt.SelfReport.Interrupted = true }), "[interrupted:agent_killed]"},
		"told to quit":                  {newTrial(exits(131), unsolved), "[interrupted:agent_killed]"},
		"crashed":                       {newTrial(exits(139), unsolved), "[]"},
		"killed at its time limit":      {newTrial(exits(137), unsolved, fault(event.TimedOut, "")), "[]"},
		"suspended":                     {newTrial(unsolved, fault(event.Exited, event.Suspended)), "[interrupted:suspended]"},
		"suspended, but solved":         {newTrial(fault(event.Exited, event.Suspended)), "[]"},
		"suspended until a hook broke": {newTrial(fault(event.Exited, event.Suspended), func(x *trial) {
			x.receipt.SelfReport.Hooks = map[label.Label]event.HookRuns{"Stop": {Broken: 1}}
		}), "[interrupted:suspended]"},
		"a full disk":       {newTrial(fault(event.Interrupted, event.DiskFull)), "[interrupted:disk_full]"},
		"a check in doubt":  {newTrial(func(x *trial) { x.receipt.Check = &event.Check{Void: true, Reran: event.CheckerKilled} }), "[interrupted:checker_killed]"},
		"a check run again": {newTrial(unsolved, func(x *trial) { x.receipt.Check.Reran = event.CheckerKilled }), "[]"},

		"a gateway's page":                {newTrial(main(event.Unavailable), last(func(r *event.Reply) { r.ErrorCode = event.GatewayPage })), "[provider_unavailable:gateway_page]"},
		"a helper that failed last":       {newTrial(unsolved, then(event.Side, "small-1", event.Unavailable)), "[provider_unavailable]"},
		"a helper that it did without":    {newTrial(unsolved, then(event.Side, "small-1", event.Unavailable), main(event.Answered)), "[]"},
		"a model that vanished":           {newTrial(unsolved, main(event.Rejected), notFound), "[provider_unavailable]"},
		"the arm's, at the first request": {newTrial(unsolved, last(func(r *event.Reply) { *r = event.Reply{Number: r.Number, Outcome: event.Rejected} }), notFound), "[provider_unavailable zero_work]"},
		"a model that never was":          {newTrial(unsolved, then(event.Side, "odd", event.Rejected), notFound), "[]"},
		"time spent on a silent reply":    {newTrial(unsolved, silent(2*time.Minute), estimated), "[stall]"},
		"time that ran out during one":    {newTrial(unsolved, silent(time.Minute), estimated), "[]"},
		"a cap reached by estimates":      {newTrial(unsolved, capped, estimated), "[interrupted:unknown_spend]"},
		"a cap that was really reached":   {newTrial(unsolved, capped, last(func(r *event.Reply) { r.Usage[0].Input = 100_000 })), "[]"},
		"a cap at the gateway's price":    {newTrial(unsolved, capped, last(func(r *event.Reply) { r.Charged, r.Underpriced = opt.Of(money.Dollar), 99*money.Cent })), "[]"},
		"a cut reply with its bound":      {newTrial(main(event.Cut), estimated), "[]"},
		"the same, by method 1":           {newTrial(main(event.Cut), estimated, byFirstMethod), "[usage_missing]"},
		"more cut replies than whole":     {newTrial(main(event.Cut), estimated, main(event.Cut), estimated), "[usage_missing]"},
		"a whole reply without usage":     {newTrial(main(event.Answered), estimated), "[usage_missing]"},
		"another name for the model":      {newTrial(servedAs("host/1-big")), "[]"},
		"one name for two models":         {newTrial(servedAs("host/1-big"), then(event.Side, "small-1", event.Answered), servedAs("host/1-big")), "[model_mismatch:host/1-big]"},
		"an advisor":                      {newTrial(advised), "[]"},
		"an advisor that is not allowed":  {newTrial(advised, func(x *trial) { x.arm.AlsoModels = []label.Label{} }), "[model_mismatch:small-1]"},
	} {
		if judged, _ := judge(t, c.trial); fmt.Sprint(judged.Reasons) != c.want {
			t.Errorf("%s: got %v, want %s", name, judged.Reasons, c.want)
		}
	}
}
