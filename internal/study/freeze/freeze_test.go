package freeze

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"paircheck/internal/evidence/manifest"
	"paircheck/internal/study"
	"paircheck/test/testenv"
)

const studyText = `name: trial
repetitions: 2
defaults: {agent: builtin, model: claude-sonnet-4-6}
arms:
  - name: old
  - name: new
    files: extra
`

// writeStudy writes a study of two tasks, with some files replaced or added.
func writeStudy(t *testing.T, changed map[string]string) *study.Study {
	t.Helper()
	files := map[string]string{"study.yaml": studyText, "extra/AGENTS.md": "Be brief."}
	for _, task := range []string{"tasks/one/", "tasks/two/"} {
		files[task+"prompt.md"], files[task+"check"], files[task+"workspace/file"] = "A private prompt.", "#!/bin/sh\n", task
	}
	maps.Copy(files, changed)
	folder := t.TempDir()
	testenv.WriteFiles(t, folder, 0o755, files)
	loaded, err := study.Load(folder)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func mustFreeze(t *testing.T, changed map[string]string, earlier *manifest.Manifest) *Frozen {
	t.Helper()
	return freezeLoaded(t, writeStudy(t, changed), earlier)
}

func editStudy(old, now string) map[string]string {
	return map[string]string{"study.yaml": strings.Replace(studyText, old, now, 1)}
}

func TestAManifestDependsOnContentAlone(t *testing.T) {
	frozen := mustFreeze(t, nil, nil)
	here, _ := frozen.Manifest.Encode()
	elsewhere, _ := mustFreeze(t, map[string]string{"notes.txt": "no input", "tasks/one/check": "#!/bin/sh\r\n"}, nil).Manifest.Encode()
	if !bytes.Equal(here, elsewhere) || len(frozen.Manifest.Blocks) != 4 {
		t.Errorf("%s\nis not\n%s", elsewhere, here)
	}
	prompt, err := frozen.Inputs.Read(frozen.Manifest.Tasks[0].Specs[0].Prompt)
	if err != nil || !bytes.Contains(prompt, []byte("private")) || bytes.Contains(here, []byte("private")) {
		t.Errorf("the prompt must be in the inputs and not in the manifest: %q, %v", prompt, err)
	}
}

func TestEveryChangeIsNamed(t *testing.T) {
	earlier := mustFreeze(t, nil, nil)
	for _, c := range []struct {
		changed map[string]string
		want    []string
	}{
		{nil, nil},
		{editStudy("name: trial", "name: trial\nlimits: {total_usd: 99}"), nil},
		{editStudy("repetitions: 2", "repetitions: 3"), []string{"the study's repetitions"}},
		{editStudy("name: new", "name: lean"), []string{`arm "lean" was added`, `arm "new" was removed`}},
		{editStudy("files: extra", "files: extra\n    max_turns: 3"), []string{`arm "new": max_turns`}},
		{map[string]string{"extra/AGENTS.md": "Be long."}, []string{`arm "new": files (AGENTS.md)`}},
		{map[string]string{"tasks/two/workspace/sub/new": ""}, []string{`task "two": workspace (sub/new)`}},
		{map[string]string{"tasks/two/hidden/test": ""}, []string{`task "two": hidden (test)`}},
		{map[string]string{"tasks/two/prompt.new.md": "Other."}, []string{`arm "new": prompt, for task two`}},
	} {
		if got := mustFreeze(t, c.changed, &earlier.Manifest).Changes(earlier.Manifest, earlier.Inputs); !slices.Equal(got, c.want) {
			t.Errorf("%q gives %q", c.changed, got)
		}
	}
}

func TestResumingKeepsWhatWasChosenForTheUser(t *testing.T) {
	first := mustFreeze(t, nil, nil)
	if method := first.Manifest.Analysis.Method; method != manifest.LatestMethod {
		t.Errorf("a new run has method %d", method)
	}
	earlier := first.Manifest
	earlier.Analysis.Method, earlier.Seed, earlier.Prices.Source = manifest.FirstMethod, 7, "last year's prices"
	earlier.Blocks = manifest.DrawOrder(earlier)
	if changes := mustFreeze(t, nil, &earlier).Changes(earlier, first.Inputs); changes != nil {
		t.Errorf("changes %q", changes)
	}
}

func TestDifferencesFromTheControl(t *testing.T) {
	for _, c := range []struct {
		arm, warning string
		keys         []string
	}{
		{"files: extra", "", []string{"files"}},
		{"env: {}", "are identical", nil},
		{"model: claude-haiku-4-5", "", []string{"model"}},
		{"files: extra\n    max_turns: 3", "more than one change", []string{"files", "max_turns"}},
	} {
		frozen := mustFreeze(t, editStudy("files: extra", c.arm), nil)
		var keys []string
		for _, difference := range frozen.Manifest.Arms[1].Differences {
			keys = append(keys, difference.Key)
		}
		warnings := strings.Join(frozen.Warnings, "")
		if !slices.Equal(keys, c.keys) || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: %q, with the warnings %q", c.arm, keys, warnings)
		}
	}
}

func TestRefusals(t *testing.T) {
	for arm, want := range map[string]string{
		"model: claude-unheard-of-9":                   "has no price",
		"mounts: [tasks]":                              `expose task "one"`,
		"expect: {request_contains: [private prompt]}": "only another arm expects",
	} {
		_, err := Study(t.Context(), writeStudy(t, editStudy("files: extra", arm)), Options{RunFolder: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", arm, err)
		}
	}
}
