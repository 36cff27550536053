package main

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestALongCommentIsCutAtALine(t *testing.T) {
	const line = "é é é\n"
	if fit(line) != line {
		t.Errorf("a short one became %q", fit(line))
	}
	kept, cut := strings.CutSuffix(fit(strings.Repeat(line, 20_000)), "\nThe rest is in the job summary.\n")
	if !cut || len(kept) < 60_000 || utf8.RuneCountInString(kept) > 65_000 || strings.ReplaceAll(kept, line, "") != "" {
		t.Errorf("%d bytes were kept, ending in %q", len(kept), kept[len(kept)-20:])
	}
}
