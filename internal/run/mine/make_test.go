package mine

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/files/gitrepo"
	"paircheck/internal/run/mine/source"
)

func TestReverse(t *testing.T) {
	const before, after = "a\nb\nbug\nc\nd\n", "a\nb\nfix\nc\nd\n"
	crlf := strings.NewReplacer("\n", "\r\n")
	for text, want := range map[string]string{
		"new\n" + after + "end\n": "new\n" + before + "end\n",
		crlf.Replace(after):       crlf.Replace(before),
		"a\nB\nfix\nc\nd\n":       "",
		after + "x\n" + after:     "",
		"x" + after:               "",
	} {
		if got, _, applies := reverse(text, before, after); got != want || applies != (want != "") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTasksAreSpread(t *testing.T) {
	const body = "{\n\tif a {\n\t\tb()\n\t}\n}\n"
	k := &maker{miner: &miner{history: make([]gitrepo.Commit, 1)}, texts: files{
		"a/1.go": "package a\nfunc A()" + body + "func B()" + body + "func Short() { b() }\n", "a/2.go": "package a\nfunc C()" + body, "b/1.go": "package b\nfunc D()" + body,
	}}
	functions, err := source.Parse(t.Context(), k.texts)
	var got []string
	for _, e := range mingle(k.bodies(functions), []*edit{{file: "fix"}}) {
		got = append(got, e.file)
	}
	if want := strings.Fields("a/1.go b/1.go a/2.go fix a/1.go"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTestsAreFoundThroughCallers(t *testing.T) {
	code := files{"lib/text.js": "function trim(a) { return a }\nexport function parse(a) { return trim(a) }\nexport function lonely() { return 1 }\n"}
	tests := files{"test/read.js": "parse('a')", "test/other.js": "other()", "test/test_parse.py": "parse('a')"}
	functions, _ := source.Parse(t.Context(), code)
	index := newCoverage(projectOf(tests), slices.Sorted(maps.Keys(tests)), code, functions)
	for i, want := range [][]string{{"test/read.js"}, {"test/read.js"}, nil} {
		if got := index.programsFor("lib/text.js", functions["lib/text.js"][i]); !slices.Equal(got, want) {
			t.Errorf("function %d: got %v, want %v", i, got, want)
		}
	}
}

func TestATestThatNamesTheFunctionIsRun(t *testing.T) {
	tests := files{"tests/test_m.py": "other()", "tests/test_d.py": "dated()"}
	got := newCoverage(projectOf(tests), slices.Sorted(maps.Keys(tests)), nil, nil).programsFor("m.py", source.Function{Name: "dated"})
	if !slices.Contains(got, "tests/test_d.py") {
		t.Errorf("got %v", got)
	}
}

func TestCopiesAreFound(t *testing.T) {
	const body = "  const words: string[] = text.split(' ')\n  for (const word of words) {\n    seen.add(word)\n    count += word.length\n  }\n  report(count)\n  return seen.size\n"
	compiled := strings.NewReplacer(": string[]", "", "  ", "\t", "'", `"`, ")\n", ");\n").Replace(body)
	for file, c := range map[string]struct {
		text string
		want bool
	}{
		"compiled.js": {compiled, true},
		"a.js.map":    {`{"sourcesContent": ["x\n` + strings.ReplaceAll(body, "\n", `\n`) + `"]}`, true},
		"half.js":     {strings.Join(strings.Split(body, "\n")[:3], "\n"), false},
		"apart.js":    {strings.ReplaceAll(body, "\n", "\n"+strings.Repeat("other(line)\n", 20)), false},
	} {
		f := newFinder([]*edit{{outcome: Outcome{Task: "t"}, original: body}})
		if f.search(file, c.text, nil); (f.found["t"] == file) != c.want {
			t.Errorf("%s: found is not %v", file, c.want)
		}
	}
}

func TestBuiltFiles(t *testing.T) {
	got := builtFiles(strings.Fields("src/a.ts lib/a.js lib/b.js lib/b.d.ts other/a.js src/c.js lib/c.js dist/index.js web/x.min.js p/__pycache__/m.pyc build/lib/m.py stat/dist/m.py tests/data/x.whl"))
	if want := strings.Fields("build/lib/m.py dist/index.js lib/a.js lib/c.js p/__pycache__/m.pyc web/x.min.js"); !slices.Equal(slices.Sorted(maps.Keys(got)), want) {
		t.Errorf("got %v", got)
	}
}
