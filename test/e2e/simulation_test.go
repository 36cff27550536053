package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// simulation makes up a run from a seed: its design, its noise and its faults.
// Releases have stored their reports of these runs, so a seed must always give the same run.
type simulation struct {
	t      testing.TB
	random *rand.PCG
	run    *history.Run
	bundle ledger.BundleContents

	// All are in percent. The control's spend is 100.
	spend, success []int
	noise, faults  int
	// warm and reported are a candidate's first cache read and the control's outside spend, in percent of a request.
	warm, reported int
}

func (s *simulation) below(n int) int         { return int(s.random.Uint64() % uint64(n)) }
func (s *simulation) percent(chance int) bool { return s.below(100) < chance }
func pick[T any](s *simulation, from ...T) T  { return from[s.below(len(from))] }

func simulate(t testing.TB, seed uint64, method manifest.Method) *simulation {
	s := &simulation{t: t, random: rand.NewPCG(seed, 1)}
	m := s.design()
	if method > manifest.FirstMethod {
		m.Analysis.Method = method
	}
	s.bundle.Manifest, _ = m.Encode()
	s.bundle.Report = []byte("{}")
	m, err := manifest.Decode(s.bundle.Manifest)
	if err != nil {
		t.Fatal(err)
	}
	s.run = history.New(m, digest.Of(s.bundle.Manifest))
	s.emit(event.Event{Frozen: &event.Frozen{Manifest: s.run.ManifestHash}})

	cut := pick(s, s.below(len(s.run.Cells)), -1, -1, -1, -1, -1, -1, -1)
	progress := validity.NewProgress(s.run)
	for i := range s.run.Cells {
		progress.Advance()
		if progress.Over() {
			break
		}
		if i == cut {
			return s
		}
		for done := false; !done; _, done = validity.Judge(s.run, s.run.Cells[i]) {
			s.attempt(s.run.Cells[i], m.Blocks[s.run.Cells[i].Block])
		}
	}
	s.emit(event.Event{Seal: &event.Seal{Attempts: len(s.run.Attempts), Spent: s.run.Spent}})
	if m.Analysis.Review {
		s.review()
	}
	return s
}

func (s *simulation) review() {
	quorum := 1 + s.below(3)
	s.emit(event.Event{Addendum: &event.Addendum{Review: &event.Review{Key: digest.OfText("key"), Quorum: quorum}}})
	flawed := pick(s, 0, 3, 15)
	for i := range quorum {
		scores := event.Scores{Reviewer: label.Label(fmt.Sprint("reviewer", i)), Cells: map[string]event.Score{}}
		for _, cell := range s.run.Cells {
			scores.Cells[cell.ID] = event.ScoreNone
			if s.percent(flawed) {
				scores.Cells[cell.ID] = pick(s, event.ScoreMinor, event.ScoreMajor, event.ScoreUnknown)
			}
		}
		s.emit(event.Event{Addendum: &event.Addendum{Scores: &scores}})
	}
}

