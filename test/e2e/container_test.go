package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox"
	"paircheck/internal/sandbox/container"
	"paircheck/test/testenv"
)

var library = regexp.MustCompile(`(?m)(/\S+) \(0x`)

// image NAME [PROGRAM...] imports an image made of this machine's busybox and the named programs, which go
// in /bin. It has the users root and worker. Unless the script has a [dockerd], the first use gives it a podman
// store of its own. `exec $ENGINE` reaches either.
func importImage(ts *testscript.TestScript, args []string) {
	t := ts.Value(testKey{}).(testing.TB)
	if ts.Getenv("ENGINE") == "" {
		ownEngine(ts, t)
	}
	root := t.TempDir()
	add := func(from, to string) { writeFile(ts, filepath.Join(root, to), ts.ReadFile(from), 0o755) }
	self, err := os.Executable()
	ts.Check(err)
	// With the race detector, paircheck needs libraries too.
	needy := []string{self}
	for _, name := range append(args[1:], "busybox") {
		needy = append(needy, testenv.Program(t, name))
		if !filepath.IsAbs(name) {
			add(testenv.Program(t, name), "bin/"+name)
		}
	}
	for _, program := range needy {
		listed, _ := exec.Command("ldd", program).Output() // it fails for a static program
		for _, match := range library.FindAllStringSubmatch(string(listed), -1) {
			add(match[1], match[1])
		}
	}
	applets, err := exec.Command("busybox", "--list").Output()
	ts.Check(err)
	for name := range strings.FieldsSeq(string(applets)) {
		_ = os.Symlink("busybox", filepath.Join(root, "bin", name)) // a named program comes first
	}
	ts.Check(os.Symlink(sandbox.Self, filepath.Join(root, "bin", "ask")))
	writeFile(ts, filepath.Join(root, "etc/passwd"), "root:x:0:0::/root:/bin/sh\nworker:x:1234:1234::/home/worker:/bin/sh\n", 0o644)
	writeFile(ts, filepath.Join(root, "root/.tool"), "from the image\n", 0o644)
	ts.Check(os.Chmod(root, 0o755))
	ts.Check(ts.Exec("sh", "-c", `tar -C "$0" -cf - . | "$ENGINE" import - "$1"`, root, args[0]))
}

// engineScript runs podman with a store of its own. Builds get no network, since on some machines
// only root may open /dev/net/tun, which slirp4netns needs.
const engineScript = `#!/bin/sh
test -d %[1]s || exit
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=%[1]s XDG_RUNTIME_DIR=%[1]s CONTAINERS_CONF=%[1]s/conf
if [ "$1" = build ]; then shift; set -- build --network=none "$@"; fi
exec %s --root %[1]s/root --runroot %[1]s/run --tmpdir %[1]s/tmp --storage-driver overlay "$@"
`

func ownEngine(ts *testscript.TestScript, t testing.TB) {
	podman, runc := testenv.Program(t, "podman"), testenv.Program(t, "runc")
	// Not in the script's folder, whose path is longer than podman allows.
	store, err := os.MkdirTemp("/tmp", "engine")
	ts.Check(err)
	// slirp4netns, so that root makes no bridge on the host.
	writeFile(ts, store+"/conf", fmt.Sprintf("[containers]\nnetns = 'slirp4netns'\n[engine]\nruntime = %q\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\n", runc), 0o644)
	engine := ts.MkAbs(".podman")
	writeFile(ts, engine, fmt.Sprintf(engineScript, store, podman), 0o755)
	ts.Setenv("ENGINE", engine)
	ts.Setenv(container.EngineVariable, engine)
	ts.Defer(func() {
		// The last ends the process that holds a rootless podman's namespaces.
		_ = exec.Command("sh", "-c", `"$0" rmi --all --force; "$0" system migrate`, engine).Run()
		_ = paths.Remove(store)
	})
	if err := container.Engine(engine).Probe(t.Context()); err != nil {
		testenv.Missing(t, err.Error())
	}
}

// await PATTERN PROGRAM [ARGUMENT...] runs a program again and again, until what it prints matches.
func await(ts *testscript.TestScript, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(time.Minute); ts.Exec(args[1], args[2:]...) != nil || !pattern.MatchString(ts.ReadFile("stdout")); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("%s never printed %s", args[1], args[0])
		}
	}
}

// For anyone but root, the scripts are rootless as they are.
func TestRootlessPodman(t *testing.T) {
	testenv.Slow(t)
	if os.Getuid() != 0 {
		t.Skip("only root can become another user")
	}
	t.Parallel()
	testenv.Program(t, "podman")
	runScriptAs(t, testenv.OtherUser(t), "container")
}

func runScriptAs(t *testing.T, account *syscall.Credential, script string, flags ...string) {
	// That user may not be let into the repository or the build's folder.
	folder, err := os.MkdirTemp("/tmp", "rootless")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = paths.Remove(folder) })
	self, _ := os.Executable()
	const copyTest = `mkdir "$0/testdata" && cp "$1" "$0/test" && cp "testdata/$3.txtar" "$0/testdata" && chown -R "$2" "$0"`
	if printed, err := exec.Command("sh", "-c", copyTest, folder, self, fmt.Sprint(account.Uid), script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	scripts := exec.CommandContext(t.Context(), folder+"/test", append(flags, "-test.run=TestScripts", "-test.v")...)
	scripts.Dir, scripts.Env = folder, []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "CI=true", "HOME=" + folder, "TMPDIR=" + folder}
	scripts.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	if printed, err := scripts.CombinedOutput(); err != nil || !strings.Contains(string(printed), "--- PASS: TestScripts/"+script) {
		t.Fatalf("%v: %s", err, printed)
	}
}
