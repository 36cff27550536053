package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
	"paircheck/test/testenv"
)

// simulatedFile holds a release's JSON report of each simulated run, a line for each seed.
// The runs reach rules that the few stored ones do not, such as the later looks.
const (
	simulatedFile = "simulated.jsonl.gz"
	simulatedRuns = 240
)

func TestReleasedMethodsGiveTheSameNumbers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	folders, _ := filepath.Glob(filepath.Join(releases, "v*"))
	for _, folder := range folders {
		packed, err := os.ReadFile(filepath.Join(folder, simulatedFile))
		unpacker, unpackErr := gzip.NewReader(bytes.NewReader(packed))
		if err := errors.Join(err, unpackErr); err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(unpacker)
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		if err != nil || len(lines) != simulatedRuns {
			t.Fatalf("%s has %d reports: %v", folder, len(lines), err)
		}
		for seed, line := range lines {
			released := gjson.Parse(line)
			method := max(manifest.FirstMethod, manifest.Method(released.Get("analysis.method").Int()))
			today, err := json.Marshal(report.Build(report.FromRun(simulate(t, uint64(seed), method).run)))
			if lost := firstLoss("", released, gjson.ParseBytes(today)); lost != "" || err != nil {
				t.Fatalf("%s, seed %d: %s %v", folder, seed, lost, err)
			}
		}
	}
}

var recordMethod = flag.Int("record-method", int(manifest.LatestMethod), "the latest `method` that the recorded release knows")

func recordSimulatedRuns(t *testing.T, target string) {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	for seed := range uint64(simulatedRuns) {
		bundle, err := os.Create(filepath.Join(t.TempDir(), "run.tar.gz"))
		if err != nil {
			t.Fatal(err)
		}
		writeErr := errors.Join(ledger.WriteBundle(bundle, simulate(t, seed, manifest.Method(*recordMethod)).bundle), bundle.Close())
		printed, err := exec.Command(*recordWith, "report", bundle.Name(), "--format", "json").Output()
		if err := errors.Join(writeErr, err); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		// The hashes would change with any new field of a manifest or an event.
		for _, name := range []string{"manifest", "head"} {
			printed, _ = sjson.DeleteBytes(printed, name)
		}
		_, _ = io.WriteString(packer, gjson.GetBytes(printed, "@ugly").Raw+"\n")
	}
	if err := errors.Join(packer.Close(), os.WriteFile(target, packed.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}
