package mine

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/problem"
	"paircheck/internal/run/mine/source"
)

// change is a commit as the rules of fairness see it.
type change struct {
	prompt string
	// code and tests are patches, and newFiles the code's files that are new.
	code, tests string
	newFiles    []string
	// before and after are the texts of the code's files. around is the text of all that lay in the changed folders before.
	before, after, around string
	// fixtures are the changed tests that are no programs, and needs the changed files that name dependencies.
	fixtures, needs []string
}

// Beyond these, a commit is more than one attempt's work. Prose and lock files do not count.
const (
	maxCodeFiles = 10
	maxCodeLines = 400
	// maxHiddenLines is the most that a message can be trusted to describe.
	maxHiddenLines = 40
)

var (
	identifier   = lazy.Regexp(`[A-Za-z_]\w*`)
	literal      = lazy.Regexp(`(?s:""".*?"""|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`")
	placeholder  = lazy.Regexp(`\$?\{[^}]*\}|%[-+# .\d]*[a-zA-Z]|\\.`)
	functionHead = lazy.Regexp(`(?m)^[ \t]*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|const|let)\s+)*` +
		`(?:(?:func(?:\s*\([^)]*\))?|function\*?|def|fn)\s+(\w+)|(?:exports\.)?(\w+)\s*=\s*(?:async\s*)?(?:function\s*)?|(\w+))` +
		`(?:<[^(\n]*>|\[[^(\n]*\])?\(((?:[^()]|\([^()]*\))*)\)([^\n]*?)(?:\{|=>|:[ \t]*(?:#.*)?\r?$|: )`)
	declarations = []*regexp.Regexp{
		regexp.MustCompile(`^\s*(?:(?:export|default|pub(?:\(\w+\))?|public|protected|static|final|abstract|async)\s+)*(?:func(?:\s*\([^)]*\))?|function\*?|def|fn|class|struct|enum|trait|interface|record|type|mod)\s+([A-Za-z_]\w*)`),
		regexp.MustCompile(`^(?:(?:export|\s*pub)\s+)?(?:const|var|let|static)\s+([A-Za-z_]\w*)`),
		regexp.MustCompile(`^(?:module\.)?exports\.(\w+)\s*=`),
		regexp.MustCompile(`^([A-Za-z_]\w*)\s*(?::[^=]+)?=`),                           // a Python module's variable
		regexp.MustCompile(`^\s+(?:self|this)\.(\w+)\s*(?::[^=]+)?=[^=]`),              // an attribute
		regexp.MustCompile(`^(?:  |    )(?:readonly )?(\w+)\??: \w`),                   // a typed field
		regexp.MustCompile(`^\t([A-Z]\w*)(?:\s+[\w*\[=]|$)`),                           // a Go field or grouped constant
		regexp.MustCompile(`^\t([a-z]\w*)\s+[\w*\[\].]+\s*(?://.*)?$`),                 // a private Go field
		regexp.MustCompile(`^\s*pub\s+(\w+)\s*:`),                                      // a Rust field
		regexp.MustCompile(`^\s*(?:public|protected)\s[^=(]*\s(\w+)\s*[(=;]`),          // a Java member
		regexp.MustCompile(`^\s+(?:(?:static|async|get|set)\s+)*(\w+)\([^()]*\).*\{$`), // a JavaScript method
	}
)

// unstated says what a commit's tests may need that neither its prompt nor the code before it gives. It errs towards saying too much.
func (c change) unstated() (doubts []string) {
	add := func(things []string, format string) {
		if len(things) > 0 {
			doubts = append(doubts, fmt.Sprintf(format, problem.Some(distinct(things))))
		}
	}
	if isThin(c.prompt) {
		doubts = append(doubts, "the prompt is thin")
	}
	add(slices.Concat(c.ungivenNames(), c.newNames(), c.newValues()), "the tests need %s, which the prompt never gives")
	add(c.newSignatures(), "the tests call %s, whose new parameters or results the prompt does not give")
	add(c.newMessages(), "the tests expect the text %s, which the prompt does not give")
	add(c.fixtures, "the tests expect exactly what is in %s")
	add(c.needs, "the change needs the new %s")
	if lines := len(codeLines(c.code, '+')); lines > maxHiddenLines {
		doubts = append(doubts, fmt.Sprintf("the prompt may not cover all %d new lines", lines))
	}
	return doubts
}

// ungivenNames returns the names that the change brings in and its tests use, but the prompt does not give.
func (c change) ungivenNames() []string {
	declared := declaredIn(patchLines(c.code, '+'))
	for _, file := range filter(c.newFiles, "**/*.{py,rs}", "**/*."+jsExtensions) { // these are imported by name
		declared = append(declared, strings.TrimSuffix(path.Base(file), path.Ext(file)))
	}
	known, used := wordsOf(c.around), wordsOf(c.testText())
	return slices.DeleteFunc(c.ungiven(declared), func(name string) bool { return known[name] || !used[name] || len(name) < 2 })
}

// newSignatures returns the functions whose calls in the tests could not be foreseen.
func (c change) newSignatures() (names []string) {
	was, used, prompt := signatures(c.before), wordsOf(c.testText()), squeezed(c.prompt)
	for name, forms := range signatures(c.after) {
		for _, form := range forms {
			parameters, _, _ := strings.Cut(form, "\x00")
			// One parameter and one result can only be passed one way.
			plain := was[name] == nil && !strings.Contains(strings.TrimPrefix(form, "self,"), ",")
			if (used[name] || name == "__init__" || name == "constructor") && !keywords[name] && !slices.Contains(was[name], form) && !plain &&
				!strings.Contains(prompt, "("+strings.TrimPrefix(parameters, "self,")+")") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// signatures maps each function's name to its parameters and results, with a NUL between them.
func signatures(text string) map[string][]string {
	found := map[string][]string{}
	for _, match := range functionHead().FindAllStringSubmatch(text, -1) {
		name := match[1] + match[2] + match[3]
		found[name] = append(found[name], strings.TrimSuffix(squeezed(match[4]), ",")+"\x00"+squeezed(match[5]))
	}
	return found
}

var diffHeading = lazy.Regexp(`(?m)^\s*(?:diff --git |@@ -\d+(?:,\d+)? \+\d+|` + "```diff)")

// spellsOut reports whether the prompt gives the patch away: it has a diff, quotes half of the new lines,
// or names several of the helpers that only this solution needs.
func (c change) spellsOut() bool {
	const shortestLine, mostHelpers = 12, 2
	var lines, copied, helpers int
	prompt, given, tested, known := squeezed(c.prompt), wordsOf(c.prompt), wordsOf(c.tests), wordsOf(c.before)
	old := squeezed(strings.Join(codeLines(c.code, '-'), "\n"))
	for _, line := range codeLines(c.code, '+') {
		// A signature is what a fair prompt gives.
		isSignature := strings.ContainsAny(line[len(line)-1:], "{:") && functionHead().MatchString(line)
		line = strings.Trim(squeezed(line), "{};")
		if len(line) >= shortestLine && !strings.Contains(old, line) && !isSignature {
			lines++
			if strings.Contains(prompt, line) {
				copied++
			}
		}
	}
	for _, name := range distinct(declaredIn(patchLines(c.code, '+'))) {
		if isCompound := strings.ContainsAny(name[1:], "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"); isCompound && given[name] && !tested[name] && !known[name] {
			helpers++
		}
	}
	return diffHeading().MatchString(c.prompt) || copied > 0 && 2*copied >= lines || helpers > mostHelpers
}

func declaredIn(lines []string) (names []string) {
	for _, line := range lines {
		for _, declaration := range declarations {
			if match := declaration.FindStringSubmatch(strings.TrimRight(line, "\r")); match != nil {
				names = append(names, match[1])
				break
			}
		}
	}
	return names
}

func count(names []string, name string) (n int) {
	for _, other := range names {
		if other == name {
			n++
		}
	}
	return n
}

// patchLines returns the lines that a patch adds, for '+', or deletes, for '-'.
func patchLines(patch string, sign byte) (lines []string) {
	heading := strings.Repeat(string(sign), 3) + " "
	for line := range strings.Lines(patch) {
		if line[0] == sign && !strings.HasPrefix(line, heading) {
			lines = append(lines, strings.TrimRight(line[1:], "\r\n"))
		}
	}
	return lines
}

// codeLines is patchLines without comments and indentation.
func codeLines(patch string, sign byte) []string {
	return source.Lines(strings.Join(patchLines(patch, sign), "\n"))
}

func literals(text string) (found []string) {
	for _, whole := range literal().FindAllString(text, -1) {
		found = append(found, strings.Trim(whole, whole[:1]))
	}
	return found
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range identifier().FindAllString(text, -1) {
		words[word] = true
	}
	return words
}
