package contextguard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newOutputs(t *testing.T) Outputs {
	folder := t.TempDir()
	return Outputs{CSV: folder + "/new/results.csv", Ledger: folder + "/new/ledger.jsonl"}
}

func writeRecord(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

var full = Result{
	Key: Key{"parse", "lean"}, AgentVersion: "2.1", Model: "sonnet", Effort: "low", Success: true, Corrections: 1, Notes: `said "a, b"`,
	Tokens: Tokens{1, 20, 300, 4000}, TokensMeasured: true, ProviderCached: 5, ProviderCachedMeasured: true,
	Cost: 25 * money.Cent, CostProvenance: ProviderExport,
	ExternalTokens: 6, ExternalTokensMeasured: true, ExternalCost: money.Cent, ExternalCostMeasured: true,
	WallSeconds: 1.5, Turns: 7, HookTriggers: 8, BytesBefore: 9, BytesAfter: 10, ArtifactsUsed: 11,
}

const fullLine = `,2.1,parse,lean,sonnet,low,4321,1,20,300,4000,5,true,0.250000,true,provider_export,1.500000,7,8,9,10,11,6,true,0.010000,true,0.260000,true,1,"said ""a, b""",true` + "\r\n"

func TestAResultSurvivesTheCSV(t *testing.T) {
	o := newOutputs(t)
	must(o.Append(Add, full))
	text := string(must(os.ReadFile(o.CSV)))
	if len(Columns()) != 31 || !IsCSVHeader(text) || !strings.HasSuffix(text, fullLine) {
		t.Fatal(text)
	}
	rows := must(ParseCSV("x", strings.NewReader(text)))
	if diff := cmp.Diff(full, rows[0].Result); diff != "" || rows[0].CostWithShift != opt.Of(26*money.Cent) {
		t.Error(diff, rows[0].CostWithShift)
	}
	if mode := must(os.Stat(o.CSV)).Mode().Perm(); mode != 0o600 {
		t.Error(mode)
	}
}

func TestTheLedgerTotalsOnlyAMeasuredShift(t *testing.T) {
	unpriced, estimated, nothingOutside := full, full, full
	unpriced.ExternalCostMeasured, estimated.CostProvenance = false, ClientEstimate
	nothingOutside.ExternalTokens, nothingOutside.ExternalCost, nothingOutside.ExternalCostMeasured = 0, 0, false
	o := newOutputs(t)
	must(o.Append(Add, full, unpriced, estimated, nothingOutside))
	ledger := must(os.ReadFile(o.Ledger))
	if got := gjson.GetBytes(ledger, "..#.total_cost_with_shift_usd").Raw; got != "[0.260000,null,null,0.250000]" {
		t.Error(got)
	}
	if strings.Contains(string(ledger), "replay") {
		t.Error("a live run has a replay's provenance")
	}
}

func TestTextIsHarmless(t *testing.T) {
	key := strings.Repeat("x", 24)
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "\t +1": "'+1", "\u200b-1": "'-1", "@x": "'@x", "a-b": "a-b",
		"a\r\n\x1b[0m\u00a0 b":                "a [0m b",
		"Authorization: bearer abc.def ok":    "Authorization: [REDACTED] ok",
		"x Basic dXNlcg==":                    "x [REDACTED]",
		"http://h/?a=1&access_token=abc&b=2":  "http://h/?a=1&access_token=[REDACTED]&b=2",
		`{"client_secret": "two words", n:1}`: `{"client_secret": [REDACTED], n:1}`,
		"run --api-key 'a b' -u me:pw now":    "run --api-key [REDACTED] -u [REDACTED] now",
		"postgres://me:pw@db/x":               "postgres://[REDACTED]@db/x",
		"AKIA" + strings.Repeat("A", 16):      Redacted,
		"ghp_" + key:                          Redacted, "sk-ant-" + key: Redacted, "rk_live_" + key: Redacted, "eyJa.b.c": Redacted,
		strings.Repeat("é", 500): strings.Repeat("é", 500),
		strings.Repeat("é", 501): strings.Repeat("é", 488) + "…[truncated]",
	} {
		if got := Note(text); got != want {
			t.Errorf("Note(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestRacingWritersAddAKeyOnce(t *testing.T) {
	o, result := newOutputs(t), Result{Key: Key{"-escaped", "lean"}}
	var written atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { written.Add(int64(len(must(o.Append(Skip, result))))) })
	}
	group.Wait()
	if lines := strings.Count(string(must(os.ReadFile(o.CSV))), "\n"); written.Load() != 1 || lines != 2 || !must(ExistingKeys(o.CSV)).Has(result.Key) {
		t.Errorf("%d written, %d lines", written.Load(), lines)
	}
}

func TestViewHoldsTheLockFile(t *testing.T) {
	o := newOutputs(t)
	err := viewCSV(o.CSV, func([]Row) error {
		if must(flock.New(o.CSV + ".lock").TryLock()) {
			return errors.New("the lock was free")
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestABadCSVIsLeftAlone(t *testing.T) {
	header := strings.Join(Columns(), ",") + "\n"
	edited := func(from, to string) string { return header + strings.Replace(fullLine, from, to, 1) }
	for text, want := range map[string]string{
		"task,arm\n": "schema mismatch",
		strings.Replace(header, "primary_cost_provenance,", "", 1): "schema mismatch",
		header + fullLine[:30]:                       "wrong number of fields",
		edited("provider_export", "guess"):           ":2: primary_cost_provenance",
		edited("provider_export", "client_estimate"): "disagree",
		edited("4321", "many"):                       "total_tokens is not a number",
		edited("4321", ""):                           "total_tokens is empty",
		edited("0.250000", "-1"):                     "cost_usd is not a number",
		edited("0.250000", ""):                       "cost_usd is empty",
		edited("0.260000,true", "0.260000,yes"):      "success is neither",
		edited("0.260000,true", "0.260000,"):         "success is neither",
	} {
		path := filepath.Join(t.TempDir(), "results.csv")
		writeRecord(t, path, text)
		_, err := Outputs{CSV: path}.Append(Add, full)
		if err == nil || !strings.Contains(err.Error(), want) || string(must(os.ReadFile(path))) != text {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestAppendingToAnEditedFile(t *testing.T) {
	folder := t.TempDir()
	o := Outputs{CSV: folder + "/results.csv"}
	writeRecord(t, o.CSV, "\ufeff"+strings.Join(Columns(), ",")+"\n"+strings.TrimSpace(fullLine))
	if _, err := o.Append(Refuse, full); !errors.Is(err, ErrNotEmpty) || len(must(os.ReadDir(folder))) != 1 {
		t.Errorf("%v, or a lock file was left", err)
	}
	must(o.Append(Add, full))
	if rows := must(read(o.CSV)); len(rows) != 2 {
		t.Error(rows)
	}
}

func TestOutputsMustBeDistinctRegularFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	writeRecord(t, "a", "")
	writeRecord(t, "tasks.json", "")
	if err := errors.Join(os.Link("a", "hard"), os.Symlink("a", "soft")); err != nil {
		t.Fatal(err)
	}
	for o, want := range map[Outputs]string{
		{CSV: "b", Report: "./b"}:    "--report-json is the same file as --csv",
		{CSV: "a", Ledger: "hard"}:   "--ledger-jsonl is the same file as --csv",
		{Dashboard: "tasks.json"}:    "same file as an input",
		{CSV: "soft"}:                "symbolic link",
		{CSV: "b", Dashboard: "../"}: "is a directory",
	} {
		if err := o.Check("tasks.json"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", o, err)
		}
	}
}

func TestSelfHostedKeepsWhatIsInRange(t *testing.T) {
	s := ParseSelfHosted([]byte(`{"latency_ms": 12, "quality_score": 1.5, "peak_memory_mb": "9", "model_server": "local token=abc"}`), "here")
	if len(s.Metrics) != 1 || s.Metrics["latency_ms"] != 12 || s.Available["quality_score"] || s.Labels["model_server"] != "local token="+Redacted {
		t.Error(s)
	}
	if s := ParseSelfHosted([]byte(`{"model_server": "local"}`), "here"); s != nil {
		t.Error(s)
	}
}
