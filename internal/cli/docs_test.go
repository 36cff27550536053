package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"paircheck/internal/base/paths"
	"paircheck/internal/cli/selfexec"
	"paircheck/test/testenv"
)

func TestMain(m *testing.M) {
	selfexec.Dispatch()
	testscript.Main(m, map[string]func(){"paircheck": func() { os.Exit(Main()) }})
}

type page struct{ path, text string }

func readPage(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return page{path, string(text)}
}

func manual(t *testing.T) []page {
	t.Helper()
	var pages []page
	for _, path := range testenv.Manual() {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

var (
	fenced      = regexp.MustCompile("(?ms)^```.*?^```")
	commandLine = regexp.MustCompile(`^\s*(?:- run: |\$ )?((?:[A-Z_]+=\S+ )*paircheck .*)`)
	mention     = regexp.MustCompile("`(paircheck [^`]+)`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	code        = regexp.MustCompile(fenced.String() + "|^    [^\n]*")
)

// commands returns the lines of code blocks that call paircheck.
func (p page) commands() []string {
	var lines []string
	for _, block := range code.FindAllString(strings.ReplaceAll(p.text, "\\\n", " "), -1) {
		for line := range strings.Lines(block) {
			if match := commandLine.FindStringSubmatch(line); match != nil {
				lines = append(lines, comment.ReplaceAllString(match[1], ""))
			}
		}
	}
	return lines
}

func (p page) prose() string { return code.ReplaceAllString(p.text, "") }

func (p page) hasAnchor(anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(p.prose(), -1), func(match []string) bool {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}

func TestDocumentedCommandsParse(t *testing.T) {
	parsed := 0
	for _, p := range manual(t) {
		check := func(line string, whole bool) {
			calls, err := invocations(line)
			for _, args := range calls {
				parsed++
				if err == nil {
					_, err = parse(args, whole)
				}
			}
			if err != nil {
				t.Errorf("%s: %s: %v", p.path, line, err)
			}
		}
		for _, line := range p.commands() {
			check(line, true)
		}
		for _, match := range mention.FindAllStringSubmatch(p.prose(), -1) {
			check(match[1], false)
		}
	}
	if parsed < 50 {
		t.Errorf("found only %d commands", parsed)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(p.prose(), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if !strings.Contains(file, "://") && (!paths.Exists(target) || anchor != "" && !readPage(t, target).hasAnchor(anchor)) {
				t.Errorf("%s: %s leads nowhere", p.path, match[1])
			}
		}
	}
	for _, p := range pages[1:] {
		name, _ := filepath.Rel(testenv.Root(), p.path)
		if !strings.Contains(pages[0].text, "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

var (
	// free matches the commands that need no key and no server.
	free = regexp.MustCompile(`^paircheck (--version|(demo|init|estimate|plan|check|report|show|verify|export|review|schema|completion)\b|profile demo-run|run .*--(rehearse|dry-run))`)
	// needsMore matches those among them that need the reader's own files, database or answers.
	needsMore = regexp.MustCompile(`app-study|app-run|trap.csv|methods.csv|--recheck|pilot-run|--typical|review root|--from|--pilot|--fleet|--reviewer|\$`)
)

// The commands run in the manual's order in one folder, so that each page has what the README made.
func TestDocumentedCommandsRun(t *testing.T) {
	testenv.Slow(t)
	home := t.TempDir()
	t.Cleanup(func() { _ = paths.Remove(home) })
	programs, _, _ := strings.Cut(os.Getenv("PATH"), ":")
	sh := func(line string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), "/bin/sh", "-ec", line)
		command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=" + programs + ":/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}
		var complaints strings.Builder
		command.Stderr = &complaints
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", line, err, output, &complaints)
		}
		return strings.TrimSpace(string(output))
	}
	fill, ran := strings.NewReplacer(), 0
	for i, p := range manual(t) {
		for _, line := range p.commands() {
			if !free.MatchString(line) || needsMore.MatchString(line) {
				continue
			}
			line = fill.Replace(synopsis.Replace(line))
			if strings.Contains(line, "--require") {
				line += " || [ $? = 1 ]" // a rehearsal meets no requirement
			}
			t.Log(line)
			sh(line)
			ran++
			if strings.HasPrefix(line, "paircheck init my-study") {
				// Two tasks show that the commands work. The demo has run all twelve.
				sh("cd my-study/tasks; ls | tail -n +3 | xargs rm -r")
			}
		}
		if i > 0 {
			continue
		}
		if !strings.Contains(readPage(t, filepath.Join(home, "report.html")).text, "(rehearsal)") {
			t.Error("the README does not lead to the HTML report of a rehearsal")
		}
		// The demo stands in for the reader's paid run and results.
		sh("paircheck report demo-run -o results.csv; mkdir -p .local/share/bash-completion/completions")
		recorded := filepath.Join(testenv.Root(), "internal", "interop", "testdata")
		sh(`mkdir jobs logs; echo '{"house-model": {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}}' >prices.json; r='` + recorded + `'
			cp -r "$r/harbor/full" jobs/before; cp -r "$r/harbor/brief" jobs/after; cp -r "$r/harbor/two" jobs/two-models
			cp "$r"/inspect/full/* logs/before.eval; cp "$r"/inspect/brief/* logs/after.eval`)
		fill = strings.NewReplacer(
			"my-study/.paircheck/lean-instructions", "demo-run", ".paircheck/my-study", "demo-run", "RUN", "demo-run",
			"TASK", "bug-fix", "ARM", "lean", "DIR", "packets", "text|json", "json", "| less", "",
			"HASH", sh("paircheck report demo-run | sed -n 's/^Head  *//p'"),
		)
	}
	if ran < 20 {
		t.Errorf("ran only %d commands", ran)
	}
}
