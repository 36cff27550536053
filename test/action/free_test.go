package action

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"paircheck/test/testenv"
)

// sentence has 40 bytes, and 41 in a request, where four make a token.
const sentence = "Run all the tests before each commit ok\n"

func TestNoInputsInstallTheAgentAndPostTheEstimate(t *testing.T) {
	t.Parallel()
	g := newGitHub(t, files{"CLAUDE.md": "# Testing\n" + sentence, ".mcp.json": `{"mcpServers": {"docs": {"command": "nonesuch"}}}`})
	// What main gained meanwhile is no part of the pull request.
	g.push(files{"CLAUDE.md": "# Testing\n" + strings.Repeat(sentence, 41), ".npmrc": "dry-run=true\n"}, files{".claude/rules/style.md": strings.Repeat(sentence, 9)})
	j := g.job(nil)
	_, j.env["PATH"], _ = strings.Cut(j.env["PATH"], ":")
	for _, folder := range filepath.SplitList(j.env["PATH"]) {
		if _, err := exec.LookPath(filepath.Join(folder, "claude")); err == nil {
			testenv.Missing(t, "needs a machine without an agent of its own in "+folder)
		}
	}
	// The pinned agents came from this cache, so nothing need be downloaded.
	j.env["npm_config_prefer_offline"], j.env["npm_config_update_notifier"] = "true", "false"
	for line := range strings.Lines(output(t, testenv.Program(t, "npm"), "config", "get", "cache", "registry", "cafile")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		j.env["npm_config_"+name] = value
	}

	j.run().want(true, "estimated", "head adds 410 tokens to every request (CLAUDE.md, Testing)", "| CLAUDE.md | changed | +1,600 |",
		`may be wrong, since in head the MCP server "docs" failed`, g.pushed, "/owner/app/actions/runs/42)")
	g.wantComment(j)
	installed := read(t, j.context["steps.tools.outputs.folder"], "agent/node_modules/@anthropic-ai/claude-code/package.json")
	pinned := gjson.Get(read(t, testenv.Root(), ".ci/agents/package.json"), "dependencies").Map()["@anthropic-ai/claude-code"].Str
	if got := gjson.Get(installed, "version").Str; got != pinned {
		t.Errorf("version %s was installed, and %s is pinned", got, pinned)
	}
	if j.uploaded != "" || git(t, j.workspace, "status", "--porcelain") != "" {
		t.Errorf("it uploaded %q, or changed the workspace", j.uploaded)
	}
}

func TestLaterPushesUpdateOneComment(t *testing.T) {
	t.Parallel()
	builtin := map[string]string{"agent": "builtin"}
	g := newGitHub(t, nil)
	g.push(files{"main.go": "package main\n"})
	unchanged := g.job(builtin).run().want(true, "unchanged", "did not change")
	if len(g.comments) > 0 || slices.Contains(unchanged.ran, "Install bubblewrap") {
		t.Errorf("an unrelated change got %v, and ran %q", g.comments, unchanged.ran)
	}

	g.push(files{"AGENTS.md": sentence})
	added := g.job(builtin).run().want(true, "estimated", "head adds", "| AGENTS.md | added | +40 |")
	g.wantComment(added)

	// A page of others' comments goes first, and each has copied the marker.
	own := g.comments[0]
	g.comments = nil
	for id := 1; id <= 100; id++ {
		g.comments = append(g.comments, comment{id, own.Body, user{"stranger"}})
	}
	g.comments = append(g.comments, comment{101, own.Body, own.User})
	g.push(files{"AGENTS.md": sentence + sentence})
	overtaken := g.job(builtin)
	g.push(files{"main.go": "package main\n"})
	latest := g.job(builtin).run().want(true, "unchanged")
	overtaken.run().want(true, "estimated")
	g.wantComment(latest)
}

