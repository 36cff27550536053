package workspace_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// files maps names to content. "->" starts a link's target, and "+x" an executable's content.
type files map[string]string

func (f files) tree(batch *blob.Batch) tree.Tree {
	built := tree.Tree{}
	for name, content := range f {
		entry := tree.Entry{Kind: tree.File}
		if rest, executable := strings.CutPrefix(content, "+x"); executable {
			entry.Kind, content = tree.Executable, rest
		}
		entry.Hash, entry.Size = batch.AddBytes([]byte(content)), int64(len(content))
		if target, link := strings.CutPrefix(content, "->"); link {
			entry = tree.Entry{Kind: tree.Link, Target: target}
		}
		built.Put(name, entry)
	}
	return built
}

// compare returns the diff from before to after, and a check that git gets there by it.
func compare(t *testing.T, before, after files) (diff []byte, applies func() error) {
	var batch blob.Batch
	start, end := before.tree(&batch), after.tree(&batch)
	root := t.TempDir()
	store, untouched, edited := blob.Store{Dir: root + "/blobs"}, root+"/a", root+"/b"
	for _, content := range []files{before, after} {
		for _, text := range content {
			if _, err := store.Put(strings.NewReader(strings.TrimPrefix(text, "+x"))); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := errors.Join(start.Write(untouched, store), end.Write(edited, store)); err != nil {
		t.Fatal(err)
	}
	diff = workspace.Diff(edited, workspace.Dir{Path: edited, Start: start}.Changes(), store)
	return diff, func() error {
		git := exec.Command(testenv.Program(t, "git"), "apply")
		git.Dir, git.Stdin, git.Env = untouched, bytes.NewReader(diff), []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + root}
		if output, err := git.CombinedOutput(); err != nil {
			return errors.New(string(output))
		}
		got, err := tree.Scan(untouched, &batch, nil)
		if names := tree.Differences(end, got); len(names) > 0 {
			return errors.New("these differ: " + strings.Join(names, ", "))
		}
		return err
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	cases := map[string][2]files{
		"same size":      {{"a": "one\n"}, {"a": "two\n"}},
		"rename":         {{"a": "one\n"}, {"d/b": "one\n"}},
		"mode":           {{"a": "one\n", "b": "+xone\n"}, {"a": "+xone\n", "b": "other\n"}},
		"binary mode":    {{"a": "\x00"}, {"a": "+x\x00"}},
		"empty":          {{"a": "", "b": "x\n", "c": ""}, {"b": "", "c": "x", "d": ""}},
		"line ends":      {{"a": "one", "b": "x\r\ny\r\n"}, {"a": "one\n", "b": "x\r\nz\r\n"}},
		"links":          {{"a": "->x", "b": "->x"}, {"a": "->y", "c": "->x"}},
		"file and link":  {{"a": "one\n", "b": "->x"}, {"a": "->x", "b": "one\n"}},
		"file or folder": {{"a": "one\n", "b/c": "one\n"}, {"a/c": "one\n", "b": "one\n"}},
	}
	names := []string{"a b", "end ", "q\"\\", "new\nline\t", "esc\x1b", "日本", "bidi\u202e"}
	if runtime.GOOS == "linux" {
		names = append(names, "\xff")
	}
	for _, name := range names {
		cases["name "+name] = [2]files{{name: "one\n"}, {name: "two\n", "empty" + name: ""}}
	}
	for name, c := range cases {
		diff, applies := compare(t, c[0], c[1])
		if err := applies(); err != nil {
			t.Errorf("%q: %v\n%s", name, err, diff)
		}
	}
}

func TestGitAppliesAnyEditOfLines(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "\n", "-- a\n", "é\r\n", "z", strings.Repeat("same\n", 7)}), 0, 30)
	before, after := files{}, files{}
	for seed := range 60 {
		name, old := strings.Repeat("f", seed+1), lines.Example(seed)
		before[name] = strings.Join(old, "")
		after[name] = strings.Join(slices.Concat(lines.Example(seed+100), old, lines.Example(seed+200)), "")
	}
	if _, applies := compare(t, before, after); applies() != nil {
		t.Error("the diff does not lead to the edited files")
	}
}

func TestDiffView(t *testing.T) {
	got, _ := compare(t,
		files{"same": "x\n", "edit": "one\ntwo\n", "gone": "x\n", "image": "\x00a", "run": "x\n"},
		files{"same": "x\n", "edit": "one\nsix\n", "added": "x", "image": "\x00b", "run": "+xx\n", "big": strings.Repeat("x", 4<<20+1)})
	const golden = "testdata/diff.golden"
	if *update {
		_ = os.WriteFile(golden, got, 0o644)
	}
	want, _ := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestArmFilesAreNoChange(t *testing.T) {
	git := testenv.Program(t, "git")
	var batch blob.Batch
	start := workspace.Start(files{"a": "task", "docs/x": "x", "docs2": "x"}.tree(&batch), files{"a": "arm", "NOTES": "x"}.tree(&batch), func(name string) bool { return name == "docs" })
	store, folder := blob.Store{Dir: t.TempDir()}, t.TempDir()
	if err := errors.Join(batch.Save(store), (workspace.Dir{Path: folder, Start: start}).Create(t.Context(), store, true)); err != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(folder + "/a"); string(content) != "arm" || !slices.Equal(start.Paths(), []string{"NOTES", "a", "docs2"}) {
		t.Errorf("a holds %q, among %q", content, start.Paths())
	}
	status := exec.Command(git, "status", "--porcelain")
	status.Dir, status.Env = folder, []string{}
	if output, err := status.CombinedOutput(); err != nil || len(output) > 0 || len((workspace.Dir{Path: folder, Start: start}).Changes()) > 0 {
		t.Errorf("status %q, %v; changes %v", output, err, (workspace.Dir{Path: folder, Start: start}).Changes())
	}
}
