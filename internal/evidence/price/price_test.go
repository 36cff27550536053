package price

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSpendByClass(t *testing.T) {
	table := parse[Table](t, `{
		"full": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write_5m": 3.75, "cache_write_1h": 6, "cache_write_12h": 7.5, "search": 0.01,
			"long_context": [{"above": 500000, "input": 10, "output": 50}, {"above": 200000, "input": 6, "output": 22.5, "cache_read": 0.6}],
			"multipliers": {"fast": 2, "us": 1.1}},
		"plain": {"input": 1, "output": 2},
		"brief": {"input": 1, "output": 2, "cache_write_5m": 1.25, "cache_write_1h": 2},
		"free": {"input": 0, "output": 0},
		"tiny": {"input": 0.0004, "output": 0.0004},
		"vast": {"input": 4000000000, "output": 1}}`)
	type passes = []usage.Usage
	for _, c := range []struct {
		name     string
		model    label.Label
		passes   passes
		usd      string
		unpriced bool
	}{
		{"every class", "full", passes{{Input: 1000, CacheRead: 20000, CacheWrite5m: 400, CacheWrite1h: 50, Output: 7}}, "0.010905", false},
		{"12-hour writes", "full", passes{{CacheWrite5m: 1000, CacheWrite12h: 1000}}, "0.01125", false},
		{"they count towards the threshold", "full", passes{{Input: 1000, CacheWrite12h: 200000}}, "0.006", true},
		{"they borrow no shorter rate", "brief", passes{{CacheWrite12h: 1000}}, "0", true},
		{"at the threshold", "full", passes{{Input: 200000, Output: 1000}}, "0.615", false},
		{"cache counts towards the threshold", "full", passes{{Input: 1, CacheRead: 200000, Output: 1000}}, "0.142506", false},
		{"the highest band", "full", passes{{Input: 600000}}, "6", false},
		{"the threshold is per pass", "full", passes{{Input: 150000}, {Input: 150000}}, "0.9", false},
		{"a band borrows no rate", "full", passes{{Input: 300000, CacheWrite5m: 1}}, "1.8", true},
		{"multipliers stack, on tokens only", "full", passes{{Input: 1000, Searches: 2, Speed: "fast", Region: "us"}}, "0.0266", false},
		{"unknown tier", "full", passes{{Input: 1000, Searches: 1, Tier: "priority"}}, "0.01", true},
		{"no cache rate", "plain", passes{{Input: 1000, CacheRead: 1}}, "0.001", true},
		{"no search rate", "plain", passes{{Input: 1000, Searches: 1}}, "0.001", true},
		{"unsplit input is uncached", "plain", passes{{Input: 1000, Output: 1000, Unsplit: true}}, "0.003", false},
		{"a pass with its own model", "full", passes{{Model: "plain", Input: 1000}, {Input: 1000}}, "0.004", false},
		{"zero is a price", "free", passes{{Input: 1000}}, "0", false},
		{"unknown model", "other", passes{{Input: 1}}, "0", true},
		{"unknown model, nothing used", "other", passes{{}}, "0", false},
		{"rounded once", "tiny", passes{{Input: 1, Output: 1}}, "0.000000001", false},
		{"no overflow", "vast", passes{{Input: 1e9}}, "1000000", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := usage.Spend{USD: parse[money.USD](t, c.usd), Unpriced: c.unpriced}
			for _, pass := range c.passes {
				want.Tokens += pass.Tokens().Total.Or(-1)
			}
			if got := table.Spend(c.model, event.Reply{Usage: c.passes}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestWhichEntryPricesAReply(t *testing.T) {
	base := parse[Table](t, `{"m": {"input": 1}, "m-20250101": {"input": 2}, "m-mini": {"input": 3}}`)
	for _, c := range []struct {
		name, overrides string
		asked, served   label.Label
		dollars         money.USD // 0 is unpriced
	}{
		{"unnamed", `{}`, "m", "", 1},
		{"a snapshot with an entry", `{}`, "m", "m-20250101", 2},
		{"a snapshot without", `{}`, "m", "m-20260101", 1},
		{"a sibling is priced as served", `{}`, "m", "m-mini-20260101", 3},
		{"a stranger is not priced as asked", `{}`, "m", "other", 0},
		{"a gateway's prefix", `{}`, "vendor/m", "vendor/m", 1},
		{"an override beats a built-in snapshot", `{"m": {"input": 9}}`, "m", "m-20250101", 9},
		{"an override of the snapshot", `{"m-20260101": {"input": 9}}`, "m", "m-20260101", 9},
		{"an override of the gateway's name", `{"vendor/m": {"input": 9}}`, "vendor/m", "m", 9},
		{"which leaves the plain name alone", `{"vendor/m": {"input": 9}}`, "m", "m", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := base.With(parse[Table](t, c.overrides))
			got := table.Spend(c.asked, event.Reply{Model: c.served, Usage: []usage.Usage{{Input: 1e6}}})
			if got.USD != c.dollars*money.Dollar || got.Unpriced != (c.dollars == 0) {
				t.Errorf("got %+v, want $%d", got, c.dollars)
			}
		})
	}
	if len(base) != 3 || !base.Has("m-20270101") || base.Has("m-nano") {
		t.Errorf("With changed its receiver, or Has is wrong: %v", base)
	}
}

func TestValidate(t *testing.T) {
	const both = `"input": 1, "output": 1, `
	for text, want := range map[string]string{
		`"output": 1`:                                        "input is required",
		`"input": 1, "output": null`:                         "output is required",
		both + `"cache_write_1h": -1`:                        "cache_write_1h must not be negative",
		both + `"search": -1`:                                "search must not be negative",
		both + `"multipliers":{"a":0}`:                       `"a" must be a number above 0`,
		both + `"long_context": [{"input": 1, "output": 1}]`: "above must be",
		both + `"long_context": [{"above": 5, "input": 1}]`:  "above 5: output is required",
		both + `"long_context": [{` + both + `"above": 5}, {` + both + `"above": 5}]`: "twice",
	} {
		if err := parse[Rates](t, "{"+text+"}").Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTableSurvivesFreezing(t *testing.T) {
	frozen, err := json.Marshal(Builtin())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(Builtin(), parse[Table](t, string(frozen))); diff != "" {
		t.Error(diff)
	}
}
