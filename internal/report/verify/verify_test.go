package verify

import (
	"bytes"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/sjson"
	"pgregory.net/rapid"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/test/testenv"
)

var fixture = ledger.Folder(filepath.Join(current, "run"))

// Each check replays a whole run. -rapid.checks asks for more.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "30")
	m.Run()
}

func fails(err error, want string) bool {
	_, failed := errors.AsType[*Failure](err)
	return failed && strings.Contains(err.Error(), want)
}

func TestAnyChangeToAStoredFileFails(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(string(fixture))))
	files, err := filepath.Glob(filepath.Join(folder, "*", "*", "*"))
	must(t, err)
	files = append(files, filepath.Join(folder, "manifest.json"))
	testenv.Property(t, func(t *rapid.T) {
		path := rapid.SampledFrom(files).Draw(t, "file")
		sound, err := os.ReadFile(path)
		must(t, err, os.Remove(path))
		defer func() { must(t, os.WriteFile(path, sound, 0o600)) }()
		if rapid.Bool().Draw(t, "changed") {
			must(t, os.WriteFile(path, flipped(t, sound), 0o600))
		}
		if _, err := Source(folder, nil); !fails(err, filepath.Base(path)) && !fails(err, "manifest") {
			t.Fatalf("got %v", err)
		}
	})
	_, err = Source(folder, nil)
	must(t, err)
}

func flipped(t *rapid.T, data []byte) []byte {
	if len(data) == 0 {
		return []byte{0}
	}
	changed := slices.Clone(data)
	changed[rapid.IntRange(0, len(data)-1).Draw(t, "at")] ^= rapid.ByteRange(1, 127).Draw(t, "bits")
	return changed
}

func TestAnyChangeToAStoredEventFails(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(string(fixture))))
	path := filepath.Join(folder, "ledger.sqlite")
	sound, err := os.ReadFile(path)
	contents, gatherErr := bundleContents(fixture, false)
	must(t, err, gatherErr)
	testenv.Property(t, func(t *rapid.T) {
		must(t, os.WriteFile(path, sound, 0o600))
		record := rapid.SampledFrom(contents.Events).Draw(t, "event")
		statement := rapid.SampledFrom([]string{
			`DELETE FROM events WHERE seq = :seq`, `DELETE FROM events WHERE seq >= :seq`,
			`UPDATE events SET body = :body WHERE seq = :seq`, `UPDATE events SET hash = :hash WHERE seq = :seq`,
		}).Draw(t, "change")
		db, err := sql.Open("sqlite", path+"?_pragma=synchronous(OFF)")
		must(t, err)
		_, err = db.Exec(statement, sql.Named("seq", record.Seq),
			sql.Named("body", string(flipped(t, []byte(record.Body)))), sql.Named("hash", string(flipped(t, []byte(record.Hash)))))
		must(t, err, db.Close())
		if _, err := Source(folder, nil); !fails(err, fmt.Sprint("event ", record.Seq)) {
			t.Fatalf("got %v", err)
		}
	})
}

// forgery is a run whose hashes are all computed again.
type forgery struct {
	manifest manifest.Manifest
	events   []event.Event
}

func genuine(t testing.TB) func() *forgery {
	contents, err := bundleContents(fixture, false)
	must(t, err)
	return func() *forgery {
		f := &forgery{events: make([]event.Event, len(contents.Events))}
		must(t, json.Unmarshal(contents.Manifest, &f.manifest))
		for i, record := range contents.Events {
			must(t, json.Unmarshal([]byte(record.Body), &f.events[i]))
		}
		return f
	}
}

func (f *forgery) audit() error {
	stored, err := f.manifest.Encode()
	f.events[0].Frozen.Manifest = digest.Of(stored)
	_, replayErr := history.Replay(func() ([]byte, error) { return stored, err }, func(yield func(history.Record, error) bool) {
		var tip history.Run
		for _, e := range f.events {
			record, err := history.NextRecord(&tip, e)
			tip.Events, tip.Head = record.Seq, record.Hash
			if !yield(record, err) {
				return
			}
		}
	}, newAudit().inspect)
	return replayErr
}

func (f *forgery) pick(t *rapid.T, is func(event.Event) bool) int {
	var found []int
	for i, e := range f.events {
		if is(e) {
			found = append(found, i)
		}
	}
	return rapid.SampledFrom(found).Draw(t, "event")
}

func (f *forgery) drop(is func(event.Event) bool) { f.events = slices.DeleteFunc(f.events, is) }

func isReceipt(e event.Event) bool { return e.Receipt != nil }

func reserve(cell string, number int) event.Event {
	return event.Event{Attempt: event.IDOf(cell, number), Reserved: &event.Reserved{Cell: cell}}
}

func ofCell(cell string) func(event.Event) bool {
	return func(e event.Event) bool { return strings.HasPrefix(string(e.Attempt), cell+"-") }
}

