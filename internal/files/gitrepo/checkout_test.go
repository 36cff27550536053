package gitrepo_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/files/tree"
	"paircheck/test/testenv"
)

type texts = map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// developer makes a repository as a person would, with one commit.
func developer(t *testing.T, files texts, options ...string) string {
	t.Helper()
	folder := paths.Real(t.TempDir())
	git(t, folder, append([]string{"init", "-q"}, options...)...)
	commit(t, folder, files)
	return folder
}

func commit(t *testing.T, folder string, files texts) string {
	t.Helper()
	testenv.WriteFiles(t, folder, 0o644, files)
	git(t, folder, "add", "--all")
	git(t, folder, "commit", "-q", "--allow-empty", "-m", "Change")
	return git(t, folder, "rev-parse", "HEAD")
}

func addSubmodule(t *testing.T, folder, from, name string) string {
	t.Helper()
	git(t, folder, "submodule", "add", "-q", from, name)
	git(t, folder, "submodule", "update", "-q", "--init", "--recursive")
	return commit(t, folder, nil)
}

func scan(t *testing.T, folder string) tree.Tree {
	t.Helper()
	files, err := tree.Scan(folder, &blob.Batch{}, nil)
	must(t, err)
	return files
}

// clone returns the files of a real checkout.
func clone(t *testing.T, folder, commit string) tree.Tree {
	t.Helper()
	cloned := t.TempDir()
	git(t, cloned, "clone", "-q", "--no-checkout", folder, ".")
	git(t, cloned, "checkout", "-q", commit)
	git(t, cloned, "submodule", "update", "-q", "--init", "--recursive")
	return scan(t, cloned)
}

func open(t *testing.T, folder string) (*gitrepo.Source, *blob.Batch) {
	t.Helper()
	batch := &blob.Batch{}
	source, err := gitrepo.Open(t.Context(), folder, batch)
	must(t, err)
	t.Cleanup(source.Close)
	return source, batch
}

func wantTree(t *testing.T, source *gitrepo.Source, commit string, want tree.Tree, gaps ...string) {
	t.Helper()
	lacking := gitrepo.Gaps{}
	got, err := source.Checkout(t.Context(), commit, gitrepo.Everything, lacking)
	must(t, err)
	said := lacking.Sentences()
	if diff := cmp.Diff(want, got); diff != "" || !slices.EqualFunc(said, gaps, strings.HasPrefix) {
		t.Errorf("gaps %q, want %q\n%s", said, gaps, diff)
	}
}

// workspace writes a commit as an attempt does.
func workspace(t *testing.T, source *gitrepo.Source, batch *blob.Batch, commit string) string {
	t.Helper()
	files, err := source.Subtree(t.Context(), commit, gitrepo.Everything)
	store, folder := blob.Store{Dir: t.TempDir()}, t.TempDir()
	must(t, errors.Join(err, batch.Save(store), files.Write(folder, store), gitrepo.CommitAll(t.Context(), folder)))
	return folder
}

