package frozen

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"paircheck/internal/analysis/review"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/test/testenv"
)

// each checks every case under a key of a file of outside vectors.
func each(t *testing.T, file, key string, check func(c gjson.Result)) {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "stats", file))
	cases := gjson.GetBytes(data, key).Array()
	if err != nil || len(cases) == 0 {
		t.Fatalf("%s has no %s: %v", file, key, err)
	}
	for _, c := range cases {
		check(c)
	}
}

func field[T any](t *testing.T, c gjson.Result, key string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(c.Get(key).Raw), &value); err != nil {
		t.Fatalf("%s: %v", key, err)
	}
	return value
}

// same requires every member of want but those skipped, with numbers to 1e-12.
func same[T any](t *testing.T, value T, want gjson.Result, skip ...string) {
	t.Helper()
	var compare func(at string, got, want gjson.Result)
	compare = func(at string, got, want gjson.Result) {
		switch {
		case want.Get("exact").Exists():
			compare(at, got, want.Get("value"))
		case want.IsObject() || want.IsArray() && len(want.Array()) == len(got.Array()):
			want.ForEach(func(key, member gjson.Result) bool {
				if !slices.Contains(skip, key.String()) {
					compare(at+"/"+key.String(), got.Get(key.String()), member)
				}
				return true
			})
		case want.Type == gjson.Number && got.Type == gjson.Number && math.Abs(got.Num-want.Num) <= 1e-12*math.Abs(want.Num):
		case !got.Exists() || got.Type != want.Type || got.String() != want.String():
			t.Errorf("%s: got %s, want %s", at, got.Raw, want.Raw)
		}
	}
	compare("", gjson.ParseBytes(canonical(value)), want)
}

func TestOutsideDraws(t *testing.T) {
	each(t, "splitmix64.json", "streams", func(c gjson.Result) {
		seed := field[Seed](t, c, "seed")
		for _, want := range c.Get("outputs").Array() {
			same(t, fmt.Sprintf("0x%016X", seed.next()), want)
		}
		same(t, fmt.Sprintf("0x%016X", seed), c.Get("final_state"))
	})
	each(t, "splitmix64.json", "bounded", func(c gjson.Result) {
		seed := field[Seed](t, c, "seed")
		for _, want := range c.Get("draws").Array() {
			same(t, fmt.Sprint(seed.below(c.Get("bound").Uint())), want)
		}
		same(t, fmt.Sprintf("0x%016X", seed), c.Get("final_state"))
	})
	each(t, "correction.json", "permutations", func(c gjson.Result) {
		order, hash := permutationOf(field[Seed](t, c, "seed"))
		same(t, order, c.Get("permutation"))
		same(t, hash, c.Get("sha256"))
	})
}

func TestOutsideSchedules(t *testing.T) {
	each(t, "run_ids.json", "cases", func(c gjson.Result) {
		identity := field[Identity](t, c, "@this")
		same(t, identity.RunID(), c.Get("run_id"))
	})
	each(t, "schedule_v1.json", "cases", func(c gjson.Result) {
		schedule := twoArmSchedule(field[[]string](t, c, "task_ids"), field[Seed](t, c, "seed"))
		same(t, pairsOf(schedule), c.Get("schedule"), "task", "run_ids")
		for i, block := range schedule {
			for j, arm := range block.Arms {
				identity := Identity{digest.Hash(c.Get("candidate_hash").Str), block.Task, block.Repetition, arm, 0, c.Get("namespace").Str}
				same(t, identity.RunID(), c.Get(fmt.Sprintf("schedule.%d.run_ids.%d", i, j)))
			}
		}
	})
	each(t, "schedule_v2.json", "cases", func(c gjson.Result) {
		same(t, threeArmSchedule(field[[]string](t, c, "task_ids"), field[Seed](t, c, "seed")), c.Get("schedule"))
	})
}

func TestOutsideIntervals(t *testing.T) {
	each(t, "type7.json", "cases", func(c gjson.Result) {
		same(t, quantile(field[[]float64](t, c, "values"), c.Get("p").Num, 1), c.Get("result"))
	})
	each(t, "type7.json", "exact_cases", func(c gjson.Result) {
		part, whole, _ := strings.Cut(c.Get("p.exact").Str, "/")
		same(t, quantile(field[[]float64](t, c, "values"), gjson.Parse(part).Num, gjson.Parse(whole).Num), c.Get("result"))
	})
	each(t, "bootstrap.json", "cases", func(c gjson.Result) {
		same(t, bootstrap(field[Matrix](t, c, "values_by_task"), field[Seed](t, c, "seed")), c.Get("result"))
	})
	each(t, "bootstrap.json", "any_task_count", func(c gjson.Result) {
		same(t, effectOf(field[Matrix](t, c, "values_by_task")), c.Get("result"))
	})
}

func TestOutsideEstimators(t *testing.T) {
	outcomesOf := func(c gjson.Result, solved, tokens string) Outcomes {
		outcomes := Outcomes{}
		for _, a := range c.Get("attempts").Array() {
			unit := Unit{a.Get("task_id").Str, int(a.Get("repetition").Int()), a.Get("arm").Str}
			outcomes[unit] = append(outcomes[unit], Attempt{a.Get(solved).Bool(), a.Get(tokens).Int()})
		}
		return outcomes
	}
	each(t, "estimators.json", "v1", func(c gjson.Result) {
		same(t, analyzeTwoArm(field[[]string](t, c, "task_ids"), outcomesOf(c, "successful", "primary_tokens"), nil).Estimates, c.Get("result"))
	})
	each(t, "estimators.json", "v2", func(c gjson.Result) {
		same(t, effectsOf(field[[]string](t, c, "task_ids"), outcomesOf(c, "success", "tokens"), nil), c.Get("result"))
	})
	each(t, "sign_flip.json", "cases", func(c gjson.Result) {
		tasks, outcomes := field[[]string](t, c, "task_ids"), Outcomes{}
		for arm, key := range map[string]string{Host: "baseline", Reference: "candidate"} {
			for i, row := range field[[][]bool](t, c, key) {
				for repetition, solved := range row {
					outcomes[Unit{tasks[i], repetition, arm}] = []Attempt{{Solved: solved}}
				}
			}
		}
		same(t, signFlipOf(tasks, outcomes, c.Get("margin").Num), c.Get("result"))
	})
}

func TestOutsideCorrections(t *testing.T) {
	each(t, "correction.json", "resolve", func(c gjson.Result) {
		packet := &review.Packet{Scores: map[label.Label]event.Score{}}
		for i, score := range c.Get("scores").Array() {
			packet.Scores[label.Label(fmt.Sprint(i))] = event.Score(score.Raw)
		}
		same(t, packet.Severity(), c.Get("result"))
	})
	each(t, "correction.json", "non_regression", func(c gjson.Result) {
		scores := Scores{}
		for _, arm := range []string{Baseline, Treatment} {
			for i, row := range field[[][]int](t, c, arm) {
				for repetition, score := range row {
					scores[Unit{twelve[i], repetition, arm}] = score
				}
			}
		}
		// A report has no "valid" here: only an entry point that no command reaches adds it.
		same(t, compareCorrections(twelve, scores), c.Get("result"), "valid")
	})
}
