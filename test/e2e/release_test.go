package e2e

import (
	"cmp"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"paircheck/test/testenv"
)

// Each folder testdata/release/v* holds what one release stored. It never changes.
const releases = "testdata/release"

var (
	recordWith = flag.String("record-with", "", "the `program` of a release, with which TestRecordRelease makes its test data")
	recordAs   = flag.String("record-as", "", "the `folder` in "+releases+" that TestRecordRelease creates, such as v2")
)

// The scripts in testdata/release run once for each release, whose folder is $RELEASE.
func TestReleasesStillOpen(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	folders, _ := filepath.Glob(filepath.Join(releases, "v*"))
	if len(folders) == 0 {
		t.Fatal("no release is stored")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { testscript.Run(t, releaseScripts(t, releases, folder, "")) })
	}
}

// The first release stored the run in testdata/upgrade, whose study would mean something else today.
func TestARunGoesOnAsItBegan(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testscript.Run(t, releaseScripts(t, "testdata/upgrade", "testdata/upgrade", ""))
}

func TestRecordRelease(t *testing.T) {
	if *recordWith == "" || *recordAs == "" {
		t.Skip("runs only with -record-with and -record-as")
	}
	folder := filepath.Join(releases, *recordAs)
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatalf("a stored release never changes: %v", err)
	}
	recordSimulatedRuns(t, filepath.Join(folder, simulatedFile))
	testscript.Run(t, releaseScripts(t, filepath.Join(releases, "record"), folder, *recordWith))
}

// A manifest pins the provider's address and the agent's interpreter, so both must be the same on every machine.
// The scripts reach their provider as a proxy for provider.test, and their agent is this wrapper.
const portableShell = "#!/bin/sh\nexec sh \"$@\"\n"

// releaseScripts runs the scripts in a folder. If program is set, it stands in for paircheck.
func releaseScripts(t *testing.T, scripts, release, program string) testscript.Params {
	release, err := filepath.Abs(release)
	if err != nil {
		t.Fatal(err)
	}
	params := scriptsIn(scripts)
	params.Setup = func(env *testscript.Env) error {
		testenv.Program(t, "tar")
		programs := filepath.Join(env.WorkDir, ".programs")
		err := errors.Join(setUp(env), os.Mkdir(programs, 0o755), os.WriteFile(filepath.Join(programs, "agent-sh"), []byte(portableShell), 0o755))
		if program != "" {
			err = errors.Join(err, os.Symlink(program, filepath.Join(programs, "paircheck")))
		}
		env.Setenv("PATH", programs+":"+env.Getenv("PATH"))
		env.Setenv("HTTP_PROXY", env.Getenv("PROVIDER"))
		env.Setenv("RELEASE", release)
		return err
	}
	return params
}

// store NAME adds two bundles, report.json and verify.json to the folder NAME, whose run is in NAME/run, and keeps it in $RELEASE.
func store(ts *testscript.TestScript, args []string) {
	name := args[0]
	for _, command := range []string{"report", "verify"} {
		ts.Check(ts.Exec("paircheck", command, name+"/run", "--format", "json"))
		writeFile(ts, ts.MkAbs(name+"/"+command+".json"), ts.ReadFile("stdout"), 0o644)
	}
	ts.Check(ts.Exec("paircheck", "export", name+"/run", "-o", name+"/plain.tar.gz"))
	ts.Check(ts.Exec("paircheck", "export", name+"/run", "-o", name+"/text.tar.gz", "--with-text"))
	ts.Check(ts.Exec("tar", "--owner=0", "--group=0", "--numeric-owner", "-czf", filepath.Join(ts.Getenv("RELEASE"), name+".tar.gz"), "-C", name, "."))
}

// stored NAME unpacks what [store] kept, and enters it. The run, its bundles and a bundle exported today must
// each verify against the published head, give the release's numbers, and open as text and as a page. It sets $METHOD to the run's.
func stored(ts *testscript.TestScript, args []string) {
	ts.Check(os.Mkdir(ts.MkAbs(args[0]), 0o755))
	ts.Check(ts.Chdir(args[0]))
	ts.Check(ts.Exec("tar", "--no-same-owner", "-xzf", filepath.Join(ts.Getenv("RELEASE"), args[0]+".tar.gz")))
	ts.Setenv("METHOD", cmp.Or(gjson.Get(ts.ReadFile("report.json"), "analysis.method").Raw, "1"))
	ts.Check(ts.Exec("paircheck", "export", "run", "-o", "today.tar.gz"))
	for _, source := range []string{"run", "plain.tar.gz", "text.tar.gz", "today.tar.gz"} {
		ts.Check(ts.Exec("paircheck", "verify", source, "--head", query(ts, "verify.json", "head").Str))
		ts.Check(ts.Exec("paircheck", "report", source, "-o", "today.json"))
		keeps(ts, []string{"report.json", "today.json"})
	}
	ts.Check(ts.Exec("paircheck", "verify", "run", "--format", "json"))
	keeps(ts, []string{"verify.json", "stdout"})
	ts.Check(ts.Exec("paircheck", "report", "run", "-o", "report.html"))
	ts.Check(ts.Exec("paircheck", "report", "run"))
}