func (s *simulation) design() manifest.Manifest {
	dollars := func(n money.USD) opt.Value[money.USD] { return opt.Of(n * money.Dollar) }
	m := manifest.Manifest{
		Schema: manifest.Schema, Study: "simulated", Sandbox: "bwrap", Transcripts: manifest.Redacted,
		Repetitions: 1 + s.below(3), Retries: pick(s, 0, 0, 1),
		Analysis: manifest.Analysis{Metric: pick(s, metric.USD, metric.Tokens), Scope: manifest.ScopeTasks, Margin: pick(s, 0.1, 0.2, 0.2)},
		Prices: manifest.Prices{List: price.Table{"m": {
			Input: dollars(10), Output: dollars(50), CacheRead: dollars(1), CacheWrite5m: dollars(12), CacheWrite1h: dollars(20),
		}}},
	}
	m.Analysis.Review = s.percent(20)
	tasks := 4 + s.below(24)
	switch s.below(3) {
	case 0:
		m.Analysis.Scope, m.Repetitions, tasks = manifest.ScopeSuite, 2+s.below(3), 4+s.below(8)
	case 1:
		m.Analysis.Looks, m.Repetitions, tasks = true, 1, 20+s.below(55)
	}
	s.noise, s.faults = pick(s, 5, 30, 90), pick(s, 0, 0, 2, 10, 30)
	s.warm, s.reported = pick(s, 0, 0, 0, 20, 60), pick(s, 0, 0, 0, 20, 100)
	success := pick(s, 100, 100, 100, 90, 60)
	for i := range pick(s, 2, 2, 2, 3) {
		arm := manifest.Arm{Name: fmt.Sprint("arm", i), Agent: "command", OpenNetwork: s.percent(10), MeterOff: s.percent(3)}
		if s.percent(20) || i == 0 && s.reported > 0 {
			arm.Outside = manifest.OutsideReported
		}
		if s.percent(25) {
			arm.Expect = manifest.Expect{Present: []label.Label{"probe"}, Hooks: []label.Label{"Stop"}}
		}
		spend, worse := 100, 0
		if i > 0 {
			arm.Differences = []manifest.Difference{{Key: pick(s, "files", "effort", "effort")}}
			spend, worse = pick(s, 50, 80, 94, 97, 99, 100, 115), pick(s, 0, 0, 0, 0, 5, 40)
		}
		m.Arms, s.spend, s.success = append(m.Arms, arm), append(s.spend, spend), append(s.success, success-worse)
	}
	for task := range tasks {
		m.Tasks = append(m.Tasks, manifest.Task{Name: fmt.Sprint("task", task)})
		for range m.Arms {
			m.Tasks[task].Specs = append(m.Tasks[task].Specs, manifest.Spec{Model: "m"})
		}
	}
	m.Blocks = manifest.DrawOrder(m)
	return m
}

