package reconcile

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var midnight = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// runWith has a request at each time, which takes a minute and costs $1 for tokens.
func runWith(times ...time.Duration) *history.Run {
	rates := price.Rates{Input: opt.Of(money.Dollar), Output: opt.Of(money.Dollar), Search: opt.Of(money.Cent)}
	run := history.New(manifest.Manifest{
		Arms:   []manifest.Arm{{Name: "a", Provider: manifest.Provider{API: "anthropic"}}},
		Prices: manifest.Prices{List: price.Table{"m": rates, "n": rates}},
	}, "")
	for _, at := range times {
		run.Attempts = append(run.Attempts, &history.Attempt{Cell: &history.Cell{Arm: &run.Manifest.Arms[0]}, Exchanges: []history.Exchange{{
			Time: midnight.Add(at), Request: event.Request{Generates: true, Model: "m"},
			Reply: &event.Reply{Millis: 60_000, FinalUsage: true, Usage: []usage.Usage{{Input: 900_000, Output: 100_000}}},
		}}})
	}
	return run
}

// hourly has a bucket for each amount, in cents, from midnight.
func hourly(item label.Label, cents ...money.USD) event.Export {
	export := event.Export{Provider: "anthropic", Kind: event.CostExport}
	for i, amount := range cents {
		start := midnight.Add(time.Duration(i) * time.Hour)
		export.Buckets = append(export.Buckets, event.Bucket{Start: start, End: start.Add(time.Hour), Charges: []event.Charge{{Item: item, USD: amount * money.Cent}}})
	}
	return export
}

func check(run *history.Run, saved time.Duration, exports ...event.Export) (Result, []event.Export) {
	for i := range exports {
		exports[i], _ = Trim(run, exports[i])
	}
	return Check(run, exports, midnight.Add(saved))
}

// judge compares exports that were saved long after the run.
func judge(run *history.Run, exports ...event.Export) Result {
	result, _ := check(run, 30*day, exports...)
	return result
}

func TestAnEarlyExportIsNoMismatch(t *testing.T) {
	const minute, hour = time.Minute, time.Hour
	tokens := func() event.Export {
		export := hourly("m", 0)
		export.Kind = event.UsageExport
		return export
	}
	for _, c := range []struct {
		name             string
		run, saved, wait time.Duration
		export           event.Export
	}{
		{"the day is left out", 25 * hour, 26 * hour, 3 * day, hourly("m", 100)},
		{"the day is empty", 10 * minute, hour, 2 * day, hourly("m", 0)},
		{"the day is in part", 10 * minute, 2*day - minute, 2 * day, hourly("m", 60)},
		{"only other traffic is out", 10 * minute, hour, 2 * day, hourly("n", 500)},
		{"a request that ends the next day", day - 30*time.Second, day + hour, 3 * day, hourly("m", 0)},
		{"usage that lags", 10 * minute, 15 * minute, 72 * minute, tokens()},
		{"a shortfall in usage that was due", 10 * minute, 2 * hour, 0, tokens()},
		{"a shortfall in cost that was due", 10 * minute, 2 * day, 0, hourly("m", 60)},
		{"a surplus", 10 * minute, hour, 0, hourly("m", 150)},
		{"a match", 10 * minute, hour, 0, hourly("m", 100)},
	} {
		result, toRecord := check(runWith(c.run), c.saved, c.export)
		var want time.Time
		if c.wait > 0 {
			want = midnight.Add(c.wait)
		}
		if !result.Exports[0].WaitUntil.Equal(want) || (len(toRecord) == 0) != (c.wait > 0) || c.wait > 0 && (result.Matches || result.Billed) {
			t.Errorf("%s: %d to record, after\n%s", c.name, len(toRecord), result.Text())
		}
	}
}

