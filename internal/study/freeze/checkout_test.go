package freeze

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/tree"
	"paircheck/test/testenv"
)

func TestARunThatFrozeStoredFilesResumes(t *testing.T) {
	testenv.Program(t, "git")
	repo := t.TempDir()
	stored := map[string]string{".gitattributes": "*.md eol=crlf\n", "AGENTS.md": "Be brief.\n"}
	testenv.WriteFiles(t, repo, 0o644, stored)
	commit := exec.Command("sh", "-ec", "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm Start")
	commit.Dir, commit.Env = repo, append(commit.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	if said, err := commit.CombinedOutput(); err != nil {
		t.Fatalf("%s", said)
	}
	files := editStudy("files: extra", "files: {git: HEAD, repo: "+repo+", paths: [AGENTS.md]}")
	files["tasks/git/prompt.md"], files["tasks/git/check"], files["tasks/git/task.yaml"] = "A prompt.", "#!/bin/sh\n", "repo: "+repo+"\ncommit: HEAD\n"
	first := mustFreeze(t, files, nil)
	m := first.Manifest
	if again := mustFreeze(t, files, &m); len(again.Changes(m, first.Inputs)) > 0 || len(again.Warnings) > len(first.Warnings) {
		t.Errorf("a new run does not resume as it is: %q", again.Warnings)
	}
	for _, hash := range []*digest.Hash{&m.Tasks[0].Workspace, &m.Arms[1].Files} {
		frozen, err := tree.Load(first.Inputs, *hash)
		if err != nil || frozen["AGENTS.md"].Hash != digest.OfText("Be brief.\r\n") {
			t.Fatalf("a new run does not convert: %v, %v", frozen, err)
		}
		frozen["AGENTS.md"] = tree.Entry{Kind: tree.File, Hash: digest.OfText(stored["AGENTS.md"]), Size: int64(len(stored["AGENTS.md"]))}
		*hash = first.Inputs.AddBytes(frozen.Encode())
	}
	resumed := mustFreeze(t, files, &m)
	if resumed.Manifest.Tasks[0].Workspace != m.Tasks[0].Workspace || resumed.Manifest.Arms[1].Files != m.Arms[1].Files {
		t.Errorf("changes: %v", resumed.Changes(m, first.Inputs))
	}
	if !slices.ContainsFunc(resumed.Warnings, func(warning string) bool { return strings.Contains(warning, "as git stores them") }) {
		t.Errorf("warnings %q", resumed.Warnings)
	}
}
