// Package image tests the Dockerfile, and the manual's command that runs it.
package image

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/sandbox"
	"paircheck/test/testenv"
)

// find returns what a pattern's group matches in one of the repository's files, with continued lines joined.
func find(t *testing.T, file, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(regexp.MustCompile(`\\\n *`).ReplaceAllString(read(t, testenv.Root(), file), ""))
	if match == nil {
		t.Fatalf("%s does not match %s", file, pattern)
	}
	return match[1]
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// documentedRun returns the manual's command, up to the image's name.
func documentedRun(t *testing.T) string {
	t.Helper()
	return find(t, "docs/install.md", `(?m)^    (docker run .*) paircheck run$`)
}

func TestVersionsAreTheTestedOnes(t *testing.T) {
	tested := find(t, ".ci/agents/package.json", `"@anthropic-ai/claude-code": "(.*)"`)
	if got := find(t, "Dockerfile", `claude-code@([\d.]+)`); got != tested {
		t.Errorf("the image has Claude Code %s, and the tests %s", got, tested)
	}
	if got, needed := find(t, "Dockerfile", `BASE=golang:([\d.]+)`), find(t, "go.mod", `(?m)^go (\d+\.\d+)`); got != needed {
		t.Errorf("the image has Go %s, and go.mod needs %s", got, needed)
	}
}

func TestOptionsAreTheSameEverywhere(t *testing.T) {
	var settings struct{ RunArgs []string }
	if err := json.Unmarshal([]byte(read(t, testenv.Root(), ".devcontainer/devcontainer.json")), &settings); err != nil {
		t.Fatal(err)
	}
	documented := strings.Join(regexp.MustCompile(`--(cap|security|privileged)\S* \S+`).FindAllString(documentedRun(t), -1), " ")
	if want := "--cap-drop ALL --security-opt no-new-privileges " + sandbox.ContainerOptions; documented != want {
		t.Errorf("the manual has %s, not %s", documented, want)
	}
	if got := strings.Join(settings.RunArgs, " "); got != documented {
		t.Errorf("the dev container has %s, and the manual %s", got, documented)
	}
}

// The manual has users copy the file into their own repository, which has no Dockerfile of ours.
func TestTheDevContainerServesAnotherRepository(t *testing.T) {
	line := find(t, "docs/install.md", "`build` line with\\s+`([^`]+)`")
	copied := regexp.MustCompile(`"build":.*`).ReplaceAllLiteralString(read(t, testenv.Root(), ".devcontainer/devcontainer.json"), line)
	var settings struct {
		Image     string
		RemoteEnv map[string]string
	}
	if err := json.Unmarshal([]byte(copied), &settings); err != nil {
		t.Fatal(err)
	}
	if built := find(t, "docs/install.md", `docker build -t (\S+)`); settings.Image != built || strings.Contains(copied, "Dockerfile") {
		t.Errorf("the manual builds %s, and its dev container is:\n%s", built, copied)
	}
	for _, passed := range regexp.MustCompile(`-e (\w+)`).FindAllStringSubmatch(documentedRun(t), -1) {
		if name := passed[1]; settings.RemoteEnv[name] != "${localEnv:"+name+"}" {
			t.Errorf("the dev container does not get %s", name)
		}
	}
}

func TestTheBuildGetsTheSourceAndNoStrayFile(t *testing.T) {
	rules := regexp.MustCompile(`(?m)^[^#\n].*`).FindAllString(read(t, testenv.Root(), ".dockerignore"), -1)
	if rules[0] != "*" {
		t.Errorf(".dockerignore begins with %q, so it lets in whatever it does not name", rules[0])
	}
	sources, _ := filepath.Glob(filepath.Join(testenv.Root(), "*.go"))
	for _, source := range append(sources, "go.mod", "go.sum", "internal") {
		if name := filepath.Base(source); !slices.Contains(rules, "!"+name) {
			t.Errorf(".dockerignore keeps %s from the build", name)
		}
	}
}
