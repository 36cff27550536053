package label_test

import (
	"strings"
	"testing"

	"paircheck/internal/base/label"
)

func TestOnlyIdentifiersAreKept(t *testing.T) {
	seen := map[label.Label]bool{}
	for text, kept := range map[string]bool{"": true, "org/model-4.6:free[1m]": true, "a b": false, "a\n": false, "\xff": false, strings.Repeat("a", 129): false} {
		got := label.Of(text)
		if (string(got) == text) != kept || seen[got] || label.Of(string(got)) != got {
			t.Errorf("%q: got %q", text, got)
		}
		seen[got] = true
	}
}
