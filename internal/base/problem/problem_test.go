package problem_test

import (
	"strings"
	"testing"

	"paircheck/internal/base/problem"
)

func TestSuggest(t *testing.T) {
	for word, want := range map[string]string{"MODLE": `did you mean "model"?`, "arm": `did you mean "arms"?`, "x": "use one of: model, arms, id"} {
		if got := problem.Suggest(word, []string{"model", "arms", "id"}); got != want {
			t.Errorf("%s: got %s", word, got)
		}
	}
}

func TestListShowsEachProblemOnceAndNotTooMany(t *testing.T) {
	var list problem.List
	list.Add(nil)
	if list.Err() != nil {
		t.Error("an empty list is an error")
	}
	for i := range 50 {
		list.At(problem.Pos{File: "f", Line: i / 2}, "cause", "fix")
	}
	if got := list.Err().Error(); !strings.HasPrefix(got, "f: cause\n  fix\nf:1: cause\n") || !strings.HasSuffix(got, "f:19: cause\n  fix\nand 5 more problems") {
		t.Errorf("got %s", got)
	}
}