// forgeries is keyed by what verify must say.
var forgeries = map[string]func(*rapid.T, *forgery){
	"requests, and": func(t *rapid.T, f *forgery) {
		gone := f.events[f.pick(t, isReceipt)]
		f.drop(func(e event.Event) bool {
			return e.Attempt == gone.Attempt && (e.Request != nil && e.Request.Number == gone.Receipt.Requests || e.Reply != nil && e.Reply.Number == gone.Receipt.Requests)
		})
	},
	"its requests come to": func(t *rapid.T, f *forgery) {
		f.events[f.pick(t, func(e event.Event) bool { return e.Reply != nil })].Reply.Usage[0].Output--
	},
	"the seal counts": func(_ *rapid.T, f *forgery) { f.events[len(f.events)-1].Seal.Attempts-- },
	"the seal says":   func(_ *rapid.T, f *forgery) { f.events[len(f.events)-1].Seal.Spent.USD-- },
	"is not done": func(t *rapid.T, f *forgery) {
		at := f.pick(t, func(e event.Event) bool { return isReceipt(e) && e.Receipt.Check != nil })
		f.events = slices.Delete(f.events, at, len(f.events)-1)
		seal := f.events[at].Seal
		*seal = event.Seal{}
		for _, e := range f.events {
			if e.Reserved != nil {
				seal.Attempts++
			} else if e.Reply != nil {
				seal.Spent = seal.Spent.Add(f.manifest.Prices.Table().Spend(e.Reply.Model, *e.Reply))
			}
		}
	},
	"does not follow from its seed": func(t *rapid.T, f *forgery) {
		slices.Reverse(rapid.SampledFrom(f.manifest.Blocks).Draw(t, "block").Cells)
	},
	"not one for each task": func(_ *rapid.T, f *forgery) { f.manifest.Blocks = f.manifest.Blocks[1:] },
	"out of order": func(t *rapid.T, f *forgery) {
		f.drop(ofCell(rapid.SampledFrom(f.manifest.Blocks).Draw(t, "block").Cells[0].ID))
	},
	"before every canary": func(t *rapid.T, f *forgery) {
		f.drop(ofCell(rapid.SampledFrom(f.manifest.Arms).Draw(t, "arm").Canary.ID))
	},
	"although it was done": func(t *rapid.T, f *forgery) {
		cell := f.events[f.pick(t, func(e event.Event) bool { return e.Reserved != nil })].Reserved.Cell
		earlier := slices.DeleteFunc(slices.Clone(f.events), func(e event.Event) bool { return !isReceipt(e) || !ofCell(cell)(e) })
		f.events[len(f.events)-1] = reserve(cell, len(earlier)+1)
	},
	"while one was running": func(t *rapid.T, f *forgery) {
		at := f.pick(t, func(e event.Event) bool { return e.Reserved != nil && e.Attempt == event.IDOf(e.Reserved.Cell, 1) })
		f.events[at+1] = reserve(f.events[at].Reserved.Cell, 2)
	},
	"which was not lost": func(t *rapid.T, f *forgery) {
		at := f.pick(t, isReceipt)
		f.events[at+1] = event.Event{Outage: &event.Outage{Excused: []event.AttemptID{f.events[at].Attempt}}}
	},
	"more than one kind": func(t *rapid.T, f *forgery) { f.events[f.pick(t, isReceipt)].Stopped = &event.Stopped{} },
}

func TestABrokenRuleFailsDespiteFreshHashes(t *testing.T) {
	fresh := genuine(t)
	must(t, fresh().audit())
	for want, forge := range forgeries {
		t.Run(want, func(t *testing.T) {
			testenv.Property(t, func(t *rapid.T) {
				f := fresh()
				forge(t, f)
				if err := f.audit(); err == nil || !strings.Contains(err.Error(), want) {
					t.Fatalf("got %v", err)
				}
			})
		})
	}
}

func TestAnOutageExcusesLostAttempts(t *testing.T) {
	f := genuine(t)()
	cell := f.manifest.Blocks[0].Cells[0].ID
	f.events = f.events[:slices.IndexFunc(f.events, ofCell(cell))]
	for number := 1; number <= 3; number++ {
		f.events = append(f.events, reserve(cell, number), event.Event{Attempt: event.IDOf(cell, number), Receipt: &event.Receipt{Ending: event.LaunchFailed}})
	}
	f.events = append(f.events, reserve(cell, 4))
	if f.audit() == nil {
		t.Error("a third replacement passed")
	}
	f.events = slices.Insert(f.events, len(f.events)-1, event.Event{Outage: &event.Outage{Excused: []event.AttemptID{event.IDOf(cell, 3)}}})
	must(t, f.audit())
}