func TestAForkGetsTheSummary(t *testing.T) {
	t.Parallel()
	g := newGitHub(t, files{"AGENTS.md": sentence})
	g.push(files{"AGENTS.md": deleted})
	g.readOnly = true
	j := g.job(map[string]string{"agent": "builtin"})
	git(t, j.workspace, "config", "--remove-section", "includeIf.gitdir:"+j.workspace+"/.git") // as with persist-credentials: false
	j.run().want(true, "estimated", "head removes", "| AGENTS.md | deleted | -40 |")
	if !slices.Equal(j.commands, []string{"warning"}) || !strings.Contains(j.log, "pull-requests: write") {
		t.Errorf("nothing says why there is no comment:\n%s", j.log)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	const awkward = "$(touch pwned) `touch pwned` \"'; ##[add-mask]x <img src=x> @octocat [a](b) | ${{ github.token }}"
	folder := "a\n::add-mask::b\r\ndecision=adopt\n##[add-mask]: {x}"
	g := newGitHub(t, files{"CLAUDE.md": sentence})
	g.push(files{"CLAUDE.md": sentence + "# " + awkward + "\n" + strings.Repeat(sentence, 5), folder + "/CLAUDE.md": sentence, "##[add-mask]/AGENTS.md": ""})
	jobs := []*job{g.job(map[string]string{"agent": "builtin", "paths": "**/CLAUDE.md\r\n\r\n **/AGENTS.md\n--budget=1\n" + strings.ReplaceAll(awkward, "{", "")[:60]})}
	jobs[0].run().want(true, "estimated", "&lt;img src=x&gt;", `a\\n::add-mask::b\\r\\ndecision=adopt`, "Neither commit has --budget=1")
	g.wantComment(jobs[0])
	for _, input := range []string{"agent", "budget", "require", "tasks", "study", "base-url", "comment"} {
		inputs := map[string]string{"api-key": key, "budget": "20"}
		inputs[input] = awkward + "\n::add-mask::y"
		jobs = append(jobs, g.job(inputs).run().want(false, "none", "paircheck failed"))
	}
	for _, j := range jobs {
		for _, markup := range []string{"<img", "@octocat", "[a](b)", " `touch"} {
			if strings.Contains(j.summary, markup) {
				t.Errorf("the summary has %s:\n%s", markup, j.summary)
			}
		}
		if _, err := os.Stat(filepath.Join(j.workspace, "pwned")); err == nil {
			t.Error("a shell ran the text")
		}
	}
}

// The machine's programs are stand-ins here, since the real ones would change it.
func TestBubblewrapIsInstalledAndUnblockedOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	const install, unblock = "apt-get update\napt-get install\n", "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n"
	steps := readAction(t).Runs.Steps
	s := steps[slices.IndexFunc(steps, func(s step) bool { return s.Name == "Install bubblewrap" })]
	testenv.Program(t, "bash")
	for _, c := range []struct{ runner, bwrap, blocked, want string }{
		{"github-hosted", "", "1", install + unblock},
		{"github-hosted", "exit 1", "1", unblock},
		{"github-hosted", "exit 0", "1", ""},
		{"github-hosted", "exit 1", "0", ""},
		{"self-hosted", "exit 1", "1", ""},
	} {
		folder := t.TempDir()
		programs := files{
			"calls": "", "id": "#!/bin/sh\necho 1001", "sudo": "#!/bin/sh\nshift; ROOT=yes exec \"$@\"",
			"apt-get": "#!/bin/sh\n[ \"$ROOT\" ] && echo apt-get $1 >>calls",
			"sysctl":  "#!/bin/sh\nif [ \"$ROOT\" ]; then echo sysctl $* >>calls; else echo " + c.blocked + "; fi",
		}
		if c.bwrap != "" {
			programs["bwrap"] = "#!/bin/sh\n" + c.bwrap
		}
		// A shell writes them, since a file that this process has open for writing can be busy when another test forks.
		for name, text := range programs {
			output(t, "sh", "-c", `printf %s "$2" >"$1" && chmod +x "$1"`, "sh", filepath.Join(folder, name), text)
		}
		j := &job{t: t, workspace: folder, env: map[string]string{"PATH": folder, "RUNNER_ENVIRONMENT": c.runner}}
		if !j.script(s) || read(t, folder, "calls") != c.want {
			t.Errorf("%+v: got %q\n%s", c, read(t, folder, "calls"), j.log)
		}
	}
}
