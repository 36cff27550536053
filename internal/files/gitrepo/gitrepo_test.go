package gitrepo_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/test/testenv"
)

func git(t *testing.T, folder string, args ...string) string {
	t.Helper()
	command := exec.Command(testenv.Program(t, "git"), append([]string{"-c", "user.name=a", "-c", "user.email=a@b", "-c", "protocol.file.allow=always"}, args...)...)
	command.Dir, command.Env = folder, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %s", args, output)
	}
	return strings.TrimSpace(string(output))
}

var project = fstest.MapFS{
	"a b/new\nline\t": {Data: []byte("text\r\n")},
	"empty":           {},
	"run":             {Data: []byte("\x00\n"), Mode: 0o755},
	"same as run":     {Data: []byte("\x00\n")},
	"link":            {Data: []byte("a b"), Mode: fs.ModeSymlink},
}

func repository(t *testing.T, files fstest.MapFS) string {
	testenv.Program(t, "git")
	folder := t.TempDir()
	if err := errors.Join(os.CopyFS(folder, files), gitrepo.CommitAll(t.Context(), folder)); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestTheCommitDependsOnlyOnTheFiles(t *testing.T) {
	first := repository(t, project)
	home := t.TempDir()
	if err := os.CopyFS(home, fstest.MapFS{
		".gitconfig":         {Data: []byte("[core]\nautocrlf = true\n[commit]\ngpgsign = true\n")},
		".config/git/ignore": {Data: []byte("run\n")},
	}); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"HOME": home, "TZ": "Asia/Tokyo", "GIT_AUTHOR_NAME": "other", "GIT_INDEX_FILE": home + "/index"} {
		t.Setenv(name, value)
	}
	second := repository(t, project)
	if a, b := git(t, first, "rev-parse", "HEAD"), git(t, second, "rev-parse", "HEAD"); a != b {
		t.Errorf("%s, then %s", a, b)
	}
	if got := git(t, second, "log", "--format=%at %ct") + git(t, second, "status", "--porcelain"); got != "1577880000 1577880000" {
		t.Errorf("got %q", got)
	}
	if got := git(t, repository(t, fstest.MapFS{}), "rev-list", "--count", "HEAD"); got != "1" {
		t.Errorf("an empty folder has %s commits", got)
	}
}

func TestSourceReadsACommitAndChangesNothing(t *testing.T) {
	folder := repository(t, project)
	want := scan(t, folder)
	want.Put("vendor/module", tree.Entry{Kind: tree.Folder})
	git(t, folder, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",vendor/module")
	git(t, folder, "commit", "-m", "Add a submodule")
	git(t, folder, "tag", "-a", "v1", "-m", "v1")
	git(t, folder, "rm", "run")
	git(t, folder, "commit", "-m", "Remove a file")
	before := scan(t, folder+"/.git")

	t.Setenv("GIT_DIR", t.TempDir())
	var batch blob.Batch
	source, err := gitrepo.Open(t.Context(), folder, &batch)
	if err != nil {
		t.Fatal(err)
	}
	for _, commit := range []string{"missing", "", "--format=x", "HEAD:empty"} {
		if _, err := source.Subtree(t.Context(), commit, gitrepo.Everything); err == nil {
			t.Errorf("read commit %q", commit)
		}
	}
	got, err := source.Subtree(t.Context(), "v1", gitrepo.Everything)
	store, copied := blob.Store{Dir: t.TempDir()}, t.TempDir()
	err = errors.Join(err, batch.Save(store), got.Write(copied, store))
	source.Close()
	if diff := cmp.Diff(want, scan(t, copied)) + cmp.Diff(before, scan(t, folder+"/.git")); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
