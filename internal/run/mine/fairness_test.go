package mine

import (
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func changeOf(prompt, before, after, tests string) change {
	return change{prompt: prompt, before: before, after: after, around: before, code: udiff.Unified("a", "b", before, after), tests: udiff.Unified("a", "b", "", tests)}
}

func TestUnstated(t *testing.T) {
	const (
		prompt = "Make the program do the right thing in this case too. "
		python = "def half(x):\n    return x\n"
		golang = "type A struct {\n\tName string\n}\ntype B struct {\n}\nfunc Half(x int) int {\n\treturn x\n}\n"
	)
	for name, c := range map[string]struct{ prompt, before, after, tests, want string }{
		"plain fix":        {prompt, python, "def half(x):\n    return x // 2\n", "assert half(4) == 2\n", ""},
		"stated function":  {prompt + "Add twice.", python, python + "def twice(x):\n    return 2 * x\n", "assert twice(1) == 2\n", ""},
		"stated signature": {prompt + "Add add(a, b).", python, python + "def add(a, b):\n    return a + b\n", "assert add(1, 1) == 2\n", ""},
		"stated message":   {prompt + `Fail with ValueError "too small".`, python, "def half(x):\n    raise ValueError('too small')\n", "raises(ValueError, 'too small')\n", ""},
		"unused helper":    {prompt, python, "def half(x):\n    return _cut(x)\ndef _cut(x):\n    return x // 2\n", "assert half(4) == 2\n", ""},
		"built-in method":  {prompt, python, "def half(x):\n    return x.strip()\n", "assert half(' a') == ' a'.strip()\n", ""},
		"same variable":    {prompt, python, "def half(x):\n    items = list(x)\n    return items[len(items) - 1]\n", "items = [5]\nassert half(items) == 5\n", ""},
		"spoken value":     {prompt + "Join with dashes, or give None.", python, "def half(x):\n    if not x:\n        return None\n    return '-'.join(x)\n", "half('ab') == 'a-b' and half('') is None\n", ""},
		"digit":            {prompt, "RETRIES = 3\n", "RETRIES = 7\n", "assert m.RETRIES == 7\n", "need 7"},
		"part of a number": {prompt, "LIMIT = 300\n", "LIMIT = 30\n", "assert m.LIMIT == 30\n", "need 30"},
		"negative":         {prompt, python, "def half(x):\n    return -1\n", "assert half(0) == -1\n", "need -1"},
		"constant":         {prompt, python, "def half(x):\n    return None\n", "assert half(0) is None\n", "need None"},
		"known error":      {prompt, python + "E = KeyError\n", "def half(x):\n    raise KeyError(x)\nE = KeyError\n", "raises(KeyError)\n", "need KeyError"},
		"short key":        {prompt, python, "def half(x):\n    return {'ok': x}\n", "half(1)['ok']\n", "need ok"},
		"option":           {prompt, "return a[0]\n", "return a[options.at]\n", "pick(a, {at: 1})\n", "need at"},
		"shorthand":        {prompt, "const value = 1, type = 2\nreturn value\n", "const value = 1, type = 2\nreturn {value, type}\n", "split(a).type\n", "need type"},
		"getter":           {prompt, "class S {\n}\n", "class S {\n  get length() {\n  }\n}\n", "s.length\n", "need length"},
		"separator":        {prompt, python, "def half(x):\n    return '; '.join(x)\n", "half(x) == 'a; b'\n", "the text"},
		"pattern":          {prompt, "f()\n", "throw Error('Too large')\n", "throws(f, /^Error: Too large/)\n", "the text"},
		"long text":        {prompt, "H = \"\"\"\nusage\n\"\"\"\n", "H = \"\"\"\nusage\nusage is usage\n\"\"\"\n", "assert 'is usage' in H\n", "the text"},
		"thin":             {"Fix", python, "def half(x):\n    return x // 2\n", "assert half(4) == 2\n", "thin"},
		"private name":     {prompt, python, python + "def _cut(x):\n    return 1\n", "assert _cut(4)\n", "need _cut"},
		"error type":       {prompt, python, "def half(x):\n    raise KeyError\n", "raises(KeyError)\n", "need KeyError"},
		"key":              {prompt, python, "def half(x):\n    return {'rest': x}\n", "half(1)['rest']\n", "need rest"},
		"number":           {prompt, python, "def half(x):\n    return min(x, 512)\n", "assert half(9999) == 512\n", "need 512"},
		"old words":        {prompt + "Fail with ValueError.", python + "# too small\n# x is\n", "def half(x):\n    raise ValueError(f'{x} is too small')\n", "match='is too'\n", "the text"},
		"order":            {prompt + "Add add.", python, python + "def add(a, b):\n    return a - b\n", "add(2, 1)\n", "call add"},
		"parameter":        {prompt, python, "def half(\n    x,\n    up=False,\n):\n    return x\n", "half(3, True)\n", "call half"},
		"result":           {prompt, golang, strings.Replace(golang, ") int {", ") (int, error) {", 1), "_, err := Half(1)\n", "call Half"},
		"old word, field":  {prompt, golang, strings.Replace(golang, "B struct {\n", "B struct {\n\tName string\n", 1), "B{Name: n}\n", "need Name"},
		"long":             {prompt, python, python + strings.Repeat("x += 1\n", 41), "assert half(4) == 2\n", "41 new lines"},
	} {
		got := strings.Join(changeOf(c.prompt, c.before, c.after, c.tests).unstated(), "; ")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestUngivenNames(t *testing.T) {
	c := change{
		prompt: "Add `Given`.", newFiles: []string{"p/slug.py"},
		code:  "+++ b/x\n+func (s *S) Total() int {\n+\tLimit int\n+def given(x):\n+export async function load(a) {\n+pub fn parse() {\n+  public int size() {\n+def unused():\n+    local = 1\n-def gone():\n",
		tests: "+Total Limit given load parse size local gone slug\n unused\n",
	}
	if got, want := c.ungivenNames(), []string{"Limit", "Total", "load", "parse", "size", "slug"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSpellsOut(t *testing.T) {
	const before, after = "def f(x):\n    return x\n", "def f(x):\n    x = x.strip().lower()\n    return x\ndef _a_1(): pass\ndef _b_1(): pass\ndef _c_1(): pass\n"
	for prompt, want := range map[string]bool{
		"Make f ignore case and blanks":                                   false,
		"Add x = x.strip().lower() to f, and `def _a_1(): pass`":          true,
		"Fix f\n\n@@ -1,2 +1,3 @@":                                        true,
		"Add _a_1 to cut, _b_1 to fold and _c_1 to join, and call each":   true,
		"Make f ignore case and blanks. The work is done by a new `_a_1`": false,
	} {
		if changeOf(prompt, before, after, "f('A')\n").spellsOut() != want {
			t.Errorf("%q: not %v", prompt, want)
		}
	}
}
