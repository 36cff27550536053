package verify

import (
	"fmt"
	"strings"
	"testing"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
)

// sequential makes up a sealed run of 200 tasks, in which the first blocks were run. The control spends 100 tokens on each.
func sequential(blocks int, candidate, budget int64) *forgery {
	m := manifest.Manifest{Schema: manifest.Schema, Repetitions: 1, Analysis: manifest.DefaultAnalysis(), Budget: event.Budget{Tokens: opt.Of(budget)}}
	m.Analysis.Design, m.Analysis.Metric, m.Arms = manifest.Sequential, metric.Tokens, []manifest.Arm{{Name: "control"}, {Name: "candidate"}}
	spec := manifest.Spec{Model: "m", Limits: manifest.Limits{Tokens: opt.Of[int64](200)}}
	for task := range 200 {
		m.Tasks = append(m.Tasks, manifest.Task{Name: fmt.Sprint("t", task), Specs: []manifest.Spec{spec, spec}})
	}
	m.Blocks = manifest.DrawOrder(m)
	f := &forgery{m, []event.Event{{Frozen: &event.Frozen{}}, {Session: &event.Session{Budget: m.Budget}}}}
	var seal event.Seal
	for _, block := range m.Blocks[:blocks] {
		for _, cell := range block.Cells {
			id, tokens := event.IDOf(cell.ID, 1), []int64{100, candidate}[cell.Arm]
			reply := event.Reply{Number: 1, Outcome: event.Answered, Status: 200, FinalUsage: true, Model: "m", Usage: []usage.Usage{{Input: tokens - 1, Output: 1}}}
			spend := m.Prices.Table().Spend("m", reply)
			f.events = append(f.events, reserve(cell.ID, 1),
				event.Event{Attempt: id, Request: &event.Request{Number: 1, Generates: true, Role: event.Main, Model: "m"}},
				event.Event{Attempt: id, Reply: &reply},
				event.Event{Attempt: id, Receipt: &event.Receipt{Ending: event.Exited, Check: &event.Check{ExitCode: opt.Of(0)}, Requests: 1, Spend: spend}})
			seal.Attempts, seal.Spent = seal.Attempts+1, seal.Spent.Add(spend)
		}
	}
	f.events = append(f.events, event.Event{Seal: &seal})
	return f
}

func TestASequentialRunEndsWhereItsRulesSay(t *testing.T) {
	const plenty = 1_000_000
	for name, c := range map[string]struct {
		run  *forgery
		says string
	}{
		"at the look that drops it": {sequential(20, 150, plenty), ""},
		"before that look":          {sequential(19, 150, plenty), "is not done"},
		"after that look":           {sequential(22, 150, plenty), "had ended the run"},
		"at a look that goes on":    {sequential(20, 50, plenty), "is not done"},
		"on its budget":             {sequential(18, 50, 3000), ""},
		"with a block's worth left": {sequential(17, 50, 3000), "is not done"},
		"beyond its budget":         {sequential(25, 50, 3000), "had ended the run"},
	} {
		if err := c.run.audit(); (err == nil) != (c.says == "") || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%s: got %v, want %q", name, err, c.says)
		}
	}
}