// bundles FOLDER requires that each bundle in the folder verifies, and gives all the numbers of the report in it.
func bundles(ts *testscript.TestScript, args []string) {
	files, _ := filepath.Glob(filepath.Join(args[0], "*.tar.gz"))
	if len(files) == 0 {
		ts.Fatalf("%s has no bundles", args[0])
	}
	for _, file := range files {
		ts.Logf("%s", filepath.Base(file))
		ts.Check(ts.Exec("tar", "--no-same-owner", "-xzf", file, "report.json"))
		ts.Check(ts.Exec("paircheck", "verify", file))
		ts.Check(ts.Exec("paircheck", "report", file, "-o", "today.json"))
		keeps(ts, []string{"report.json", "today.json"})
	}
}

// keeps OLD NEW requires that the JSON in NEW has every field and value of OLD. It may have more fields.
func keeps(ts *testscript.TestScript, args []string) {
	if lost := firstLoss("", query(ts, args[0], "@this"), query(ts, args[1], "@this")); lost != "" {
		ts.Fatalf("%s: %s", args[0], lost)
	}
}

// prose names the fields that hold sentences for people. A later release may word those differently.
var prose = []string{"notes", "warnings", "sentence", "sentences", "why", "checked", "not_checked", "summary"}

// firstLoss describes the first value of old that is missing or different in now. It is empty if there is none.
func firstLoss(path string, old, now gjson.Result) (lost string) {
	isProse := slices.Contains(prose, path[strings.LastIndex(path, ".")+1:]) || strings.HasSuffix(path, ".claim.text")
	switch {
	case !now.Exists():
		return path + " is gone"
	case isProse && old.Type == now.Type:
	case old.IsObject() && now.IsObject(), old.IsArray() && now.IsArray() && len(old.Array()) == len(now.Array()):
		old.ForEach(func(key, value gjson.Result) bool {
			lost = firstLoss(path+"."+key.String(), value, now.Get(gjson.Escape(key.String())))
			return lost == ""
		})
	case old.Type == gjson.Number && now.Type == gjson.Number && strings.ContainsAny(old.Raw, ".e") &&
		math.Abs(old.Num-now.Num) <= 1e-9*max(1, math.Abs(old.Num)): // processors round differently
	case old.Type != now.Type || old.String() != now.String():
		return path + " was " + old.Raw + ", and is " + now.Raw
	}
	return lost
}

func TestFirstLoss(t *testing.T) {
	const old = `{"a":[{"n":1,"x":0.5}],"none":null,"notes":["old"]}`
	for now, want := range map[string]string{
		`{"a":[{"n":1,"x":0.5000000001,"more":1}],"none":null,"notes":[]}`: "",
		`{"a":[{"n":2,"x":0.5}],"none":null,"notes":[]}`:                   ".a.0.n was 1, and is 2",
		`{"a":[{"n":"1","x":0.5}],"none":null,"notes":[]}`:                 `.a.0.n was 1, and is "1"`,
		`{"a":[{"n":1,"x":0.50001}],"none":null,"notes":[]}`:               ".a.0.x was 0.5, and is 0.50001",
		`{"a":[],"none":null,"notes":[]}`:                                  `.a was [{"n":1,"x":0.5}], and is []`,
		`{"a":[{"n":1,"x":0.5}],"none":0,"notes":[]}`:                      ".none was null, and is 0",
		`{"a":[{"n":1,"x":0.5}],"notes":[]}`:                               ".none is gone",
		`{"a":[{"n":1,"x":0.5}],"none":null}`:                              ".notes is gone",
	} {
		if got := firstLoss("", gjson.Parse(old), gjson.Parse(now)); got != want {
			t.Errorf("%s: got %q, want %q", now, got, want)
		}
	}
}
