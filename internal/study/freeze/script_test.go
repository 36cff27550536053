package freeze

import (
	"slices"
	"strings"
	"testing"

	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/study"
	"paircheck/test/testenv"
)

func TestOnlyTheCheckersScriptsLoseTheirCarriageReturns(t *testing.T) {
	const marked, plain = "#!/bin/sh\r\ntrue\r\n", "a=1\r\n"
	cases := []struct {
		name, text string
		repaired   bool
	}{
		{"lib.sh", "\ufeff" + plain, true},
		{"deep/down/tool", marked, true},
		{"count.awk", plain, true},
		{"common", "if true; then source 'limits.env'; fi\r\n", true},
		{"limits.env", plain, true},
		{"expected.vars", plain, true},
		{"hidden/tests/run.sh", marked, true},
		{"notes.txt", plain, false},
		{"expected.txt", "\ufeff" + plain, false},
		{"expected/install.sh", marked, false},
		{"later.sh", "cat <<E\na\r\nE\n", false},
		{"hidden/testdata/dos.sh", marked, false},
		{"hidden/table.csv", plain, false},
		{"workspace/build.sh", marked, false},
	}
	loaded := writeStudy(t, map[string]string{"tasks/one/check": `#!/bin/sh
. "$(dirname "$0")/common" # not ./notes.txt
cd x && . ./expected.vars
diff -r . ./expected.txt
`})
	for _, c := range cases {
		testenv.WriteFiles(t, loaded.Tasks[0].Dir, 0o644, map[string]string{c.name: c.text})
	}
	frozen := freezeLoaded(t, loaded, nil)
	task, all := frozen.Manifest.Tasks[0], tree.Tree{}
	checker, _ := tree.Load(frozen.Inputs, task.Checker)
	hidden, _ := tree.Load(frozen.Inputs, task.Hidden)
	workspace, _ := tree.Load(frozen.Inputs, task.Workspace)
	all.Graft("hidden", hidden)
	all.Graft("workspace", workspace)
	for _, c := range cases {
		want := c.text
		if c.repaired {
			want = strings.NewReplacer("\r", "", "\ufeff", "").Replace(want)
		}
		if got, err := frozen.Inputs.Read(all.Overlay(checker)[c.name].Hash); err != nil || string(got) != want {
			t.Errorf("%s is frozen as %q, %v; want %q", c.name, got, err, want)
		}
	}
	if changes := freezeLoaded(t, loaded, &frozen.Manifest).Changes(frozen.Manifest, frozen.Inputs); changes != nil {
		t.Errorf("a resume finds changes: %q", changes)
	}
}

func freezeLoaded(t *testing.T, loaded *study.Study, earlier *manifest.Manifest) *Frozen {
	t.Helper()
	frozen, err := Study(t.Context(), loaded, Options{RunFolder: t.TempDir(), Earlier: earlier})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(frozen.Close)
	return frozen
}

func TestAnArmsWindowsScriptIsNamed(t *testing.T) {
	warnings := mustFreeze(t, map[string]string{"extra/hook": "#!/bin/sh\r\n", "extra/AGENTS.md": "Be brief.\r\n"}, nil).Warnings
	if !slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, "may not run: hook.") }) {
		t.Errorf("warnings %q", warnings)
	}
}

func TestARunThatFrozeTheTasksFolderAsItWasResumes(t *testing.T) {
	files := map[string]string{"task.yml": "check_timeout: 5s\nmax_turns: 2\n", "lib.sh": "a=1\r\n", "check": "#!/bin/sh\n"}
	earlier, folder := mustFreeze(t, nil, nil), t.TempDir()
	testenv.WriteFiles(t, folder, 0o755, files)
	checker, err := tree.Scan(folder, earlier.Inputs, nil)
	if err != nil {
		t.Fatal(err)
	}
	m := earlier.Manifest
	m.Tasks[0].Checker = earlier.Inputs.AddBytes(checker.Encode())
	m.Blocks = manifest.DrawOrder(m)

	resumed := mustFreeze(t, map[string]string{"tasks/one/task.yml": files["task.yml"], "tasks/one/lib.sh": files["lib.sh"]}, &m)
	if changes := resumed.Changes(m, earlier.Inputs); changes != nil || !strings.Contains(strings.Join(resumed.Warnings, "\n"), "without those settings: one") {
		t.Errorf("changes %q, warnings %q", changes, resumed.Warnings)
	}
}
