package report_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// input is a study in which every run is solved. Each candidate spends about its percentage of the control.
func input(tasks, repetitions int, percents ...int64) report.Input {
	in := report.Input{
		Name: "lean-instructions", Sandbox: "bwrap", Head: digest.OfText("head"),
		Study: verdict.Study{
			Complete: true, Evidence: verdict.Metered, Manifest: digest.OfText("manifest"),
			Analysis: manifest.Analysis{Metric: metric.USD, Scope: manifest.ScopeTasks, Margin: 0.1, Method: manifest.FirstMethod},
		},
	}
	percents = append([]int64{100}, percents...)
	for _, name := range []string{"baseline", "lean", "verbose"}[:len(percents)] {
		in.Arms = append(in.Arms, verdict.Arm{Name: name, Agent: "claude", AgentVersion: "2.1.0", Model: "big-model", Provider: "api.example.com"})
	}
	var spent usage.Spend
	for task := range tasks {
		name := fmt.Sprintf("task-%02d", task)
		for repetition := range repetitions {
			for arm, percent := range percents {
				noise := int64(len(in.Cells)*len(in.Cells)%23) + 90
				tokens := int64(2+task%7) * noise * percent
				recorded := usage.Spend{Tokens: tokens + 900, USD: money.USD(tokens) * 3000}
				spent = spent.Add(recorded)
				in.Cells = append(in.Cells, cell.Cell{
					Task: name, Arm: in.Arms[arm].Name, Repetition: repetition, Status: cell.Valid, Solved: opt.Of(true), Attempts: 1,
					Tokens: usage.Usage{Input: tokens, Output: 900}.Tokens(), USD: recorded.Dollars(), Recorded: recorded,
				})
			}
		}
	}
	in.Spent = usage.Amount{Tokens: opt.Of(spent.Tokens), USD: spent.Dollars()}
	return in
}

func with(in report.Input, change func(*report.Input)) report.Input {
	change(&in)
	return in
}

// guarded asks a question of the latest method.
func guarded(question manifest.Question) func(*report.Input) {
	return func(in *report.Input) { in.Analysis = manifest.DefaultAnalysis().Asking(question) }
}

func fails(arm string, tasks int) func(*report.Input) {
	return func(in *report.Input) {
		for i, c := range in.Cells[:tasks*len(in.Arms)] {
			in.Cells[i].Solved = opt.Of(c.Arm != arm)
		}
	}
}

func spoil(c *cell.Cell, reasons ...cell.Reason) {
	c.Status, c.Reasons, c.Tokens, c.USD = cell.StatusOf(reasons), reasons, usage.Tokens{}, opt.Value[money.USD]{}
	if c.Status == cell.Invalid {
		c.Solved = opt.Value[bool]{}
	}
}

func troubled(in *report.Input) {
	in.Sandbox, in.Notes = "process", []string{"One request was in flight when the run was cut off."}
	spoil(&in.Cells[1], cell.ModelMismatch.With("small"), cell.ModelMismatch.With("tiny"), cell.UsageMissing)
	spoil(&in.Cells[2], cell.UsageMissing)
	in.Cells[4].Tokens = usage.Usage{Input: 40000, Output: 900, Unsplit: true}.Tokens()
}

func hostile(in *report.Input) {
	const name = "=1+1 | **@team** #7 <img src=x> [a](http://b) `c` \x1b[2J"
	for i := range in.Cells {
		if in.Cells[i].Arm == in.Arms[1].Name {
			in.Cells[i].Arm = name
		}
	}
	in.Arms[1].Name, in.Name = name, "1. </details>"
}

func TestMarkdownFitsAComment(t *testing.T) {
	in := with(input(5, 1, 80), func(in *report.Input) { in.Notes = slices.Repeat([]string{strings.Repeat("long ", 99)}, 999) })
	if text := render(t, in, doc.Markdown, doc.Style{}); len(text) > 65536 || !strings.HasSuffix(text, "see the full report.\n\n</details>\n") {
		t.Errorf("%d bytes, ending %q", len(text), text[len(text)-80:])
	}
}

func unfinished(done int) func(*report.Input) {
	return func(in *report.Input) {
		in.Complete, in.Head = false, ""
		for i, c := range in.Cells[done:] {
			in.Cells[done+i] = cell.Cell{Task: c.Task, Arm: c.Arm, Repetition: c.Repetition, Status: cell.Absent}
		}
	}
}

