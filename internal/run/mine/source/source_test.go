package source

import (
	"strings"
	"testing"

	"paircheck/test/testenv"
)

// Each body lies between « and ».
var samples = map[string]struct{ text, names string }{
	"a.go": {"package a\n\n// F is { odd.\nfunc F(a struct{}) {«\n\tprintln(\"}\")\n»}\n\nfunc (s *S[T]) m() {« _ = func() {} »}\nfunc asm()\n", "F S.m"},
	"a.py": {`def f(a={1: 2},
      b=":"):
    """Doc.
    # still doc"""
«    # why
    @wraps(a)
    def inner(): pass
    return """
def not_one():
"""
    # after
»
# about the class
class C:
    def short(self): return 1
    if True:
        async def é(self):
«            return 2
»`, "f C.é"},
	"a.ts": {"/** f {} */\nexport async function* f<T extends { a: 1 }>(a: T, {\n  b }: { b: 1 }): Promise<{ x: 1 }>\n{«\n  const s = `\n}\nfunction no() {\n`; return /}/\n  /* 😀 */ »}\n" +
		"export function over(a: 1): void\nexport function over(a: any) {« function inner() { return 1 } return inner »}\n" +
		"export const g = <T,>(a: T): T => {« return a »}\nconst value = (a) => a + 1\n" +
		"@dec export class K extends B {\n  constructor(private x: number) {« super() »}\n  static async m(@inject a) {« return 2 »}\n  get v(): number {« return 1 »}\n  h = () => {« return 3 »}\n}\n" +
		"describe('x', () => { run() })\nif (a) { run() }\nrun(function () { go() })\n", "f over g K.constructor K.m K.v K.h"},
	"a.js": {"exports.f = function (a) {« return <b>{a}</b> »}\nK.prototype.m = function m() {« return 1 »}\nconst o = {\n  p(a) {« return a »},\n  q: (a) => {« return a »},\n}\n" +
		"module.exports = function main() {« return 1 »}\nfunction größe(s = '(') {« return s »}\n", "f K.prototype.m p q main größe"},
}

func TestParseFindsBodies(t *testing.T) {
	unmark := strings.NewReplacer("«", "", "»", "")
	for file, sample := range samples {
		for form, save := range map[string]func(string) string{
			"plain":   func(text string) string { return text },
			"windows": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			t.Run(file+" "+form, func(t *testing.T) {
				if LanguageOf(file) == Python {
					testenv.Program(t, "python3")
				}
				want := save(sample.text)
				text := unmark.Replace(want)
				parsed, err := Parse(t.Context(), map[string]string{file: text, "broken" + file: "def func ) {"})
				if _, kept := parsed["broken"+file]; err != nil || kept {
					t.Fatalf("got %v, %v", parsed, err)
				}
				for i, name := range strings.Fields(sample.names) {
					body, _, _ := strings.Cut(strings.Split(want, "«")[i+1], "»")
					found := false
					for _, f := range parsed[file] {
						found = found || f.Name == name && text[f.Start:f.End] == body
					}
					if !found {
						t.Errorf("%s with the body %q is not among %v", name, body, parsed[file])
					}
				}
				if len(parsed[file]) != strings.Count(want, "«") {
					t.Errorf("got %v, want only %s", parsed[file], sample.names)
				}
				for _, f := range parsed[file] {
					stubbed := Stub(file, text, f)
					if again, err := Parse(t.Context(), map[string]string{file: stubbed}); err != nil || len(again[file]) != len(parsed[file]) {
						t.Errorf("the stub of %s does not parse:\n%s", f.Name, stubbed)
					}
				}
			})
		}
	}
}

func TestGoStubCompiles(t *testing.T) {
	const text = "package a\n\nimport \"os\"\nimport (\n\t_ \"embed\"\n\t\"fmt\"\n\t\"sort\" // why\n\n\t\"example.com/go-yaml/v3\"\n\tx \"example.com/y\"\n)\n\n" +
		"func F() (*T, int, x.S, error) {\n\tsort.Ints(x.A(yaml.B, os.Args))\n\tfmt.Println()\n}\n\nvar _ = func(sort T) { fmt.Sprint(sort.X) }\n"
	const want = "package a\n\nimport (\n\t_ \"embed\"\n\t\"fmt\"\n\n\tx \"example.com/y\"\n)\n\nfunc F() (*T, int, x.S, error) {\n" +
		"\t// TODO: not implemented\n\treturn nil, 0, *new(x.S), nil\n}\n\nvar _ = func(sort T) { fmt.Sprint(sort.X) }\n"
	functions, _ := parseGo(text)
	if got := Stub("a.go", text, functions[0]); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestIsTrivial(t *testing.T) {
	for body, want := range map[string]bool{
		"return a + b":                                 true,
		"# one\n# two\nx = f(a)\n\nreturn x":           true,
		"self.a = a\nself.b: int = 0\nself.c = []":     true,
		"return &T{\n\tA: a,\n\tB: b,\n}":              true,
		"if a {\n\treturn b\n}\nreturn c":              false,
		"total = 0\nfor x in xs:\n  total += x":        false,
		"a = s.strip()\nb = a.lower()\nreturn b + '!'": false,
	} {
		if IsTrivial(body) != want {
			t.Errorf("%q: not %v", body, want)
		}
	}
}
