package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pprof "github.com/google/pprof/profile"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"paircheck/internal/base/money"
)

func dollarsOf(ts *testscript.TestScript, value gjson.Result) money.USD {
	usd, err := money.Parse(value.Raw)
	ts.Check(err)
	return usd
}

// adds-up PROFILE REPORT holds each arm's parts to its total, those totals to what the run spent, and what is
// unattributed to 2%.
func addsUp(ts *testscript.TestScript, args []string) {
	var allTokens int64
	var allUSD money.USD
	for _, arm := range gjson.Get(ts.ReadFile(args[0]), "arms").Array() {
		var tokens, unattributed int64
		var usd money.USD
		for _, part := range arm.Get("parts").Array() {
			tokens, usd = tokens+part.Get("tokens").Int(), usd+dollarsOf(ts, part.Get("usd"))
			if part.Get("path.0").Str == "unattributed" {
				unattributed += part.Get("tokens").Int()
			}
		}
		if tokens != arm.Get("tokens").Int() || usd != dollarsOf(ts, arm.Get("usd")) || 50*unattributed >= tokens {
			ts.Fatalf("the parts of %s come to %d tokens and %s, with %d unattributed", arm.Get("name"), tokens, usd.Decimal(), unattributed)
		}
		ts.Logf("%s: %d of %d tokens are unattributed", arm.Get("name"), unattributed, tokens)
		allTokens, allUSD = allTokens+tokens, allUSD+usd
	}
	spent := gjson.Get(ts.ReadFile(args[1]), "spent")
	if allTokens == 0 || allTokens != spent.Get("tokens").Int() || allUSD != dollarsOf(ts, spent.Get("usd")) {
		ts.Fatalf("the profile has %d tokens and %s, and the run spent %s", allTokens, allUSD.Decimal(), spent.Raw)
	}
}

// found PROFILE ARM PART TEXT TOKENS holds the parts that have PART in their path to within 10% of so many tokens for each
// request that held TEXT. Those are the requests in the provider's log at the arm's own address.
func found(ts *testscript.TestScript, args []string) {
	arm, name, text := args[1], args[2], args[3]
	each, err := strconv.ParseInt(args[4], 10, 64)
	ts.Check(err)
	var want, got int64
	p := ts.Value(providerKey{}).(*provider)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, request := range p.requests {
		if request.Arm == arm && !strings.Contains(strings.ToLower(request.Path), "count") && strings.Contains(request.Body, text) {
			want += each
		}
	}
	for _, part := range gjson.Get(ts.ReadFile(args[0]), `arms.#(name=="`+arm+`").parts`).Array() {
		if slices.ContainsFunc(part.Get("path").Array(), func(level gjson.Result) bool { return level.Str == name }) {
			got += part.Get("tokens").Int()
		}
	}
	ts.Logf("%s, %s: %d tokens for %d", arm, name, got, want)
	if want == 0 || 10*max(got-want, want-got) > want {
		ts.Fatalf("%s has %d tokens of %s, and its requests held %d", arm, got, name, want)
	}
}

// pprof FILE PROFILE holds a pprof file to a JSON profile, leaf by leaf.
func checkPprof(ts *testscript.TestScript, args []string) {
	parsed, err := pprof.ParseData([]byte(ts.ReadFile(args[0])))
	ts.Check(err)
	var got, want []string
	for _, sample := range parsed.Sample {
		leaf, root := sample.Location[0].Line[0].Function.Name, sample.Location[len(sample.Location)-1].Line[0].Function.Name
		got = append(got, fmt.Sprint(root, leaf, sample.Value))
	}
	for _, arm := range gjson.Get(ts.ReadFile(args[1]), "arms").Array() {
		for _, part := range arm.Get("parts").Array() {
			var path []string
			for _, level := range part.Get("path").Array() {
				path = append(path, level.Str)
			}
			want = append(want, fmt.Sprint(arm.Get("name").Str, strings.Join(path, " > "), []int64{part.Get("tokens").Int(), int64(dollarsOf(ts, part.Get("usd")))}))
		}
	}
	if !slices.Equal(got, want) || len(got) == 0 {
		ts.Fatalf("pprof has %q, and the profile %q", got, want)
	}
}

// near FILE QUERY FILE QUERY DISTANCE holds two numbers to within a distance. A FILE of - makes its QUERY the number.
func near(ts *testscript.TestScript, args []string) {
	number := func(file, query string) float64 {
		value := gjson.Parse(query)
		if file != "-" {
			value = gjson.Get(ts.ReadFile(file), query)
		}
		if value.Type != gjson.Number {
			ts.Fatalf("%s in %s is %q, and no number", query, file, value.Raw)
		}
		return value.Num
	}
	a, b := number(args[0], args[1]), number(args[2], args[3])
	ts.Logf("%v against %v", a, b)
	if max(a-b, b-a) > number("-", args[4]) {
		ts.Fatalf("%v and %v are more than %s apart", a, b, args[4])
	}
}
