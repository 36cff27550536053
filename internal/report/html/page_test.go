package html

import (
	"compress/gzip"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/report"
	"paircheck/internal/report/results"
	"paircheck/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// unpacked returns the details of each cell.
func unpacked(t *testing.T, page string) (cells []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`data-pack="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		reader, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(match[1])))
		if err != nil {
			t.Fatal(err)
		}
		markup, err := io.ReadAll(reader)
		if err != nil {
			t.Fatal(err)
		}
		cells = append(cells, strings.Split(string(markup), "<article>")[1:]...)
	}
	return cells
}

func imported(t *testing.T, rows string) report.Report {
	t.Helper()
	input, err := results.Read(strings.NewReader("task,arm,repetition,success,tokens\n"+rows), "results.csv", results.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report.Build(input)
}

func TestGolden(t *testing.T) {
	page := study{tasks: 6, repetitions: 1, requests: 2, diffLines: 5, prompts: []int64{18000, 9000}}.page(t)
	got := page[strings.Index(page, "<main>"):strings.Index(page, "</main>")] + unpacked(t, page)[0] + "\n"
	const path = "testdata/page.golden"
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Error(diff)
	}
}

func TestPagesSayWhatMattersInOrder(t *testing.T) {
	for name, phrases := range map[string][]string{
		"saving": {">Adopt lean<", "How sure", "Ruled out", "Next", "✓ Passed", "✓ Passed", "You may claim", "The change", "&#43;Be brief.", "Why it moved", "CLAUDE.md &gt; Testing",
			"The single pairs that differ most", "Dollars per cell, by part", "Dollars per cell, by class", "Tool calls per cell", "How the context grows"},
		"inconclusive": {">Undecided on lean<", "a new study of about", "✗ Not passed", "Not for publishing"},
		"no change":    {">Drop lean<", "It saves at most", "Spend nothing more"},
		"dearer":       {">Reject lean<", "It saves nothing"},
		"invalid":      {"Unfinished.", "lean against baseline", "verbose against baseline", "another model answered", ">!</a>", "<small>model_mismatch</small>"},
		"single":       {"Rehearsal.", "No comparison", "none of it real"},
	} {
		rest := studies[name].page(t)
		for _, phrase := range phrases {
			var found bool
			_, rest, found = strings.Cut(rest, phrase)
			if !found {
				t.Errorf("%s lacks %q", name, phrase)
			}
		}
	}
}

var large = study{tasks: 500, repetitions: 3, requests: 20, diffLines: 120, prompts: []int64{18000, 9000}}

func TestThreeThousandCellsFitInFiveMegabytes(t *testing.T) {
	testenv.Slow(t)
	page := large.page(t)
	cells := unpacked(t, page)
	if len(page) >= 5_000_000 || len(cells) != 3000 {
		t.Fatalf("%d bytes for %d cells", len(page), len(cells))
	}
	for _, details := range cells {
		for _, phrase := range []string{"<tr><td>1<td><p>", "+++ b/app.py", "Cut: these are the first", "For all of it: paircheck show runs/lean ", "--attempt 1 --part diff"} {
			if !strings.Contains(details, strings.ReplaceAll(phrase, "+", "&#43;")) {
				t.Fatalf("a cell lacks %q:\n%s", phrase, details)
			}
		}
	}
	t.Logf("%d bytes; a cell in the middle:\n%s", len(page), cells[1500])
}

func BenchmarkThreeThousandCells(b *testing.B) {
	r, source := large.run(b)
	for b.Loop() {
		b.ReportMetric(float64(len(written(b, r, source))), "bytes/page")
	}
}

func TestAHugeGridIsCutAndKeepsInvalidCells(t *testing.T) {
	var rows strings.Builder
	for task := range gridCells/2 + 2 {
		fmt.Fprintf(&rows, "t%d,baseline,0,1,100\nt%[1]d,lean,0,1,90\n", task)
	}
	g := gridOf(imported(t, rows.String()+"z,baseline,0,1,100\nz,lean,0,1,\n"))
	if g.Unlisted != 3 || len(g.cells) != gridCells || g.Rows[0].Task != "z" {
		t.Errorf("%d cells, %d tasks unlisted, %s first", len(g.cells), g.Unlisted, g.Rows[0].Task)
	}
}

func TestPairedPlotUsesOnlyWholePairs(t *testing.T) {
	made := func(arm string, repetition int, status cell.Status, tokens int64) cell.Cell {
		return cell.Cell{Task: "t", Arm: arm, Repetition: repetition, Status: status, Solved: opt.Of(arm == "a"), Tokens: usage.Tokens{Total: opt.Of(tokens)}}
	}
	comparison := verdict.Comparison{Control: "a", Candidate: "b", Metric: metric.Tokens}
	r := report.Report{Analysis: manifest.Analysis{Metric: metric.Tokens}, Arms: []report.ArmTotals{{Name: "a"}, {Name: "b"}}, Comparisons: []verdict.Comparison{comparison}, Cells: []cell.Cell{
		made("a", 0, cell.Valid, 100), made("b", 0, cell.Valid, 50), made("a", 1, cell.Valid, 300), made("b", 1, cell.Valid, 250),
		made("a", 2, cell.Valid, 9000), made("b", 2, cell.Invalid, 1), made("b", 3, cell.Valid, 7000),
	}}
	plot := pairedPlotOf(r, comparison, pairsOf(r, "b", gridOf(r)))
	task := plot.Open[0]
	if got := fmt.Sprintf("%s %s %s %s %d %d", task.Control, task.Candidate, task.Change, task.CandidateAt, task.ControlSolved, task.CandidateSolved); got != "200 150 −25% 75% 2 0" {
		t.Error(got)
	}
}

func TestGrowthShowsTheOneLongAttemptAmongMany(t *testing.T) {
	attempts := slices.Repeat([][]int64{{1000, 2000}}, 999)
	g := growthOf([]traffic{{arm: "lean", prompts: append(attempts, []int64{1000, 50_000, 90_000, 150_000})}})
	arm := g.Arms[0]
	if len(arm.Lines) != drawnAttempts || arm.Longest != 4 || arm.Peak != "150,000" || !strings.HasSuffix(arm.Lines[0], " 100,4.8") {
		t.Errorf("%d lines, the first %q, up to %d requests and %s tokens", len(arm.Lines), arm.Lines[0], arm.Longest, arm.Peak)
	}
}

func TestGaugeKeepsBoundsOnTheirSideOfTheThreshold(t *testing.T) {
	g := gaugeOf(ratioScale, opt.Of(0.9), verdict.Bounds{Lower: opt.Of(0.80004), Upper: opt.Of(1.00004)}, 1)
	if g.Interval != "95% interval −20% to +0.1%" || g.Bounds.From >= *g.Point || *g.Point >= g.Threshold || g.Threshold >= g.Bounds.To {
		t.Errorf("%+v", g)
	}
}
