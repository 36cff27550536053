package yamlfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"paircheck/internal/base/money"
	"paircheck/internal/base/textfile"
	"paircheck/internal/base/yamlfile"
)

type settings struct {
	Name    string
	Count   int64
	Margin  float64
	Cap     money.USD
	Timeout time.Duration
	On      bool
	Metric  string
	Tags    []string
	Rates   struct {
		Input money.USD `json:"input"`
	}
}

func read(text string) (s settings, err error) {
	file, err := yamlfile.Parse("f", []byte(text))
	if err != nil {
		return s, err
	}
	file.Root.Map(yamlfile.Keys{
		"name":    func(n yamlfile.Node) { s.Name = n.Text() },
		"count":   func(n yamlfile.Node) { s.Count = n.Int(1, 5000) },
		"margin":  func(n yamlfile.Node) { s.Margin = n.Float(0, 0.2) },
		"cap":     func(n yamlfile.Node) { s.Cap = n.Dollars() },
		"timeout": func(n yamlfile.Node) { s.Timeout = n.Duration() },
		"on":      func(n yamlfile.Node) { s.On = n.Bool() },
		"metric":  func(n yamlfile.Node) { s.Metric = yamlfile.Choice(n, "usd", "tokens") },
		"tags":    func(n yamlfile.Node) { s.Tags = n.Texts() },
		"rates":   func(n yamlfile.Node) { yamlfile.Decode(n, &s.Rates) },
	})
	return s, file.Problems.Err()
}

func TestReadsValuesAsWritten(t *testing.T) {
	got, err := read("name: 1.10\ncount: 1_000\nmargin: .1\ncap: $0.50\ntimeout: 90s\non: yes\nmetric: usd\ntags: 007\nrates: {input: .3}\n")
	if want := "{1.10 1000 0.1 $0.50 1m30s true usd [007] {$0.30}}"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	merges := "a: &a {k: [" + strings.Repeat("x, ", 999) + "x]}\nb: [" + strings.Repeat("{k: 1, <<: *a}, ", 200) + "x]"
	for _, c := range [][2]string{
		{"# note\n\nnmae: x", "f:3: unknown key \"nmae\"\n  did you mean \"name\"?"},
		{"name: |\n  a\n\n  b\ncount: 0", "f:5: count must be a whole number from 1 to 5000"},
		{"name: \"a\n  b\"\ncount: 1.5", "f:3: count must"},
		{"margin: .nan", "f:1: margin must"}, {"margin: NaN", "f:1: margin must"}, {"cap: 0", "f:1: cap must"},
		{"timeout: 15", "f:1: timeout must"}, {"on: maybe", "f:1: on must"}, {"name:", "but is empty"},
		{"metric: token", `did you mean "tokens"?`}, {`name: "a\0"`, "zero byte"},
		{"tags:\n  - a\n  - [b]", "f:3: each item of tags must be text"},
		{"rates: &r {}\ntags:\n  - *r", "f:3: each item of tags"},
		{"rates:\n  inptu: 1", "f:2: unknown key \"inptu\"\n  did you mean \"input\"?"},
		{"rates:\n  input: free", "f:2: input must be a plain number"}, {"rates: 3", "must be a set of keys"},
		{"name: x\ty", "f:1: this text holds a tab"},
		{"name: \"x\ty\"\ncount: 1", "f:1: this text holds a tab"},
		{"- a", "f:1: this must be a set of keys"},
		{"rates:\n\tinput: 1", "f:2: not valid YAML"},
		{"name: a\nname: b", "f:2: "}, {"name: &k count\ncount: 1\n*k : 2", "f:3: "},
		{"name: a\n---\nname: b", "f:3: the file holds a second"},
		{"name: *x", "f:1: *x refers to no anchor"}, {"tags: &x [*x]", "no anchor"},
		{"name: !env X", "tag !env"}, {"name: !!str [a]", "f:1: "}, {"<<: 3", "f:1: "},
		{bomb, "expands to more"}, {merges, "expands to more"},
		{"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 1000) + "x]", "f:2: the file expands"},
		{strings.Repeat("[", 10_000), "nested more"}, {strings.Repeat("- ", 1000) + "a", "nested more"},
	} {
		if _, err := read(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q: got %.200v, want %q", c[0], err, c[1])
		}
	}
}

var documents = [][2]string{
	{"", "null"}, {"# only a comment\n", "null"}, {"---\n# note\n", "null"}, {"%YAML 1.2\n---\na: 1\n...\n", `{"a":1}`},
	{"a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}", `{"a":{"x":1,"y":2},"b":{"y":3,"x":1}}`},
	{"<<: [{x: 1}, {x: 2, y: 2}]", `{"x":1,"y":2}`},
	{"a: [True, ~, '1', !!str 2, .5, .inf, \"\\t\"]", `{"a":[true,null,"1","2",0.5,".inf","\t"]}`},
	{"a: 3e-6", `{"a":3e-6}`}, {"a: '3e-6'", `{"a":"3e-6"}`},
	{"? a\n: 1\n? b\n: 2\n", `{"a":1,"b":2}`},
	{"a:\tb # note\nc: 'x\ty'\nd:\t\"x\\ty\"\ne: |\n  x\ty\n  \tz\n", `{"a":"b","c":"x\ty","d":"x\ty","e":"x\ty\n\tz\n"}`},
	{"\ufeffa: |\r\n  x\r\n  y\r\n", `{"a":"x\ny\n"}`},
	{"\xff\xfea\x00:\x00 \x001\x00\r\x00\n\x00", `{"a":1}`},
}

func TestReadGivesTheDocument(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for _, c := range documents {
		if err := os.WriteFile(path, []byte(c[0]), 0o600); err != nil {
			t.Fatal(err)
		}
		if file, err := yamlfile.Read(path); err != nil {
			t.Errorf("%q: %v", c[0], err)
		} else if got := string(file.Root.JSON()); got != c[1] {
			t.Errorf("%q: got %s, want %s", c[0], got, c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range documents {
		f.Add([]byte(c[0]))
	}
	for _, text := range []string{"a: !!str", "&a", "a: &a", "*", "? ", "!", "{a}", "a: |", "- !!str\n- &b\n", "rates: {input: [1]}", "%", "<<:"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.Decode(data)
		if err != nil {
			return
		}
		if _, err := read(string(text)); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error names no file: %v", err)
		}
		if file, err := yamlfile.Parse("f", text); err == nil && !file.Root.JSON().IsValid() {
			t.Errorf("not JSON: %s", file.Root.JSON())
		}
	})
}
