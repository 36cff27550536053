package opt_test

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/opt"
)

func TestUnknownIsNotZero(t *testing.T) {
	var unknown opt.Value[int]
	if unknown.Equal(opt.Of(0)) || unknown.Or(5) != 5 || opt.Of(0).Or(5) != 0 {
		t.Error("unknown was mistaken for zero")
	}
	want := []opt.Value[int]{opt.Of(0), opt.Add(opt.Of(1), opt.Of(2)), opt.Add(opt.Of(1), unknown), opt.Add(unknown, opt.Of(1))}
	var got []opt.Value[int]
	if data, err := json.Marshal(want); string(data) != "[0,3,null,null]" || json.Unmarshal(data, &got) != nil || !slices.Equal(got, want) {
		t.Errorf("%s came back as %v, %v", data, got, err)
	}
}
