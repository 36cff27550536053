package paths

import "testing"

func TestCovers(t *testing.T) {
	set := Patterns{"**/*_test.go", "tests", "jest.config.{js,ts}"}
	for name, want := range map[string]bool{
		"a_test.go": true, "x/y/a_test.go": true, "a.go": false, "tests": true, "tests/deep/a.py": true,
		"x/tests/a.py": false, "testsuite": false, "jest.config.ts": true, "x/jest.config.ts": false,
	} {
		if got := set.Covers(name); got != want {
			t.Errorf("Covers(%q) = %v", name, got)
		}
	}
}

func TestClean(t *testing.T) {
	for pattern, want := range map[string]string{"./tests/": "tests", "**/a": "**/a", "/etc": "", "../x": "", "a[": "", "": ""} {
		if got, ok := CleanPattern(pattern); ok != (want != "") || ok && got != want {
			t.Errorf("Clean(%q) = %q, %v", pattern, got, ok)
		}
	}
}
