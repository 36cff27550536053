package price

import (
	"slices"
	"strings"
	"testing"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/evidence/model"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	return parse[time.Time](t, `"`+text+`"`)
}

func TestBuiltinIsPlausible(t *testing.T) {
	list := BuiltinList()
	tables := []Table{list.Models, list.Former}
	for _, changed := range list.Changes {
		tables = append(tables, changed)
	}
	for _, table := range tables {
		for name, rates := range table {
			if err := rates.Validate(); err != nil || model.Family(name) != name || list.Models.Has(name) == list.Former.Has(name) || !rates.Search.Known() {
				t.Errorf("%s: invalid, not a plain name, only in a change, or without a search rate: %v", name, err)
			}
			for _, band := range append(rates.LongContext, rates.band(0)) {
				checkPlausible(t, string(name), band, rates.Input.Or(0))
			}
		}
	}
	for name := range list.Retired {
		if !list.Models.Has(name) {
			t.Errorf("%s is retired, and not listed", name)
		}
	}
}

func checkPlausible(t *testing.T, name string, band Band, leastInput money.USD) {
	t.Helper()
	input := band.Input.Or(0)
	if input < leastInput || band.Output.Or(0) <= input || band.CacheRead.Or(0) > input/10 ||
		band.CacheWrite5m.Or(input*5/4) != input*5/4 || band.CacheWrite1h.Or(2*input) != 2*input || band.CacheWrite12h.Or(input*5/2) != input*5/2 {
		t.Errorf("%s: implausible rates %+v", name, band)
	}
	openAI := strings.HasPrefix(name, "gpt")
	if !band.CacheRead.Known() && (!openAI || !strings.HasSuffix(name, "-pro")) {
		t.Errorf("%s lacks a read rate", name)
	}
	if strings.HasPrefix(name, "claude") && (!band.CacheWrite5m.Known() || !band.CacheWrite1h.Known()) ||
		openAI && band.CacheWrite5m.Known() != band.CacheWrite12h.Known() {
		t.Errorf("%s lacks a write rate", name)
	}
}

const datedList = `{"source": "a list", "read": "2030-01-01",
	"models": {"m": {"input": 1, "output": 5}, "old": {"input": 1, "output": 5}, "steady": {"input": 1, "output": 5}},
	"changes": {"2030-09-01": {"m": {"input": 3, "output": 5}}, "2030-02-10": {"m": {"input": 2, "output": 5}}},
	"retired": {"old": "2030-02-10"}}`

func TestRatesInForce(t *testing.T) {
	list := parse[List](t, datedList)
	for _, c := range []struct {
		now    string
		input  money.USD
		source string
	}{
		{"2030-02-09T23:59:59Z", 1, "a list, read on 2030-01-01"},
		{"2030-02-10T00:00:00Z", 2, "up to 2030-02-10"},
		{"2030-02-10T08:00:00+09:00", 1, "read on 2030-01-01"},
		{"2040-01-01T00:00:00Z", 3, "up to 2030-09-01"},
		{"2020-01-01T00:00:00Z", 1, "read on 2030-01-01"},
	} {
		rates, source := list.On(at(t, c.now))
		if got := rates["m"].Input.Or(0); got != c.input*money.Dollar || !strings.HasSuffix(source, c.source) || !rates.Has("steady") {
			t.Errorf("%s: %s, from %q", c.now, got, source)
		}
	}
}

func TestWarnings(t *testing.T) {
	list := parse[List](t, datedList)
	for _, c := range []struct {
		day    string
		models []label.Label
		want   []string
	}{
		{"2030-01-10", []label.Label{"m", "old", "steady", "unlisted"}, nil},
		{"2030-01-11", []label.Label{"m", "old", "steady"}, []string{"m changes on 2030-02-10 (input from $1 to $2 per", "old retires on 2030-02-10"}},
		{"2030-01-11", []label.Label{"vendor/m-20291201"}, []string{"changes on 2030-02-10"}},
		{"2030-02-10", []label.Label{"m", "old-20291201"}, []string{"was retired on 2030-02-10"}},
		{"2030-03-01", []label.Label{"steady"}, nil},
		{"2030-03-02", []label.Label{"steady"}, []string{"60 days old (read on 2030-01-01)"}},
		{"2030-08-31", []label.Label{"m"}, []string{"242 days old", "from $2 to $3"}},
		{"2030-08-31", nil, nil},
	} {
		if got := list.Warnings(c.models, at(t, c.day+"T00:00:00Z")); !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("%s, %s: got %q, want %q", c.day, c.models, got, c.want)
		}
	}
}

func TestChangeTo(t *testing.T) {
	before := parse[Rates](t, `{"input": 1, "output": 5, "search": 0.01, "multipliers": {"fast": 2}}`)
	for later, want := range map[string]string{
		`"input": 1, "output": 5, "cache_write_12h": 2.5, "multipliers": {"us": 1.1}`: "",
		`"input": 1, "output": 7.5`:                               "output from $5 to $7.5 per million tokens",
		`"long_context": [{"above": 9, "input": 2, "output": 5}]`: "input from $1 to $2 per million tokens of a long request",
		`"search": 0.014`:                                         "a search from $0.01 to $0.014",
		`"multipliers": {"fast": 6}`:                              "fast from 2 to 6 times the standard rates",
	} {
		if got, changed := before.ChangeTo(parse[Rates](t, "{"+later+"}")); got != want || changed != (want != "") {
			t.Errorf("%s: got %q, want %q", later, got, want)
		}
	}
}