func TestAWaitSetsAsideWhatTheRuleSays(t *testing.T) {
	fresh := genuine(t)
	block := fresh().manifest.Blocks[0].Cells
	first, cut := block[0].ID, event.IDOf(block[1].ID, 1)
	waited := func(code label.Label, choose func(finished []event.AttemptID) []event.AttemptID) *forgery {
		f := fresh()
		var finished []event.AttemptID
		f.events = slices.DeleteFunc(f.events, func(e event.Event) bool {
			if e.Reserved != nil && e.Reserved.Cell == first {
				finished = append(finished, e.Attempt)
			}
			isCanary := slices.ContainsFunc(f.manifest.Arms, func(arm manifest.Arm) bool { return ofCell(arm.Canary.ID)(e) })
			return e.Seal != nil || e.Addendum != nil || e.Attempt != "" && !isCanary && !ofCell(first)(e)
		})
		f.events = append(f.events, reserve(block[1].ID, 1),
			event.Event{Attempt: cut, Request: &event.Request{Number: 1, Generates: true}},
			event.Event{Attempt: cut, Reply: &event.Reply{Number: 1, Outcome: event.Refused, ErrorCode: code}},
			event.Event{Attempt: cut, Receipt: &event.Receipt{Ending: event.Exited, Requests: 1}},
			event.Event{Window: &event.Window{SetAside: choose(finished)}}, reserve(first, len(finished)+1))
		return f
	}
	whole := func(finished []event.AttemptID) []event.AttemptID { return append(finished, cut) }
	must(t, waited(event.UsageWindow, whole).audit())

	twice, running := waited(event.UsageWindow, whole), waited(event.UsageWindow, whole)
	twice.events[len(twice.events)-1] = twice.events[len(twice.events)-2]
	running.events = append(running.events, event.Event{Window: &event.Window{}})
	for want, f := range map[string]*forgery{
		"had cut no attempt":           waited("insufficient_quota", whole),
		"the rule calls for":           waited(event.UsageWindow, func([]event.AttemptID) []event.AttemptID { return []event.AttemptID{cut} }),
		"was set aside before":         twice,
		"while an attempt was running": running,
	} {
		if err := f.audit(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABundleMustFollowFromItsEvents(t *testing.T) {
	set := func(path, value string) func(*ledger.BundleContents) {
		return func(c *ledger.BundleContents) { c.Report, _ = sjson.SetRawBytes(c.Report, path, []byte(value)) }
	}
	for name, c := range map[string]struct {
		change func(*ledger.BundleContents)
		want   string
	}{
		"other words": {set("comparisons.0.claim.text", `"reworded"`), ""},
		"a new field": {set("arms.0.future", `{"a":1}`), ""},
		"rounding": {func(c *ledger.BundleContents) {
			c.Report = bytes.Replace(c.Report, []byte(`"difference": 0,`), []byte(`"difference": 1e-15,`), 1)
		}, ""},
		"a verdict":  {set("comparisons.0.verdict", `"saving"`), "/comparisons/0/verdict it has saving"},
		"a decision": {set("comparisons.0.decision", `"adopt"`), `decision it has ["adopt"]`},
		"a time":     {set("arms.1.time_ms", `1`), "time_ms"},
		"a claim":    {set("comparisons.0.claim.allowed", `true`), "/claim/allowed"},
		"a ratio":    {set("comparisons.0.per_solved.ratio", `0.5`), "/per_solved/ratio"},
		"a count":    {set("cells.1.tokens.total", `1`), "/cells/1/tokens/total"},
		"no cells":   {set("cells", `[]`), "/cells/0"},
		"no seal":    {func(c *ledger.BundleContents) { c.Events = c.Events[:len(c.Events)-1] }, "/complete"},
		"less text":  {func(c *ledger.BundleContents) { c.Held = c.Held[1:] }, "is missing"},
		"more text":  {func(c *ledger.BundleContents) { c.WithText = false }, "should withhold"},
		"withheld":   {func(c *ledger.BundleContents) { c.Withheld = nil }, "list of withheld"},
	} {
		contents, err := bundleContents(fixture, true)
		c.change(&contents)
		file, createErr := os.Create(filepath.Join(t.TempDir(), "bundle"))
		must(t, err, createErr, ledger.WriteBundle(file, contents), file.Close())
		if _, err := Source(file.Name(), nil); c.want == "" && err != nil || c.want != "" && !fails(err, c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestNoBundleHoldsAnAgent(t *testing.T) {
	m := manifest.Manifest{Arms: []manifest.Arm{{Program: manifest.Program{Tree: "agent"}, Mounts: "command", Files: "files"}}}
	held, withheld := splitWithheld(history.New(m, ""), true)
	if len(held) != 1 || held[0].Hash != "files" || fmt.Sprint(withheld) != "[inputs/agent inputs/command]" {
		t.Errorf("it holds %v and withholds %v", held, withheld)
	}
}