func TestMatching(t *testing.T) {
	const minute = time.Minute
	for _, c := range []struct {
		name    string
		run     *history.Run
		export  event.Export
		matches bool
	}{
		{"a snapshot of the model", runWith(10*minute, 70*minute), hourly("m-20260101", 100, 100), true},
		{"at the tolerance", runWith(10 * minute), hourly("m", 101), true},
		{"beyond it", runWith(10 * minute), hourly("m", 102), false},
		{"a shortfall", runWith(10 * minute), hourly("m", 98), false},
		{"another model", runWith(10 * minute), hourly("n", 100), false},
		{"the right sum at the wrong time", runWith(10*minute, 70*minute), hourly("m", 200, 0), false},
		{"ends near an edge, counted before it", runWith(59 * minute), hourly("m", 100, 0), true},
		{"ends near an edge, counted after it", runWith(59*minute - 10*time.Second), hourly("m", 0, 100), true},
		{"starts near an edge, counted before it", runWith(60*minute + 10*time.Second), hourly("m", 100, 0), true},
		{"traffic at other times", runWith(70 * minute), hourly("m", 500, 100, 500), true},
		{"the run outlasts the export", runWith(10*minute, 70*minute), hourly("m", 100), false},
		{"the run begins before the export", runWith(-10*minute, 10*minute), hourly("m", 100), false},
		{"one model, not grouped", runWith(10 * minute), hourly(event.ItemUngrouped, 100), true},
	} {
		s := judge(c.run, c.export)
		if s.Matches != c.matches || (s.NotBilled == "") != c.matches {
			t.Errorf("%s:\n%s", c.name, s.Text())
		}
	}
}

func TestWhatKeepsDollarsFromBeingBilled(t *testing.T) {
	for want, change := range map[string]func(*history.Run, *event.Export){
		"a rehearsal":    func(run *history.Run, _ *event.Export) { run.Manifest.Rehearsal = true },
		"a subscription": func(run *history.Run, _ *event.Export) { addArm(run, manifest.Arm{Login: "x"}) },
		"meter was off":  func(run *history.Run, _ *event.Export) { addArm(run, manifest.Arm{MeterOff: true}) },
		"no cost export from openai": func(run *history.Run, _ *event.Export) {
			addArm(run, manifest.Arm{Provider: manifest.Provider{API: "openai"}})
		},
		"no cost export from anthropic": func(_ *history.Run, export *event.Export) { export.Kind = event.UsageExport },
		"does not match":                func(run *history.Run, _ *event.Export) { run.Attempts[0].Exchanges[0].Spend.Unpriced = true },
		"models apart": func(run *history.Run, export *event.Export) {
			run.Attempts[0].Exchanges[0].Request.Model, *export = "n", hourly(event.ItemUngrouped, 200)
		},
	} {
		run, export := runWith(time.Minute, 5*time.Minute), hourly("m", 200)
		change(run, &export)
		if got := judge(run, export).NotBilled; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if judge(runWith(time.Minute), hourly("m", 100), hourly("m", 150)).NotBilled == "" {
		t.Error("a later export that does not match must replace one that did")
	}
}

func addArm(run *history.Run, arm manifest.Arm) { run.Manifest.Arms = append(run.Manifest.Arms, arm) }

func TestText(t *testing.T) {
	run, cost, tokens := runWith(10*time.Minute, 20*time.Minute), hourly("m", 100), hourly("m", 0)
	run.Attempts[0].Exchanges[0].Reply.Usage[0].Searches = 2
	run.Attempts[1].Exchanges[0].Reply = nil
	cost.Buckets[0].Charges = append(cost.Buckets[0].Charges, event.Charge{Item: event.ItemSearch, USD: 2 * money.Cent})
	tokens.Kind, tokens.Buckets[0].Charges = event.UsageExport, []event.Charge{{Item: "m", Input: 950_000, Output: 100_000}}
	got := judge(run, cost, tokens).Text()
	const golden = "testdata/result.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); got != string(want) {
		t.Errorf("got\n%s\nwant\n%s%v", got, want, err)
	}
}
