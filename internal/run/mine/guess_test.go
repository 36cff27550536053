package mine

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

type files = map[string]string

func projectOf(texts files) Project {
	return Project{Files: slices.Sorted(maps.Keys(texts)), Read: func(file string) string { return texts[file] }}
}

func TestGuess(t *testing.T) {
	script := func(test string) string {
		return `{"scripts": {"unit": "vitest --coverage", "test": "` + test + `"}, "devDependencies": {"x": "1"}}`
	}
	for _, c := range []struct {
		files                     files
		tests, given, test, setup string
	}{
		{files{"go.mod": "require x v1"}, "a_test.go", "", "go test -vet=off .", "go mod download"},
		{files{"go.mod": "", "api/go.mod": "require x v1"}, "api/v/a_test.go", "", "(cd ./api && go test -vet=off ./v)", "(cd ./api && go mod download"},
		{files{"go.mod": "", "package.json": script("jest"), "package-lock.json": ""}, "web/a.test.ts", "", "jest --coverage=false --runTestsByPath ./web/a.test.ts", "npm ci"},
		{files{"go.mod": "", "web/package.json": script("tap")}, "a_test.go web/a.test.js", "", "go test -vet=off . && (cd ./web && npm test)", "(cd ./web && npm install"},
		{files{"package.json": script("eslint . && npm run unit"), "yarn.lock": ""}, "a.test.js", "", "vitest run --coverage.enabled=false ./a.test.js", "yarn@1 install"},
		{files{"package.json": script("cross-env TZ=UTC nyc mocha -r test/env.js 'test/*.js'"), "test/a.js": "", "test/env.js": ""}, "test/a.js", "", "TZ=UTC mocha -r test/env.js ./test/a.js", "npm"},
		{files{"package.json": script("tsc && node --test dist")}, "a.test.ts", "", "npm test", "npm"},
		{files{"package.json": `{"packageManager": "pnpm@9.1.0+sha1.0"}`, "pnpm-lock.yaml": "", "p/a/package.json": script("vitest run")}, "p/a/a.test.ts", "", "(cd ./p/a && vitest run", "pnpm@9.1.0 install --ignore-scripts --filter . --filter '{./p/a}...'"},
		{files{"package.json": script("jest"), "p/a/package.json": "{}"}, "p/a/a.test.ts", "", "--runTestsByPath ./p/a/a.test.ts", "npm"},
		{files{"package.json": script("jest"), "yarn.lock": "__metadata:"}, "a.test.js", "make test", "make test", "@yarnpkg/cli-dist@4"},
		{files{"package.json": `{"scripts": {"test": "echo no test specified"}}`}, "a.test.js", "", "", ""},
		{files{"pyproject.toml": "[project]\nname='a'\ndependencies=['b>1']\noptional-dependencies={x=['e']}\n[dependency-groups]\ndev=['c', 'a[x]', {include-group='d'}]", "src/a.py": ""},
			"test_a.py", "", "PYTHONPATH=src python3 -m pytest", "dir 'b>1' e c pytest &&"},
		{files{"a/pyproject.toml": "[project]\nname='a'\ndependencies=['b-b']", "b/pyproject.toml": "[project]\nname='B_b'\ndependencies=['six']", "b/src/b.py": ""},
			"a/test_a.py", "", "(cd ./a && PYTHONPATH=../b/src python3 -m pytest -q ./test_a.py)", "dir six pytest &&"},
		{files{"setup.py": "setup(name='a', install_requires=['six[x]>1',\n \"idna\"])"}, "test_a.py", "", "pytest", "dir 'six[x]>1' idna pytest"},
		{files{"pyproject.toml": "[tool.poetry.dependencies]\npython='^3'\nsix='*'"}, "test_a.py", "", "pytest", "dir six pytest"},
		{files{"test_a.py": "", "requirements.txt": ""}, "test_a.py", "python3 -m unittest", "unittest", "-r requirements.txt"},
		{files{"test_a.py": ""}, "test_a.py", "python3 -m unittest", "unittest", ""},
		{files{"test_a.py": "", "requirements-dev.txt": "-r base.in\nsix>=1 # why\n", "base.in": "-e .[x]\nidna\n"}, "test_a.py", "", "pytest", "dir idna 'six>=1' pytest"},
		{files{"Cargo.toml": ""}, "tests/a.rs", "", "cargo test", "cargo fetch"},
		{files{"pom.xml": "", "m/pom.xml": ""}, "m/ATest.java", "", `repository" -o test`, "mvn"},
		{files{"a.rb": ""}, "a_spec.rb", "", "", ""},
	} {
		got := guess(projectOf(c.files), strings.Fields(c.tests), nil, c.given)
		if !strings.Contains(got.Test, c.test) || !strings.Contains(got.Setup, c.setup) || (got.Test == "") != (c.test == "") || (got.Setup == "") != (c.setup == "") {
			t.Errorf("%v: got %q and %q, want %q and %q", c.files, got.Test, got.Setup, c.test, c.setup)
		}
	}
}

func TestGoSetupCompilesOnlyWhatIsImportedFromOutside(t *testing.T) {
	p := projectOf(files{"go.mod": "module example/app\n"})
	p.GoImports = []string{`import "os"`, "\tdb \"example/application\"", "\t\"example/app/own\"", "\t\"example/app\"", "\t\"all\"", "\t\"os\""}
	if got, want := guessGo(p, ".", "").Setup, "GOPROXY=off go list -e -export example/application os testing testing/internal/testdeps >/dev/null"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPythonGetsItsOwnVersion(t *testing.T) {
	p := projectOf(files{"pyproject.toml": "[project]\nname='A-b'\n[tool.setuptools_scm]\nwrite_to='../src/a/_v.py'", "src/a/__about__.py": "__version__ = '2.1'"})
	p.AsksVersion = true
	got := guessPython(p, ".", "").Generated
	if !strings.HasSuffix(got["src/a_b.egg-info/PKG-INFO"], "Name: A-b\nVersion: 2.1\n") || !strings.Contains(got["src/a/_v.py"], `"2.1"`) {
		t.Errorf("got %q", got)
	}
}

func TestRecord(t *testing.T) {
	const manifest = `{"scripts": {"test": "tsc && jest", "node": "node --test x", "lint": "eslint ."}}`
	for command, want := range map[string]string{
		"go test ./a && echo 'go test'":        "go test " + reportFlags[goRunner] + " ./a && echo 'go test'",
		"pip install pytest; .venv/bin/pytest": "pip install pytest; .venv/bin/pytest " + reportFlags[pytest],
		"npm test":                             "npm test -- " + reportFlags[jest],
		"yarn test a":                          "yarn test a " + reportFlags[jest],
		"npm run node":                         exportFlags("NODE_OPTIONS", reportFlags[nodeRunner]+" --test-reporter=spec --test-reporter-destination=stdout") + "npm run node",
		"rspec -o $PAIRCHECK_TESTS/a.xml":      "rspec -o $PAIRCHECK_TESTS/a.xml",
		"npm run lint":                         "",
		"make test":                            "",
		"if (":                                 "",
	} {
		if got := record(command, manifest, false); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	if got := record("make test", "", true); !strings.HasPrefix(got, "export PYTEST_ADDOPTS=") {
		t.Errorf("got %q", got)
	}
}