func (s *simulation) emit(e event.Event) {
	record, err := history.NextRecord(s.run, e)
	if err == nil {
		err = s.run.Apply(e, record.Hash)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.bundle.Events = append(s.bundle.Events, record)
}

// draft is an attempt before it is recorded.
type draft struct {
	event.Receipt
	exchanges []history.Exchange
}

func (d *draft) last() *event.Reply { return d.exchanges[len(d.exchanges)-1].Reply }

func (d *draft) ask(role event.Role, outcome event.Outcome, passes ...usage.Usage) *event.Request {
	number := len(d.exchanges) + 1
	reply := event.Reply{Number: number, Outcome: outcome, Status: 200, Model: "m", Usage: passes, FinalUsage: outcome == event.Answered}
	d.exchanges = append(d.exchanges, history.Exchange{Request: event.Request{Number: number, Generates: true, Role: role, Model: "m"}, Reply: &reply})
	return &d.exchanges[number-1].Request
}

var small = usage.Usage{Input: 100, Output: 5}

// mishaps are what can go wrong with an attempt, or nearly. The first three lose it.
var mishaps = []func(*draft){
	func(d *draft) { d.Ending = event.Interrupted },
	func(d *draft) { d.Ending, d.exchanges = event.Interrupted, nil },
	func(d *draft) { d.Ending, d.exchanges = event.LaunchFailed, nil },
	func(d *draft) { d.exchanges = nil },
	func(d *draft) { d.Ending = event.TimedOut },
	func(d *draft) { d.Ending, d.Limit = event.Halted, event.LimitTotalUSD },
	func(d *draft) { d.Ending, d.Limit = event.Halted, event.LimitAttemptUSD },
	func(d *draft) { d.ask(event.Main, event.Stalled, small) },
	func(d *draft) { d.ask(event.Main, event.Refused) },
	func(d *draft) { d.ask(event.Main, event.Rejected) },
	func(d *draft) { d.ask(event.Main, event.Unavailable) },
	func(d *draft) { d.ask(event.Subagent, event.Unavailable) },
	func(d *draft) { d.ask(event.Side, event.Unavailable) },
	func(d *draft) { d.ask(event.Main, event.Unavailable); d.ask(event.Main, event.Answered, small) },
	func(d *draft) { d.ask(event.Main, event.Cut, small) },
	func(d *draft) { d.ask(event.Main, event.Cut, small); d.Check.ExitCode = opt.Of(1) },
	func(d *draft) { d.ask(event.Main, event.Answered); d.last().FinalUsage = false },
	func(d *draft) { d.ask(event.Main, event.Answered, small); d.last().Model = "other" },
	func(d *draft) { d.ask(event.Main, event.Answered, small); d.last().Model = "m-20260101" },
	func(d *draft) { d.ask(event.Side, event.Answered, small).Model = "helper"; d.last().Model = "helper" },
	func(d *draft) { d.ask(event.Main, event.Answered, usage.Usage{Input: 9000, Unsplit: true}) },
	func(d *draft) { d.SelfReport.Usage = append(d.SelfReport.Usage, usage.Usage{Output: 1}) },
	func(d *draft) { d.SelfReport.Usage = append(d.SelfReport.Usage, small) },
	func(d *draft) { d.SelfReport.Hooks = map[label.Label]event.HookRuns{"Stop": {Broken: 1}} },
	func(d *draft) { d.SelfReport.Version = "2" },
	func(d *draft) { d.SelfReport.Contradiction = "not_json" },
	func(d *draft) { d.CandidateModified = true },
	func(d *draft) { d.Found = nil },
	func(d *draft) { d.Outside = event.Outside{Malformed: true} },
	func(d *draft) { d.Check.ExitCode = opt.Value[int]{} },
	func(d *draft) { d.Check.ExitCode, d.Check.Untouched = opt.Of(127), opt.Of(1) },
	func(d *draft) { d.Check.ExitCode, d.Check.Untouched = opt.Of(127), opt.Of(127) },
}

func (s *simulation) attempt(cell *history.Cell, block manifest.Block) {
	arm := int(cell.Arm.Name[len("arm")] - '0')
	size := int64((1 + block.Task%4*(1+block.Task%5)) * s.spend[arm] * (100 + s.below(s.noise)))
	d := &draft{Receipt: event.Receipt{
		Ending: event.Exited, ExitCode: opt.Of(0), Found: cell.Arm.Expect.Present, Check: &event.Check{ExitCode: opt.Of(1)},
	}}
	if s.percent(s.success[arm]) {
		d.Check.ExitCode = opt.Of(0)
	}
	warm := size * int64(min(arm, 1)*s.warm) / 100
	passes := []usage.Usage{{Input: size - warm, CacheRead: warm, Output: size / 50}, {CacheRead: size / 2, CacheWrite5m: size / 9, Output: 40}}
	if block.Task%2 == 0 {
		passes[1].CacheWrite1h, passes[1].CacheWrite5m = passes[1].CacheWrite5m, 0
	}
	d.ask(event.Main, event.Answered, passes[0])
	d.ask(event.Main, event.Answered, passes[1])
	d.SelfReport = event.SelfReport{Version: "1", Usage: passes}
	if len(cell.Arm.Expect.Hooks) > 0 && s.noise > 5 {
		d.SelfReport.Hooks = map[label.Label]event.HookRuns{"Stop": {Passed: 1}}
	}
	if cell.Arm.Outside == manifest.OutsideReported {
		tokens := size * int64(s.reported) / int64(100+900*min(arm, 1))
		d.Outside.Spent = usage.Amount{Tokens: opt.Of(tokens), USD: opt.Of(money.USD(tokens * 10_000))}
	}
	if s.percent(s.faults) {
		pick(s, mishaps...)(d)
	} else if s.faults > 10 && block.Task%5 == 0 && s.percent(70) {
		pick(s, mishaps[:3]...)(d) // so that some cells use up their replacements
	}

	id := cell.NextID()
	s.emit(event.Event{Attempt: id, Reserved: &event.Reserved{Cell: cell.ID}})
	for _, exchange := range d.exchanges {
		if !cell.Arm.MeterOff {
			s.emit(event.Event{Attempt: id, Request: &exchange.Request})
			s.emit(event.Event{Attempt: id, Reply: exchange.Reply})
		}
	}
	s.emit(event.Event{Attempt: id, Receipt: &d.Receipt})
}