func render(t testing.TB, in report.Input, format doc.Format, style doc.Style) string {
	t.Helper()
	var out bytes.Buffer
	if err := report.Write(&out, report.Build(in), format, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestViews(t *testing.T) {
	for file, in := range map[string]report.Input{
		"saving.txt":       input(40, 3, 80),
		"inconclusive.txt": input(12, 3, 95),
		"rehearsal.txt": with(input(12, 5, 70), func(in *report.Input) {
			in.Evidence, in.Analysis.Scope = verdict.Rehearsal, manifest.ScopeSuite
		}),
		"three-arms.txt": with(input(50, 1, 80, 130), func(in *report.Input) { in.Analysis.Metric = metric.Tokens }),
		"excluded.txt":   with(input(40, 3, 80), troubled),
		"unfinished.txt": with(input(40, 3, 80), unfinished(45)),
		"better.txt": with(input(60, 1, 110), func(in *report.Input) {
			guarded(manifest.Better)(in)
			fails("baseline", 27)(in)
			for i := range in.Cells {
				in.Cells[i].Millis, in.Cells[i].Requests = opt.Of(int64(40_000+100*i)), opt.Of(int64(9+i%5))
			}
		}),
		"reject.txt":     with(with(input(60, 1, 80), guarded(manifest.NoWorse)), fails("lean", 20)),
		"drop.txt":       with(input(80, 1, 99), guarded(manifest.Saving)),
		"unbounded.txt":  with(input(5, 1, 80), guarded(manifest.Saving)),
		"unstarted.txt":  with(input(5, 1, 80), unfinished(0)),
		"excluded.md":    with(input(40, 3, 80), troubled),
		"hostile.md":     with(input(5, 1, 80), hostile),
		"hostile.csv":    with(with(input(5, 1, 80), troubled), hostile),
		"excluded.json":  with(input(6, 1, 80), troubled),
		"unstarted.json": with(input(1, 1, 80), unfinished(0)),
	} {
		format := doc.Format(strings.Replace(filepath.Ext(file)[1:], "txt", "text", 1))
		got, path := render(t, in, format, doc.Style{Width: 80}), filepath.Join("testdata", file)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", file, err, diff)
		}
	}
}

func TestTextFitsTheWidth(t *testing.T) {
	in := with(input(12, 3, 90), troubled)
	in.Manifest, in.Head = "", "" // a hash is never split
	for _, width := range []int{30, 45, 60, 80} {
		for line := range strings.Lines(render(t, in, doc.Text, doc.Style{Width: width})) {
			if len(line) > width+1 {
				t.Errorf("wider than %d: %q", width, line)
			}
		}
	}
	first, _, _ := strings.Cut(render(t, in, doc.Text, doc.Style{}), "\n")
	if first != report.Build(in).Comparisons[0].Advice.String() {
		t.Errorf("without a width, the first line is %q", first)
	}
}

func TestColorAddsNothingButColor(t *testing.T) {
	in := input(40, 1, 80)
	plain, colored := render(t, in, doc.Text, doc.Style{Width: 80}), render(t, in, doc.Text, doc.Style{Width: 80, Color: true})
	if colored == plain || regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, "") != plain {
		t.Error(colored)
	}
}

func named(name string) report.Input {
	in := with(input(6, 1, 80), troubled)
	in.Name, in.Notes, in.Arms[1].Name = name, []string{name}, name
	for i := range in.Cells {
		in.Cells[i].Task += name
		in.Cells[i].Arm = in.Arms[i%2].Name
	}
	in.Cells[1].Reasons = []cell.Reason{cell.Reason(name)}
	return in
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const name = "a\x1b[2J\r\nb\u009b\u202e\x7f"
	in := named(name)
	_, why := report.Build(in).Meets(report.RequireSaving)
	asJSON := render(t, in, doc.JSON, doc.Style{})
	for _, text := range []string{why, asJSON, render(t, in, doc.Text, doc.Style{}), render(t, in, doc.Text, doc.Style{Width: 30})} {
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(text, "\nb\\") {
			t.Errorf("%q", text)
		}
	}
	var back report.Report
	if err := json.Unmarshal([]byte(asJSON), &back); err != nil || back.Study != name {
		t.Errorf("JSON gives the name back as %q, %v", back.Study, err)
	}
	if got := render(t, named("a\xff"), doc.JSON, doc.Style{}); !strings.Contains(got, "a\ufffd") {
		t.Errorf("invalid UTF-8 became %s", got)
	}
}

func TestWideCharactersLineUp(t *testing.T) {
	if got := render(t, named("日本語版"), doc.Text, doc.Style{}); !strings.Contains(got, "  日本語版   5 of 5") || !strings.Contains(got, "  baseline   6 of 6") {
		t.Error(got)
	}
}

