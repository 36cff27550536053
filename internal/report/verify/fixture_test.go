package verify

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"paircheck/internal/evidence/ledger"
	"paircheck/internal/provider/rehearsal"
	"paircheck/test/testenv"
)

// Each folder in testdata is a run and its bundles as some release wrote them, and every later one must verify them.
// `go test ./internal/report/verify -run TestFrozen -update` rewrites the current one. Once that is released,
// name a new one here instead: a released fixture never changes.
const current = "testdata/v1"

var update = flag.Bool("update", false, "rewrite the current fixture")

func must(t interface {
	Helper()
	Fatal(...any)
}, errs ...error,
) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestFrozenRunsAndBundlesVerify(t *testing.T) {
	if *update {
		freeze(t)
	}
	releases, err := filepath.Glob("testdata/v*")
	if err != nil || len(releases) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, release := range releases {
		head, err := os.ReadFile(filepath.Join(release, "head"))
		must(t, err)
		for _, name := range []string{"run", "plain.tar.gz", "text.tar.gz"} {
			if result, err := Source(filepath.Join(release, name), new(string(head))); err != nil || !result.Complete {
				t.Errorf("%s of %s: got %+v, %v", name, release, result, err)
			}
		}
	}
}

// freeze runs a study with canaries, solved cells, and cells that fail twice. A script stands in for the paid provider.
func freeze(t *testing.T) {
	study, provider := t.TempDir(), rehearsal.New()
	baseURL, stop, err := rehearsal.Listen(provider)
	must(t, err)
	defer stop()
	baseURL += provider.Add("fixture", rehearsal.Script{})
	files := map[string]string{
		"agent": `#!/bin/sh
curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' "$ANTHROPIC_BASE_URL/v1/messages" \
  -d '{"model":"claude-sonnet-4-6","max_tokens":99,"messages":[{"role":"user","content":"'"$(tr -cd 'A-Za-z ')"'"}]}'
echo done >result
`,
		"study.yaml": "version: 1\nname: fixture\nrepetitions: 1\nretries: 1\nseed: 1\nsandbox: bwrap\n" +
			"defaults: {agent: command, command: [./agent], model: claude-sonnet-4-6, provider: {api: anthropic, base_url: '" + baseURL + "'}}\n" +
			"limits: {total_usd: 100}\narms: [{name: baseline, prompt_prefix: 'Explain each step at length.'}, {name: lean}]\n",
	}
	for name, word := range map[string]string{"easy": "done", "hard": "finished"} {
		files["tasks/"+name+"/prompt.md"] = "Write " + word + " to result.\n"
		files["tasks/"+name+"/workspace/result"] = "not yet\n"
		files["tasks/"+name+"/check"] = "#!/bin/sh\ngrep " + word + " result\n"
	}
	for name, text := range files {
		path := filepath.Join(study, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755))
	}
	run := filepath.Join(current, "run")
	must(t, os.RemoveAll(current))
	if output, err := exec.Command("go", "run", testenv.Root(), "run", study, "-j", "1", "--out", run).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	_, err = Export(ledger.Folder(run), filepath.Join(current, "plain.tar.gz"), false)
	result, textErr := Export(ledger.Folder(run), filepath.Join(current, "text.tar.gz"), true)
	must(t, err, textErr)
	must(t, os.Remove(filepath.Join(run, ".gitignore")), os.WriteFile(filepath.Join(current, "head"), []byte(result.Head), 0o644))
}
