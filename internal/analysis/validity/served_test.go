package validity_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
)

// answered returns a run of 30 tasks, twice each in two arms, whose replies a server has filled in.
func answered(t *testing.T, server func(c *history.Cell, number int, reply *event.Reply)) *history.Run {
	m := newTrial().Manifest
	m.Arms, m.Tasks, m.Repetitions, m.Analysis = []manifest.Arm{{Name: "a"}, {Name: "b"}}, nil, 2, manifest.DefaultAnalysis()
	for task := range 30 {
		m.Tasks = append(m.Tasks, manifest.Task{Name: strconv.Itoa(task), Specs: []manifest.Spec{{Model: "big-1"}, {Model: "big-1"}}})
	}
	m.Blocks = manifest.DrawOrder(m)
	run := history.New(m, "m")
	events := []event.Event{{Frozen: &event.Frozen{Manifest: "m"}}}
	for number, c := range run.Cells {
		x, id := newTrial(), c.NextID()
		request, reply := &x.requests[0], &x.replies[0]
		request.Number, reply.Number, reply.ID, reply.Prompt = 1, 1, label.Label(id), label.Label(c.Task.Name+c.Arm.Name)
		server(c, number, reply)
		events = append(events, event.Event{Attempt: id, Reserved: &event.Reserved{Cell: c.ID}},
			event.Event{Attempt: id, Request: request}, event.Event{Attempt: id, Reply: reply}, event.Event{Attempt: id, Receipt: &x.receipt})
	}
	for _, e := range events {
		if err := run.Apply(e, "head"); err != nil {
			t.Fatal(err)
		}
	}
	return run
}

func TestServersThatSpoilAComparison(t *testing.T) {
	var random *rand.Rand
	snapshot := func(reply *event.Reply, isNew bool) {
		reply.Model = label.Label("big-1-2026" + map[bool]string{false: "0301", true: "1101"}[isNew])
	}
	type server = func(c *history.Cell, number int, reply *event.Reply)
	for name, c := range map[string]struct {
		server server
		want   verdict.Blocker
	}{
		"healthy":                    {func(*history.Cell, int, *event.Reply) {}, ""},
		"a new snapshot midway":      {func(_ *history.Cell, number int, r *event.Reply) { snapshot(r, number > 60) }, ""},
		"a snapshot drawn each time": {func(_ *history.Cell, _ int, r *event.Reply) { snapshot(r, random.IntN(2) == 0) }, ""},
		"one arm's has no date": {func(c *history.Cell, _ int, r *event.Reply) {
			if c.Arm.Name == "a" {
				snapshot(r, true)
			}
		}, ""},
		"one arm's has another name, without a date": {func(c *history.Cell, _ int, r *event.Reply) {
			snapshot(r, true)
			if c.Arm.Name == "b" {
				r.Model, r.AsAsked = "large", true
			}
		}, ""},
		"a snapshot for each arm":     {func(c *history.Cell, _ int, r *event.Reply) { snapshot(r, c.Arm.Name == "b") }, verdict.BlockMixedModels},
		"a new one for one arm, late": {func(c *history.Cell, number int, r *event.Reply) { snapshot(r, c.Arm.Name == "b" && number > 100) }, verdict.BlockMixedModels},
		"a name for each arm": {func(c *history.Cell, _ int, r *event.Reply) {
			r.Model, r.AsAsked = label.Label("large-"+c.Arm.Name), true
		}, verdict.BlockMixedModels},

		"one id for all":       {func(_ *history.Cell, _ int, r *event.Reply) { r.ID = "stub" }, ""},
		"ids by the second":    {func(c *history.Cell, _ int, r *event.Reply) { r.ID = label.Label(strconv.Itoa(c.Block)) }, ""},
		"no ids":               {func(_ *history.Cell, _ int, r *event.Reply) { r.ID = "" }, ""},
		"ids from a small set": {func(_ *history.Cell, _ int, r *event.Reply) { r.ID = label.Label(strconv.Itoa(random.IntN(40))) }, ""},
		"a response cache":     {func(_ *history.Cell, _ int, r *event.Reply) { r.ID = r.Prompt }, verdict.BlockReplayedResponses},
		"a cache that ignores the arms' difference": {func(c *history.Cell, _ int, r *event.Reply) { r.ID = label.Label(c.Task.Name) }, verdict.BlockReplayedResponses},
		"a cache that answers once": {func(_ *history.Cell, _ int, r *event.Reply) {
			if r.Prompt == "7b" {
				r.ID = r.Prompt
			}
		}, verdict.BlockReplayedResponses},
	} {
		random = rand.New(rand.NewPCG(1, 2))
		claim := report.Build(report.FromRun(answered(t, c.server))).Comparisons[0].Claim
		for _, blocker := range []verdict.Blocker{verdict.BlockMixedModels, verdict.BlockReplayedResponses} {
			if claim.Blocked(blocker) != (blocker == c.want) {
				t.Errorf("%s: blocked by %v", name, claim.BlockedBy)
			}
		}
	}
}
