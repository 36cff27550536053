package manifest_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"paircheck/internal/base/money"
	"paircheck/internal/evidence/manifest"
)

func encoded(t *testing.T) []byte {
	t.Helper()
	capped := manifest.Limits{USD: manifest.CapOf(money.Cent), Timeout: manifest.Duration(15 * time.Minute)}
	data, err := manifest.Manifest{
		Schema: manifest.Schema, Analysis: manifest.DefaultAnalysis(),
		Arms:   []manifest.Arm{{Name: "a"}, {Name: "b"}},
		Tasks:  []manifest.Task{{Specs: []manifest.Spec{{Limits: capped}, {}}}},
		Gates:  []manifest.Gate{{Arms: []int{1}}},
		Blocks: []manifest.Block{{Cells: []manifest.Cell{{Arm: 1}, {Arm: 0}}}},
	}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDecodeUndoesEncode(t *testing.T) {
	data := encoded(t)
	m, err := manifest.Decode(data)
	again, _ := m.Encode()
	if err != nil || !bytes.Equal(again, data) || m.Analysis.Method != manifest.LatestMethod {
		t.Fatalf("%v: %s", err, again)
	}
	if specs := m.Tasks[0].Specs; specs[0].Limits.USD.Or(0) != money.Cent || specs[1].Limits.USD.Known() {
		t.Errorf("specs %+v", specs)
	}
	for _, stored := range []string{`"attempt_usd": 1000000,`, `"timeout": "15m0s"`} {
		if !bytes.Contains(data, []byte(stored)) {
			t.Errorf("the first release wrote %s", stored)
		}
	}
}

func TestAManifestWithoutAMethodIsMethodOne(t *testing.T) {
	data, _ := sjson.DeleteBytes(encoded(t), "analysis.method")
	if m, err := manifest.Decode(data); err != nil || m.Analysis.Method != 1 {
		t.Errorf("method %d, %v", m.Analysis.Method, err)
	}
}

func TestDecodeTellsNewerFromDamaged(t *testing.T) {
	for _, c := range []struct {
		path, value string
		newer       bool
	}{
		{"schema", `"paircheck.manifest.v99"`, true},
		{"analysis.method", "99", true},
		{"analysis.metric", `"joules"`, true},
		{"analysis.scope", `"world"`, true},
		{"novelty", "1", true},
		{"arms.0.novelty", "1", true},
		{"schema", `""`, false},
		{"analysis.method", "0", false},
		{"analysis.method", `"2"`, false},
		{"arms", "[]", false},
		{"tasks.0.specs", "[{}]", false},
		{"tasks.0.check_timeout", `"soon"`, false},
		{"blocks.0.task", "1", false},
		{"blocks.0.cells.0.arm", "-1", false},
		{"gates.0.arms", "[2]", false},
		{"gates.0.arms", "[]", false},
	} {
		data, _ := sjson.SetRawBytes(encoded(t), c.path, []byte(c.value))
		_, err := manifest.Decode(data)
		if err == nil || errors.Is(err, manifest.ErrTooNew) != c.newer || strings.Contains(err.Error(), "damaged") == c.newer {
			t.Errorf("%s = %s: %v", c.path, c.value, err)
		}
	}
}

func TestSpecsOfAnArmEndWithItsCanary(t *testing.T) {
	m, _ := manifest.Decode(encoded(t))
	m.Arms[1].Canary = &manifest.Canary{Spec: manifest.Spec{Model: "alias"}}
	specs := m.SpecsOf(1)
	if len(specs) != 2 || len(m.SpecsOf(0)) != 1 || specs[1].Bound() != "alias" {
		t.Fatalf("specs %+v", specs)
	}
	specs[1].Resolved = "model-1"
	if bound := m.Arms[1].Canary.Spec.Bound(); bound != "model-1" {
		t.Errorf("the canary is bound to %s", bound)
	}
}
