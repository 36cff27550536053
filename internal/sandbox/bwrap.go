package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox/supervisor"
)

// Paths in a bubblewrap sandbox, the same for every arm.
const (
	Workspace = supervisor.Workspace
	// Inputs is the folder below which callers mount what they bring.
	Inputs = supervisor.Inputs
	// Mounts is where an arm's are.
	Mounts = Inputs + "/mounts"
	Home   = supervisor.Home

	insideTemp       = "/tmp"
	insideSupervisor = Inputs + "/supervisor"
)

// The host's /etc can hold keys and agent settings, so only what programs need to run is shown.
var etcPatterns = []string{
	"alternatives", "ca-certificates*", "crypto-policies", "fonts", "java*", "ld.so.*", "ld-musl-*", "localtime",
	"magic", "maven/m2.conf", "maven/logging", "mime.types", "nsswitch.conf", "os-release", "perl", "php*",
	"pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf", "protocols", "python3*", "resolv.conf",
	"services", "ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf", "terminfo",
}

func standIns() map[string]string {
	// Codex runs every command in the user's shell, and models write for bash.
	shell := "/bin/bash"
	if !paths.Exists(shell) {
		shell = "/bin/sh"
	}
	return map[string]string{
		"passwd": "agent:x:1000:1000::" + Home + ":" + shell + "\nnobody:x:65534:65534::/:/bin/false\n",
		"group":  "agent:x:1000:\nnogroup:x:65534:\n",
		"hosts":  "127.0.0.1 localhost sandbox\n::1 localhost\n",
	}
}

// bubblewrap is the back end that shows commands the host's system folders and toolchains.
type bubblewrap struct{ namespaces }

func (bubblewrap) probe(ctx context.Context) error {
	program, err := exec.LookPath("bwrap")
	if err != nil || runtime.GOOS != "linux" {
		return diagnose(observe("", ""))
	}
	arguments := append(isolation(false), "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":")
	var output bytes.Buffer
	probe := exec.CommandContext(ctx, program, arguments...)
	probe.Stderr = &output
	if err := probe.Run(); err != nil {
		complaint := strings.Join(strings.Fields(output.String()), " ")
		return diagnose(observe(paths.Real(program), cmp.Or(complaint, err.Error())))
	}
	return nil
}

func (bubblewrap) advice(err error) (meaning, fix string) {
	return "attempts cannot be isolated", Fix(err, "Or write `sandbox: process` in the study. Then "+risk+".")
}

func (bubblewrap) prepare(s *Sandbox, self string) error {
	for name, content := range standIns() {
		if err := os.WriteFile(filepath.Join(s.scratch, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return process{}.prepare(s, self)
}

func (bubblewrap) run(ctx context.Context, b *Box, command Command) (Exit, error) {
	return b.runChild(ctx, command)
}

// isolation makes the command the same unprivileged user whether or not root started it.
func isolation(openNetwork bool) []string {
	arguments := []string{
		"--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--uid", "1000", "--gid", "1000", "--hostname", "sandbox", "--cap-drop", "ALL",
		"--die-with-parent", "--new-session", "--as-pid-1",
	}
	if !openNetwork {
		arguments = append(arguments, "--unshare-net")
	}
	return arguments
}

func (s *Sandbox) systemArguments() []string {
	var arguments, shown []string
	for _, folder := range systemFolders {
		if target, err := os.Readlink(folder); err == nil {
			arguments = append(arguments, "--symlink", target, folder)
		} else if paths.IsFolder(folder) {
			shown = append(shown, folder)
		}
	}
	for _, pattern := range etcPatterns {
		matches, _ := filepath.Glob("/etc/" + pattern)
		shown = append(shown, matches...)
	}
	shown = append(shown, s.tools.Exposed...)

	var masks []string
	for _, path := range shown {
		arguments = append(arguments, "--ro-bind-try", path, path)
		source := paths.Real(path)
		for _, folder := range s.hidden {
			if paths.Within(folder, source) {
				masks = append(masks, path+folder[len(source):])
			}
		}
	}
	slices.Sort(masks)
	var masked []string
	for _, mask := range masks {
		if !paths.WithinAny(mask, masked) {
			masked = append(masked, mask)
			arguments = append(arguments, "--tmpfs", mask)
		}
	}
	for _, name := range []string{"passwd", "group", "hosts"} {
		arguments = append(arguments, "--ro-bind", filepath.Join(s.scratch, name), "/etc/"+name)
	}
	return append(arguments, "--ro-bind", s.supervisor(), insideSupervisor)
}

func (bubblewrap) wrapper(b *Box) []string {
	line := slices.Concat(
		[]string{"bwrap"},
		isolation(b.OpenNetwork),
		[]string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/etc", "--tmpfs", "/run", "--bind", b.temp(), insideTemp},
		writable(b.HostHome(), b.overlayWork("home"), Home, b.Layers.Home),
		b.sandbox.system(),
	)
	for _, mount := range b.mounts {
		line = append(line, "--ro-bind", mount.host, mount.inside)
	}
	line = append(line, writable(b.workspace, b.overlayWork("workspace"), Workspace, b.Layers.Workspace, b.Layers.Start)...)
	// The root stays writable, and goes with the box: tools keep state beside the workspace.
	return append(line, "--remount-ro", "/etc", "--remount-ro", "/run", insideSupervisor, supervisor.Command)
}
