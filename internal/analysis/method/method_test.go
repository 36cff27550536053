package method_test

import (
	"slices"
	"testing"

	"paircheck/internal/analysis/method"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
)

// The stored runs in test/e2e hold method 1's numbers.
func TestLaterRulesDoNotReachMethodOne(t *testing.T) {
	first, latest := method.Of(manifest.Analysis{Method: manifest.FirstMethod}), method.Of(manifest.DefaultAnalysis())
	reasons := []cell.Reason{"later_reason", cell.Unpriced.With("m"), cell.Stall}
	if got := first.Counted(slices.Clone(reasons)); !slices.Equal(got, reasons[1:]) {
		t.Errorf("method 1 counts %v", got)
	}
	if got := latest.Counted(slices.Clone(reasons)); !slices.Equal(got, reasons) {
		t.Errorf("the latest method counts %v", got)
	}
	if first.Blocks("later_blocker") || !first.Blocks("spend") || !latest.Blocks("later_blocker") {
		t.Error("a later blocker must block under the latest method only")
	}
}