func utf16(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

// inLFS puts content in a store of objects, and returns its pointer.
func inLFS(t *testing.T, storage, content string) string {
	t.Helper()
	hash := string(digest.OfText(content))
	testenv.WriteFiles(t, storage, 0o644, texts{filepath.Join("objects", hash[:2], hash[2:4], hash): content})
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", hash, len(content))
}

func file(content string) tree.Entry {
	return tree.Entry{Kind: tree.File, Hash: digest.OfText(content), Size: int64(len(content))}
}

var converted = texts{
	".gitattributes": "[attr]dos text eol=crlf\n* text=auto\n*.bat dos\n*.c ident\n*.u16 text working-tree-encoding=UTF-16LE-BOM eol=crlf\n" +
		"secret export-ignore\nstamp export-subst\n*.auto eol=crlf\n",
	"run.bat": "a\r\nb\r\n", "odd [\"name\n.bat": "a\r\n", "plain": "a\nb\n", "main.c": "$Id$\nint a;\n", "text.u16": utf16("a\r\nb\r\n"),
	"unix/.gitattributes": "*.bat eol=lf\n", "unix/run.bat": "a\nb\n", "secret": "s\n", "stamp": "$Format:%H$\n", "binary.auto": "\x00\n",
}

func TestACheckoutFollowsTheAttributesOfItsCommit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		folder := developer(t, converted, "--object-format="+format)
		first := git(t, folder, "rev-parse", "HEAD")
		second := commit(t, folder, texts{"unix/.gitattributes": "", "new.bat": "c\r\n"})
		wanted := map[string]tree.Tree{first: clone(t, folder, first), second: clone(t, folder, second)}
		if wanted[first]["unix/run.bat"] != file("a\nb\n") || wanted[second]["unix/run.bat"] != file("a\r\nb\r\n") {
			t.Fatal("git converted nothing")
		}

		home, temporary := t.TempDir(), t.TempDir()
		testenv.WriteFiles(t, home, 0o644, texts{".gitconfig": "[core]\nautocrlf = true\n", ".config/git/attributes": "* eol=crlf\n"})
		testenv.WriteFiles(t, folder, 0o644, texts{".gitattributes": "* eol=crlf\n", ".git/info/attributes": "* eol=crlf\n"})
		git(t, folder, "config", "core.eol", "crlf")
		t.Setenv("HOME", home)
		t.Setenv("TMPDIR", temporary)
		before := scan(t, folder+"/.git")
		source, _ := open(t, folder)
		for commit, want := range wanted {
			wantTree(t, source, commit, want)
		}
		if diff := cmp.Diff(before, scan(t, folder+"/.git")) + cmp.Diff(tree.Tree{}, scan(t, temporary)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSubmodulesAreAtTheRecordedCommit(t *testing.T) {
	inner := developer(t, converted)
	middle := developer(t, texts{"lib.bat": "no rule of the outer one applies\n"})
	addSubmodule(t, middle, inner, "deep/inner")
	folder := developer(t, texts{".gitattributes": "*.bat eol=crlf\n"})
	first := addSubmodule(t, folder, middle, "third/party")
	want := clone(t, folder, first)
	if want["third/party/deep/inner/run.bat"] != file("a\r\nb\r\n") {
		t.Fatal("git checked out no submodule")
	}
	check := func(folder string) {
		t.Helper()
		before := scan(t, paths.Real(folder))
		source, _ := open(t, folder)
		wantTree(t, source, first, want)
		part, err := source.Subtree(t.Context(), first, func(name string) bool { return name == "third/party/lib.bat" })
		if diff := cmp.Diff(before, scan(t, paths.Real(folder))); err != nil || diff != "" || len(part) != 3 {
			t.Error(err, diff, part)
		}
	}
	commit(t, folder+"/third/party", texts{"later": "not recorded"})
	check(folder)

	linked := filepath.Join(t.TempDir(), "linked")
	git(t, folder, "worktree", "add", "-q", linked)
	check(linked)

	git(t, folder, "mv", "third/party", "moved")
	check(folder)
	git(t, folder, "rm", "-qf", "moved")
	commit(t, folder, nil)
	check(folder)

	// Only the linked worktree has them now.
	git(t, linked, "submodule", "update", "-q", "--init", "--recursive")
	must(t, os.RemoveAll(folder+"/.git/modules"))
	check(folder)

	inPlace := t.TempDir()
	git(t, inPlace, "clone", "-q", folder, ".")
	source, _ := open(t, inPlace)
	empty := want.Without(func(name string) bool { return strings.HasPrefix(name, "third/party/") })
	wantTree(t, source, first, empty, "the submodule third/party is not checked out")
	git(t, inPlace, "clone", "-q", "--recurse-submodules", middle, "third/party")
	check(inPlace)
}

func TestSubmodulesHaveADepthLimit(t *testing.T) {
	folder := developer(t, texts{"file": "text"})
	for range 9 {
		git(t, folder, "update-index", "--add", "--cacheinfo", "160000,"+git(t, folder, "rev-parse", "HEAD")+",s")
		git(t, folder, "commit", "-qm", "Nest")
	}
	git(t, folder, "clone", "-q", "--bare", ".", ".git/modules/s")
	want := tree.Tree{}
	for depth := range 9 {
		want.Put(strings.Repeat("s/", depth)+"file", file("text"))
		want.Put(strings.Repeat("s/", depth)+"s", tree.Entry{Kind: tree.Folder})
	}
	source, _ := open(t, folder)
	wantTree(t, source, "HEAD", want, "the submodule s/s/s/s/s/s/s/s/s is nested too deep")
}

func TestCheckoutsHoldAllThatSharesHistory(t *testing.T) {
	folder, outside := developer(t, nil), paths.Real(t.TempDir())
	addSubmodule(t, folder, developer(t, nil), "third")
	git(t, folder+"/third", "worktree", "add", "-q", outside+"/of-third")
	git(t, folder, "worktree", "add", "-q", outside+"/linked")
	git(t, folder, "config", "lfs.storage", outside+"/large")
	inLFS(t, outside+"/large", "content")
	want := []string{folder, outside + "/large/objects", outside + "/linked", outside + "/of-third"}
	if diff := cmp.Diff(want, gitrepo.Checkouts(t.Context(), folder)); diff != "" {
		t.Error(diff)
	}
}

func TestLFSFilesComeFromTheStore(t *testing.T) {
	folder := developer(t, texts{".gitattributes": "*.bin filter=lfs -text\n*.key filter=crypt\n"})
	git(t, folder, "config", "lfs.storage", "large")
	storage := folder + "/.git/large"
	files := texts{
		"whole.bin": inLFS(t, storage, "real\x00"), "missing.bin": inLFS(t, t.TempDir(), "absent"), "damaged.bin": inLFS(t, storage, "right"),
		"size.bin": strings.Replace(inLFS(t, storage, "four"), "size 4", "size 5", 1), "plain.bin": "no pointer", "a.key": "sealed",
		"pointer.txt": inLFS(t, storage, "not asked for"),
	}
	commit(t, folder, files)
	damaged := string(digest.OfText("right"))
	testenv.WriteFiles(t, storage, 0o644, texts{filepath.Join("objects", damaged[:2], damaged[2:4], damaged): "wrong"})
	git(t, folder, "config", "filter.crypt.smudge", "echo a filter ran")
	want := scan(t, folder)
	want["whole.bin"] = file("real\x00")
	source, _ := open(t, folder)
	wantTree(t, source, "HEAD", want, "damaged.bin, missing.bin", "a.key has a filter")
}

func TestAWorkspaceGivesItsBytesBack(t *testing.T) {
	files := texts{
		"lf [1]*\n.bat": "a\n", "mixed.bat": "a\r\nb\n", "crlf": "a\r\n", "bad.u16": "odd", "worse.u16": "utf-8\n",
		"foreign.c": "$Id: 1234 $\n", "large.bin": "real\r\n", "forced": "\x00\r\n",
	}
	maps.Copy(files, converted)
	files[".gitattributes"] += "*.bin filter=lfs\nforced text\n"
	testenv.Program(t, "git")
	folder := t.TempDir()
	testenv.WriteFiles(t, folder, 0o644, files)
	want := scan(t, folder)
	must(t, gitrepo.CommitAll(t.Context(), folder))
	git(t, folder, "config", "filter.lfs.clean", "false")
	git(t, folder, "config", "filter.lfs.required", "true")
	for _, undo := range [][]string{{"checkout", "-q", "--", "."}, {"stash", "-q"}} {
		for name := range files {
			if filepath.Base(name) != ".gitattributes" {
				must(t, os.Remove(filepath.Join(folder, name)))
			}
		}
		said := git(t, folder, undo...) + git(t, folder, "add", "--renormalize", ".") + git(t, folder, "status", "--porcelain")
		if diff := cmp.Diff(want, scan(t, folder)); said != "" || diff != "" {
			t.Error(undo, said, diff)
		}
	}
	// The rules still hold for the files that follow them, so a patch from the real repository applies.
	if got := git(t, folder, "cat-file", "blob", "HEAD:text.u16"); got != "a\nb" {
		t.Errorf("git stores %q", got)
	}
}

func TestAPatchTakesOneCheckoutToAnother(t *testing.T) {
	folder := developer(t, converted)
	storage, library := folder+"/.git/lfs", developer(t, converted)
	commit(t, library, texts{".gitattributes": "*.c ident\n*.u16 working-tree-encoding=UTF-16LE-BOM\n", "dos": "kept\r\n"})
	git(t, library, "rm", "-q", "unix/run.bat")
	commit(t, library, texts{"run.bat": "a\r\n", "odd [\"name\n.bat": "b\r\n"})
	commits := []string{
		commit(t, folder, texts{"data/.gitattributes": "* filter=lfs -text\n.gitattributes !filter\n", "data/a": inLFS(t, storage, "one\x00")}),
		commit(t, folder, texts{
			"run.bat": "a\r\nc\r\n", "new.bat": "n\r\n", "main.c": "$Id$\nint b;\n", "text.u16": utf16("a\r\nc\r\n"), "data/a": inLFS(t, storage, "two\x00"),
		}),
		commit(t, folder, texts{"new/.gitattributes": "*.x ident eol=crlf\n", "new/a.x": "$Id$\r\n"}),
		commit(t, folder, texts{"new/.gitattributes": "*.x ident eol=crlf\n*.y -text\n", "new/a.x": "$Id$\r\nmore\r\n"}),
		addSubmodule(t, folder, library, "third"),
	}
	commit(t, folder+"/third", texts{"dos": "changed\r\n", "main.c": "$Id$\nint c;\n", "added": "new\n"})
	commits = append(commits, commit(t, folder, nil))
	git(t, folder, "mv", "third", "moved")
	commits = append(commits, commit(t, folder, nil))
	git(t, folder, "rm", "-qf", "moved", "plain")
	commits = append(commits, commit(t, folder, texts{"plain/now a folder": "text\n"}))

	source, batch := open(t, folder)
	var submodules []string
	for i, to := range commits[1:] {
		changes, err := gitrepo.Repository{Folder: folder}.Changes(t.Context(), commits[i], to)
		must(t, err)
		var names []string
		for _, change := range changes {
			names = append(names, change.Path)
			if change.Submodule {
				submodules = append(submodules, change.Path)
			}
		}
		patch, patchErr := source.Patch(t.Context(), commits[i], to, names)
		patchFile, work := filepath.Join(t.TempDir(), "patch"), workspace(t, source, batch, commits[i])
		must(t, errors.Join(patchErr, os.WriteFile(patchFile, patch, 0o644)))
		git(t, work, "apply", "--whitespace=nowarn", patchFile)
		wantTree(t, source, to, scan(t, work))
	}
	if diff := cmp.Diff([]string{"third", "third", "moved", "third", "moved"}, submodules); diff != "" {
		t.Error(diff)
	}
	patch, err := source.Patch(t.Context(), commits[0], commits[1], []string{"run.bat"})
	if err != nil || strings.Count(string(patch), "diff --git") != 1 || !strings.HasSuffix(string(patch), " a\n-b\n+c\n") {
		t.Errorf("%v\n%s", err, patch)
	}
}
