package mine

import (
	"slices"
	"strings"
	"testing"
)

func TestRole(t *testing.T) {
	layout := Layout{Tests: []string{"spec/**"}}.Running("sh ./ci/go.sh && python3 runtests.py main.py", []string{"ci/go.sh", "runtests.py", "main.py"})
	for want, files := range map[Role]string{
		Test:         "a_test.go x/testdata/y.md test_a.py p/a_test.py tests/conftest.py a.test.js s/a.spec.tsx __tests__/a.ts tests/a.rs src/tests.rs src/test/java/A.java ATest.java spec/a.rb",
		Runner:       "go.mod conftest.py pytest.py src/pytest.py pytest/__main__.py x-1.dist-info/entry_points.txt p/package.json jest.config.ts Cargo.toml pom.xml build.gradle.kts Makefile ci/go.sh runtests.py",
		Instructions: "CLAUDE.md p/AGENTS.md .claude/settings.json",
		Prose:        "README README.md docs/a.png CHANGES.txt",
		Code:         "contest.go latest.py testing/a.go attest.js Contest.java src/lib.rs logo.png main.py",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := layout.Role(file); got != want {
				t.Errorf("%s has role %d, want %d", file, got, want)
			}
			if restored := matches(file, layout.Restore()); restored != (want == Test || want == Runner) {
				t.Errorf("%s: restored is %v", file, restored)
			}
		}
	}
}

func TestPrompt(t *testing.T) {
	for message, want := range map[string]string{
		"Fix it (#12)\r\n\r\nBody.\r\n\r\nFixes #3, #4\r\nChange-Id: I12\r\nCc: a@example.com": "Fix it\n\nBody.",
		"* One\n\nCo-authored-by: Bo Example <b@example.com>\n\n* Two, as Bo Example asked":    "* One\n\n* Two, as someone asked",
		"Ada Example <ada@example.com> saw it in /home/ada/x. Thanks @ada and @bo!":            "someone [address] saw it in ~/x. Thanks someone!",
		"See https://example.com/ada/app/pull/9 first\n(cherry picked from commit abc123)":     "See [link] first",
		"Merge pull request #7 from ada/half\n\nAdd half":                                      "Add half",
		"Signed-off-by: Ada Example":                                                            "",
		"Fix UTF-8\n\nFix ISO-8601\n\nCloses APP-12\nAuthor: Bo Example":                        "Fix UTF-8\n\nFix ISO-8601",
		"author: the field is now required":                                                     "author: the field is now required",
		"Compute A@B.transpose() as in git@example.com:x/y.git":                                 "Compute A@B.transpose() as in git@example.com:x/y.git",
		"fix: run as root\n\nNote: @property, left-pad@1.2.3 and types from @types/node break.": "fix: run as root\n\nNote: @property, left-pad@1.2.3 and types from @types/node break.",
		"order-by: accept a list\n\nFixes the crash at /api/home/page":                          "order-by: accept a list\n\nFixes the crash at /api/home/page",
	} {
		if got := Prompt(message, []string{"Ada Example", "root"}); got != want {
			t.Errorf("%q became %q, want %q", message, got, want)
		}
	}
}

func TestThin(t *testing.T) {
	for prompt, want := range map[string]bool{"Fix bug": true, "- - - - - - - - wip": true, "Make double return twice its argument for negative numbers": false, "修正解析器在输入为空时崩溃的问题并返回错误": false} {
		if isThin(prompt) != want {
			t.Errorf("Thin(%q) is not %v", prompt, want)
		}
	}
}

func TestFixturesBelongToTheTests(t *testing.T) {
	files := strings.Fields("a.py a_test.py snapshots/a.txt snapshots/b.txt pkg/snapshots/store.py pkg/snapshots/schema.sql golden/out.py out/want.json rates.json cases/1.in README.md other/x.json")
	layout := Layout{}.Reading(files, `open("out/want.json"); open('rates.json'); glob("cases/*"); print("see the other thing")`, `load("rates.json")`)
	for _, file := range files {
		want := slices.Contains(strings.Fields("a_test.py snapshots/a.txt snapshots/b.txt out/want.json cases/1.in golden/out.py"), file)
		if (layout.Role(file) == Test) != want || matches(file, layout.Restore()) != want {
			t.Errorf("%s: a test is not %v", file, want)
		}
	}
	if !matches("snapshots/new.txt", layout.Restore()) {
		t.Error("a snapshot that an agent adds would stay")
	}
}

func TestAffected(t *testing.T) {
	programs := Layout{}.testPrograms([]string{"a/a_test.go", "a/b_test.go", "a/testdata/x_test.go", "it's/test_a.py", "r_test.go"})
	for changed, want := range map[string]string{
		"a/a_test.go":          "./a/a_test.go | ./a",
		"a/testdata/x_test.go": "./a/a_test.go ./a/b_test.go | ./a",
		"it's/test_a.py":       `'./it'"'"'s/test_a.py' | './it'"'"'s'`,
		"testdata/x":           "./r_test.go | .",
	} {
		if got := expand("{files} | {dirs}", affected([]string{changed}, programs)); got != want {
			t.Errorf("%s: got %s, want %s", changed, got, want)
		}
	}
}

func TestEndToEndTestsRunOnlyAlone(t *testing.T) {
	for programs, want := range map[string]string{"e2e-tests/test_a.py tests/test_e2e.py": "tests/test_e2e.py", "e2e/a_test.go": "e2e/a_test.go"} {
		if got := preferQuick(strings.Fields(programs)); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %v", programs, got)
		}
	}
}
