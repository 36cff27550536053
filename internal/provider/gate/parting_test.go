package gate_test

import (
	"strings"
	"testing"

	"paircheck/internal/base/doc"
	"paircheck/internal/provider/gate"
	"paircheck/internal/provider/gate/judge"
)

func TestRepliesAreShownWhereTheyDiffer(t *testing.T) {
	const lead = "According to the notes that you gave me, the name of the ship is "
	finding := judge.Finding{Kind: judge.WrongAnswer, Cold: &judge.Reply{Text: lead + "Marigold."}, Warm: &judge.Reply{Text: lead + "Juniper."}}
	var out strings.Builder
	if err := gate.Write(&out, judge.Result{Findings: []judge.Finding{finding}}, doc.Text, doc.Style{}); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); !strings.Contains(text, "is Marigold.") || !strings.Contains(text, "is Juniper.") {
		t.Error(text)
	}
}
