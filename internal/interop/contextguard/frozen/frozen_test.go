package frozen

import (
	"fmt"
	"strings"
	"testing"

	"paircheck/internal/base/opt"
)

var twelve = strings.Fields("a b c d e f g h i j k l")

// The wanted values come from a separate program, with Python's json, hashlib and fractions.
func TestKnownValues(t *testing.T) {
	const odd = "é<\x7f\u2028😀\"\n"
	identity := Identity{"c", odd, 2, Baseline, 1, "n"}
	var firsts, orders string
	for _, block := range twoArmSchedule(twelve, 7) {
		firsts += block.Arms[0][:1]
	}
	for _, block := range threeArmSchedule(twelve, 7)[:4] {
		orders += block.Arms[0][:1] + block.Arms[1][:1] + block.Arms[2][:1]
	}
	permutation, _ := permutationOf(7)
	squares := bootstrap(matrixOf(twelve, func(task string, _ int) float64 { return float64((task[0] - 'a') * (task[0] - 'a')) }), InferenceSeed)
	for name, c := range map[string][2]string{
		"pair id":         {string(twoArmSchedule([]string{odd}, 0)[0].ID), "57c7e19d7e649f48cee0a1e69770346a7a861f1e02adff55aabd7fb7db35d6e2"},
		"run id":          {string(identity.RunID()), "1151b9f2e4700a0e7f34184f0c84d81151d5c7f5ce152f583485568a151dd962"},
		"two arms":        {firsts, "bbtbttttbtbbbttbbbtbttttbtbbttbtbbtb"},
		"three arms":      {orders, "lbhblhhblbhl"},
		"permutation":     {fmt.Sprint(permutation[:5]), "[54 53 38 12 15]"},
		"bootstrap":       {fmt.Sprintf("%.6f", squares.Interval), "{42.166667 20.833333 65.416667}"},
		"a rejected draw": {fmt.Sprint(new(Seed).below(1<<63 + 1)), "7960286522194355700"},
		"an exact zero":   {fmt.Sprint(quantile([]float64{39, -1}, 1, 40)), "0"},
		"the last value":  {fmt.Sprint(quantile([]float64{3, 1, 2}, 1, 1)), "3"},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %s, want %s", name, c[0], c[1])
		}
	}
}

// allSolved has every unit solved at once, at its arm's tokens, and scored 0.
func allSolved(tokens map[string]int64) (Outcomes, Scores) {
	outcomes, scores := Outcomes{}, Scores{}
	for arm, spent := range tokens {
		for _, block := range twoArmSchedule(twelve, 0) {
			unit := Unit{block.Task, block.Repetition, arm}
			outcomes[unit], scores[unit] = []Attempt{{true, spent}}, 0
		}
	}
	return outcomes, scores
}

func TestEachGateOfTheTwoArmStudy(t *testing.T) {
	unit := Unit{"c", 1, Treatment}
	for name, c := range map[string]struct {
		change func(Outcomes, Scores)
		want   string // valid, complete, tokens, retries, corrections, delta
	}{
		"a saving":         {func(Outcomes, Scores) {}, "true true true true true -36"},
		"one dear output":  {func(o Outcomes, _ Scores) { o[unit][0].Tokens += 720 }, "false true false true true -16"},
		"one retry":        {func(o Outcomes, _ Scores) { o[unit] = []Attempt{{false, 36}, {true, 64}} }, "false true true false true -35"},
		"one correction":   {func(_ Outcomes, s Scores) { s[unit] = 1 }, "false true true true false -36"},
		"an unknown score": {func(_ Outcomes, s Scores) { delete(s, unit) }, "false true true true null -36"},
		"failing twice":    {func(o Outcomes, _ Scores) { o[unit] = []Attempt{{}, {}} }, "false false false false true null"},
		"an invalid unit":  {func(o Outcomes, _ Scores) { delete(o, unit) }, "false false false false true null"},
	} {
		outcomes, scores := allSolved(map[string]int64{Baseline: 100, Treatment: 64})
		c.change(outcomes, scores)
		r := analyzeTwoArm(twelve, outcomes, scores)
		got := fmt.Sprintf("%v %v %v %v %s %s", r.Valid, r.Gates.Complete, r.Gates.Tokens, r.Gates.Retries, compact(r.Gates.Corrections), compact(r.Estimates.Delta))
		if got != c.want || r.Valid == (r.Verdict == "inconclusive") {
			t.Errorf("%s: got %s (%s), want %s", name, got, r.Verdict, c.want)
		}
	}
}

func TestThreeArmStudy(t *testing.T) {
	outcomes, scores := allSolved(map[string]int64{Host: 100, Legacy: 90, Reference: 60})
	if test := signFlipOf(twelve, outcomes, 0.125); !test.AllSuccess || test.Passed || test.P != 2.0/4097 {
		t.Errorf("a perfect study gives %+v", test)
	}
	unit := Unit{"c", 1, Reference}
	outcomes[unit], scores[unit] = []Attempt{{false, 60}, {false, 36}}, 2
	if test := signFlipOf(twelve, outcomes, 0.125); !test.Passed || test.Point >= 0 {
		t.Errorf("one failure gives %+v", test)
	}
	if test := signFlipOf(twelve, outcomes, 0.03); test.Passed {
		t.Errorf("one failure at a narrow margin gives %+v", test)
	}
	effects := effectsOf(twelve, outcomes, scores)
	if effects.Tokens.Point != opt.Of(39.0) || effects.DiagnosticTokens.Point != opt.Of(29.0) || effects.Failures != 2 || effects.Correction.Point != opt.Of(-2.0/36) {
		t.Errorf("got %+v", effects)
	}
	delete(scores, unit)
	if effectsOf(twelve, outcomes, scores).Correction.Point.Known() {
		t.Error("an unknown score was taken for 0")
	}
}
