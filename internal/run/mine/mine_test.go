package mine

import (
	"maps"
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

func TestUngivenNames(t *testing.T) {
	solution := "+++ b/x\n+func (s *S) Total() int {\n+\tLimit int\n+def given(x):\n+export async function load(a) {\n+pub fn parse() {\n+  public int size() {\n+def unused():\n+    local = 1\n-def gone():\n"
	tests := "+Total Limit given load parse size local gone slug\n unused\n"
	got := ungivenNames("Add `Given`.", []byte(solution), []byte(tests), []string{"p/slug.py"})
	if want := []string{"Limit", "Total", "load", "parse", "size", "slug"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGuess(t *testing.T) {
	type files = map[string]string
	node := `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`
	for _, c := range []struct {
		files                       files
		changed, given, test, setup string
	}{
		{files{"go.mod": "require x v1"}, "a.go", "", "go test", "go mod download"},
		{files{"go.mod": "", "package.json": node, "package-lock.json": ""}, "web/a.ts", "", "npm test", "npm ci"},
		{files{"package.json": node, "yarn.lock": ""}, "a.js", "make test", "make test", "yarn install"},
		{files{"package.json": `{"scripts": {"test": "echo no test specified"}}`}, "a.js", "", "", ""},
		{files{"pyproject.toml": "[project]\nname='a'\ndependencies=['b>1']\n[dependency-groups]\ndev=['c', 'a[x]', {include-group='d'}]", "src/a.py": ""}, "a.py", "", "PYTHONPATH=src python3 -m pytest", "-q 'b>1' c pytest"},
		{files{"test_a.py": "", "requirements.txt": ""}, "a.py", "python3 -m unittest", "unittest", "-r requirements.txt"},
		{files{"test_a.py": ""}, "a.py", "python3 -m unittest", "unittest", ""},
		{files{"test_a.py": "", "requirements-dev.txt": "-r base.in\nsix>=1 # why\n", "base.in": "-e .[x]\nidna\n"}, "a.py", "", "pytest", "-q idna 'six>=1' pytest"},
		{files{"Cargo.toml": ""}, "a.rs", "", "cargo test", "cargo fetch"},
		{files{"pom.xml": ""}, "A.java", "", "-o test", "mvn"},
		{files{"a.rb": ""}, "a.rb", "", "", ""},
	} {
		got := guess(Project{Files: slices.Sorted(maps.Keys(c.files)), Read: func(file string) string { return c.files[file] }}, []string{c.changed}, c.given)
		if !strings.Contains(got.Test, c.test) || !strings.Contains(got.Setup, c.setup) || (got.Test == "") != (c.test == "") || (got.Setup == "") != (c.setup == "") {
			t.Errorf("%v: got %+v, want %q and %q", c.files, got, c.test, c.setup)
		}
	}
}

func TestExpand(t *testing.T) {
	files := []string{"a/a_test.go", "a/b_test.go", "a/testdata/x_test.go", "it's/test_a.py", "r_test.go"}
	for changed, want := range map[string]string{
		"a/a_test.go":          "./a/a_test.go | ./a",
		"a/testdata/x_test.go": "./a/a_test.go ./a/b_test.go | ./a",
		"it's/test_a.py":       `'./it'"'"'s/test_a.py' | './it'"'"'s'`,
		"testdata/x":           "./r_test.go | .",
	} {
		if got := (Layout{}).Expand("{files} | {dirs}", []string{changed}, files); got != want {
			t.Errorf("%s: got %s, want %s", changed, got, want)
		}
	}
}

func TestGoSetupCompilesOnlyWhatIsImportedFromOutside(t *testing.T) {
	commands, _ := guessGo(Project{
		Read:      func(string) string { return "module example/app\n" },
		GoImports: []string{`import "os"`, "\tdb \"example/application\"", "\t\"example/app/own\"", "\t\"example/app\"", "\t\"all\"", "\t\"os\""},
	}, "")
	if want := "GOPROXY=off go list -e -export example/application os testing >/dev/null"; commands.Setup != want {
		t.Errorf("got %q, want %q", commands.Setup, want)
	}
}