func TestValidCellWithoutDollarsIsCostInvalid(t *testing.T) {
	in := input(6, 1, 80)
	in.Cells[1].USD = opt.Value[money.USD]{}
	r := report.Build(in)
	lean := r.Arms[1]
	if lean.Cells != (report.Counts{Valid: 5, CostInvalid: 1}) || lean.Solved != 6 || !lean.USD.Known() ||
		!slices.Equal(r.Cells[1].Reasons, []cell.Reason{cell.Unpriced}) {
		t.Errorf("got %+v and %+v", lean, r.Cells[1])
	}
	if in.Cells[1].Status != cell.Valid {
		t.Error("Build changed its input")
	}
	in.Analysis.Metric = metric.Tokens
	if lean := report.Build(in).Arms[1]; lean.Cells.Valid != 6 || lean.USD.Known() {
		t.Errorf("in tokens, got %+v", lean)
	}
}

func TestMeets(t *testing.T) {
	evidence := func(e verdict.Evidence) func(*report.Input) { return func(in *report.Input) { in.Evidence = e } }
	for name, c := range map[string]struct {
		in              report.Input
		saving, noWorse bool
	}{
		"saving":               {input(40, 1, 80), true, true},
		"no change":            {input(40, 1, 100), false, true},
		"costs more":           {input(40, 1, 130), false, false},
		"success unproven":     {input(12, 1, 80), false, false},
		"one candidate of two": {input(50, 1, 80, 100), false, true},
		"no candidate":         {input(40, 1), false, false},
		"unfinished":           {with(input(40, 1, 80), unfinished(78)), false, false},
		"rehearsal":            {with(input(40, 1, 80), evidence(verdict.Rehearsal)), false, false},
		"self-reported":        {with(input(40, 1, 80), evidence(verdict.SelfReported)), false, false},
		"imported saving":      {with(input(40, 1, 80), evidence(verdict.Imported)), true, true},
		"imported, no change":  {with(input(40, 1, 100), evidence(verdict.Imported)), false, true},
		"imported, costs more": {with(input(40, 1, 130), evidence(verdict.Imported)), false, false},
		"imported, too small":  {with(input(12, 1, 80), evidence(verdict.Imported)), false, false},
	} {
		for requirement, want := range map[report.Requirement]bool{report.RequireSaving: c.saving, report.RequireNoWorse: c.noWorse, "savings": false} {
			if ok, why := report.Build(c.in).Meets(requirement); ok != want || (why == "") != want {
				t.Errorf("%s, %s: got %v, %q", name, requirement, ok, why)
			}
		}
	}
}

func TestRequiringADecision(t *testing.T) {
	noWorse := func(in report.Input) report.Input { return with(in, guarded(manifest.NoWorse)) }
	for name, c := range map[string]struct {
		in                    report.Input
		adopt, noHarm, saving bool
	}{
		"unchanged":           {noWorse(input(200, 1, 100)), true, true, false},
		"unchanged and small": {noWorse(input(12, 3, 100)), false, true, false},
		"a saving":            {noWorse(input(200, 1, 70)), true, true, true},
		"within the margin":   {noWorse(input(400, 1, 105)), true, true, false},
		"a quarter dearer":    {noWorse(input(200, 1, 125)), false, false, false},
		"solves fewer":        {with(noWorse(input(60, 1, 50)), fails("lean", 20)), false, false, false},
		"never works": {with(noWorse(input(2, 1, 70)), func(in *report.Input) {
			spoil(&in.Cells[1], cell.ZeroWork)
			spoil(&in.Cells[3], cell.ZeroWork)
		}), false, false, false},
		"one candidate of two": {noWorse(input(200, 1, 70, 140)), false, false, false},
		"unfinished":           {with(noWorse(input(200, 1, 70)), unfinished(398)), false, true, false},
	} {
		for requirement, want := range map[report.Requirement]bool{report.RequireAdopt: c.adopt, report.RequireNoHarm: c.noHarm, report.RequireSaving: c.saving} {
			if ok, why := report.Build(c.in).Meets(requirement); ok != want || (why == "") != want {
				t.Errorf("%s, %s: got %v, %q", name, requirement, ok, why)
			}
		}
	}
}

func TestUnknownFormat(t *testing.T) {
	if err := report.Write(io.Discard, report.Report{}, "jsno", doc.Style{}); err == nil || !strings.Contains(err.Error(), `"json"`) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkReport(b *testing.B) {
	in := input(50_000, 1, 80)
	for _, format := range report.Formats() {
		b.Run(format, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := report.Write(io.Discard, report.Build(in), doc.Format(format), doc.Style{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
