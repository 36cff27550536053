package needlebench

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"paircheck/internal/evidence/cell"
	"paircheck/test/testenv"
)

type class struct {
	Status  cell.Status   `json:"status"`
	Reasons []cell.Reason `json:"reasons"`
}

// A departure is a defect of needle-bench's classifier: the files that have it, and what they get instead.
type departure struct {
	defect string
	has    func(s score, expected class) bool
	gets   class
}

var departures = []departure{
	{
		"an API error after some work counts as the model's result",
		func(s score, expected class) bool {
			return expected.Status == cell.Valid && strings.HasPrefix(s.stop, "error: ")
		},
		class{cell.Invalid, []cell.Reason{"provider_unavailable"}},
	},
	{
		"zero_work ignores tool uses",
		func(s score, expected class) bool {
			return slices.Equal(expected.Reasons, []cell.Reason{"zero_work"}) && s.toolUses > 0
		},
		class{cell.CostInvalid, []cell.Reason{"zero_token_accounting:no_input"}},
	},
	{
		"resolved is not checked against the stop reason",
		func(s score, expected class) bool {
			return expected.Status == cell.Valid && s.resolved && s.stop == "fail"
		},
		class{cell.Invalid, []cell.Reason{"protocol_error:resolved_but_failed"}},
	},
}

func TestCorpus(t *testing.T) {
	rules := defaultRules(t)
	for name, want := range map[string]map[string]int{
		"synthetic.jsonl": {"as expected": 150},
		"real.jsonl":      {"as expected": 1860, departures[0].defect: 23, departures[1].defect: 7, departures[2].defect: 2},
	} {
		data, err := os.ReadFile(testenv.Shared(t, "cells", name))
		if err != nil {
			t.Fatal(err)
		}
		counts := map[string]int{}
		for line := range bytes.Lines(data) {
			var row struct {
				Path     string         `json:"path"`
				Payload  jsontext.Value `json:"payload"`
				Arm      string         `json:"requested_arm"`
				Model    string         `json:"model"`
				Expected class          `json:"expected"`
			}
			if err := json.Unmarshal(line, &row); err != nil {
				t.Fatal(err)
			}
			s, wrong := parseScore(string(row.Payload))
			column := rules.column(row.Model, row.Arm)
			judged := column.judge(&s, nil)
			got := class{judged.Status, judged.Reasons}
			if wrong != nil {
				got = class{cell.Invalid, []cell.Reason{wrong.reason()}}
			}
			kind, expected := "as expected", row.Expected
			if i := slices.IndexFunc(departures, func(d departure) bool { return d.has(s, expected) }); i >= 0 {
				kind, expected = departures[i].defect, departures[i].gets
			}
			counts[kind]++
			if got.Status != expected.Status || !slices.Equal(got.Reasons, expected.Reasons) {
				t.Errorf("%s: got %v, want %v", row.Path, got, expected)
			}
		}
		if diff := cmp.Diff(want, counts); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
