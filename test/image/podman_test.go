package image

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"paircheck/internal/base/paths"
	"paircheck/test/testenv"
)

// account is a user who is not root, with a podman store and a folder of their own.
type account struct {
	*syscall.Credential
	t      *testing.T
	folder string
}

// A container has only loopback. A build asks for the host's network, to reach the package registries.
const podmanSettings = `[containers]
netns = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
`

func newAccount(t *testing.T) account {
	t.Helper()
	for _, program := range []string{"podman", "runc", "dpkg-query"} {
		testenv.Program(t, program)
	}
	user := testenv.OtherUser(t)
	// Not the test's own folder, whose path is longer than podman allows.
	folder, err := os.MkdirTemp("/tmp", "image")
	if err != nil {
		t.Fatal(err)
	}
	a := account{user, t, folder}
	t.Cleanup(func() {
		_ = a.command("podman system migrate").Run() // ends the process that holds podman's namespaces
		_ = paths.Remove(folder)
	})
	testenv.WriteFiles(t, folder, 0o755, map[string]string{
		"podman.conf": podmanSettings,
		"bin/podman": fmt.Sprintf("#!/bin/sh\nexec %s --root %[2]s/root --runroot %[2]s/run --tmpdir %[2]s/tmp --storage-driver overlay \"$@\"\n",
			testenv.Program(t, "podman"), folder),
	})
	return a
}

func (a account) command(script string) *exec.Cmd {
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = a.folder, []string{
		"PATH=" + a.folder + "/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + a.folder, "XDG_RUNTIME_DIR=" + a.folder,
		"CONTAINERS_CONF=" + a.folder + "/podman.conf", "ANTHROPIC_API_KEY=made-up-key", "CLAUDE_CODE_OAUTH_TOKEN=made-up-token",
	}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: a.Credential}
	return command
}

func (a account) sh(script string) string {
	a.t.Helper()
	return mustRun(a.t, a.command(script))
}

func mustRun(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, printed)
	}
	return string(printed)
}

// build builds the image from the files of a release archive, on a base made of this machine's packages.
func (a account) build() {
	a.t.Helper()
	const unpack = `mkdir "$0/archive" "$0/base"; cp Dockerfile .dockerignore "$0/archive"; cp test/image/testdata/base.sh "$0"
		CGO_ENABLED=0 go build -o "$0/archive/paircheck" .; chown -R "$1" "$0"`
	asRoot := exec.CommandContext(a.t.Context(), "sh", "-ec", unpack, a.folder, fmt.Sprint(a.Uid, ":", a.Gid))
	asRoot.Dir = testenv.Root()
	mustRun(a.t, asRoot)
	a.sh(`sh base.sh "$PWD/base" | podman import --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin' \
		--change 'ENV NODE_EXTRA_CA_CERTS=/etc/trusted.crt' - base`)
	arguments := find(a.t, "docs/install.md", `(?m)^    docker build (.*)`)
	a.sh("cd archive; podman build --layers=false --pull=never --network=host --build-arg BASE=localhost/base " + arguments)
}

// The task is solved only by an agent that has the toolchains, and finds neither the study, the home volume nor the key.
var study = map[string]string{
	"study.yaml": `version: 1
name: trial
repetitions: 1
canary: false
defaults: {agent: claude, model: claude-sonnet-4-6}
arms: [{name: only}]
limits: {total_usd: 5}
`,
	"tasks/look/prompt.md": "Look around.\n",
	"tasks/look/check":     "#!/bin/sh\ntest -e done\n",
	"tasks/look/solution": `#!/bin/sh
set -e
test ! -e /study
test ! -e /home/paircheck
test "$ANTHROPIC_API_KEY" != made-up-key
test -z "$CLAUDE_CODE_OAUTH_TOKEN"
git status
node --version
python3 -m venv --without-pip /tmp/venv
python3 -c 'import ensurepip, pip'
touch done
`,
}

func TestTheDocumentedCommandIsolates(t *testing.T) {
	testenv.Slow(t)
	a := newAccount(t)
	testenv.WriteFiles(t, filepath.Join(a.folder, "my study"), 0o755, study)
	a.build()
	podman := find(t, "docs/install.md", "replace `docker run` with `([^`]+)`")
	// As the manual says for a script, there is no -it.
	run := "cd 'my study'; " + strings.NewReplacer("docker run", podman, " -it ", " ").Replace(documentedRun(t))

	printed := a.sh(run + " paircheck run --rehearse --format json -o report.json")
	report := read(t, a.folder, "my study/report.json")
	if got := gjson.Get(report, "[sandbox,arms.0.solved]").Raw; got != `["bwrap",1]` || strings.Contains(printed, "no isolation") {
		t.Errorf("got %s\n%s%s", got, printed, report)
	}
	a.checkOwner("my study")

	// A new container finds the run, the key and a home, and has no privilege.
	printed = a.sh(run + ` sh -ec 'paircheck run --rehearse; touch ~/file; echo "$ANTHROPIC_API_KEY $CLAUDE_CODE_OAUTH_TOKEN"; claude --version; cat /proc/self/status'`)
	pinned := find(t, "Dockerfile", `claude-code@([\d.]+)`)
	for _, want := range []string{"already finished", "made-up-key made-up-token", pinned + " (Claude Code)", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1"} {
		if !strings.Contains(printed, want) {
			t.Errorf("no %q in:\n%s", want, printed)
		}
	}

	// Without an option that it needs, a paid run is refused with the options to use.
	for _, option := range []string{"seccomp", "systempaths"} {
		refused, err := a.command(strings.Replace(run, "--security-opt "+option+"=unconfined", "", 1) + " paircheck run").CombinedOutput()
		if err == nil || !strings.Contains(string(refused), "does not work in this container") || !strings.Contains(string(refused), option+"=unconfined") {
			t.Errorf("without %s: %v\n%s", option, err, refused)
		}
	}
}

func (a account) checkOwner(folder string) {
	a.t.Helper()
	err := filepath.Walk(filepath.Join(a.folder, folder), func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if stat, _ := info.Sys().(*syscall.Stat_t); stat.Uid != a.Uid || stat.Gid != a.Gid {
			return fmt.Errorf("%s belongs to %d:%d", path, stat.Uid, stat.Gid)
		}
		return nil
	})
	if err != nil {
		a.t.Error(err)
	}
}
