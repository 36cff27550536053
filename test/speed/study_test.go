package speed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paircheck/internal/evidence/ledger"
	"paircheck/internal/sandbox"
	"paircheck/test/testenv"
)

// study is one task and two arms. Its agent is bash, so the prompt is a script.
type study struct {
	level           sandbox.Level
	attempts, files int
	script          string
	// gitless hides git, so that workspaces get no repository.
	gitless bool

	folder string
}

const (
	imageVariable = "SPEED_IMAGE"

	taskName = "timed-task"
	instant  = ": >done"
	// ask makes the one request without which an attempt is not valid, and starts no program for it.
	ask = `body='{"model":"claude-sonnet-4-6","max_tokens":9,"messages":[{"role":"user","content":"hello"}]}'
exec 3<>"/dev/tcp/127.0.0.1/${PAIRCHECK_METER_URL##*:}"
printf 'POST /v1/messages HTTP/1.0\r\nx-api-key: %s\r\nContent-Length: %d\r\n\r\n%s' "$PAIRCHECK_METER_TOKEN" ${#body} "$body" >&3
read -r -N 100000 <&3
`
	check = "#!/bin/sh\ntest -e done\n"
)

func (s study) write(b *testing.B) study {
	if s.level == sandbox.Bwrap {
		if err := sandbox.Bwrap.Probe(b.Context()); err != nil {
			testenv.Missing(b, err.Error())
		}
	}
	s.folder = b.TempDir()
	must(b, os.MkdirAll(s.task("workspace"), 0o755),
		os.WriteFile(s.task("prompt.md"), []byte(ask+s.script+"\n"), 0o644),
		os.WriteFile(s.task("check"), []byte(check), 0o755),
		os.WriteFile(s.task("solution"), []byte("#!/bin/sh\n"+instant+"\n"), 0o755),
		os.WriteFile(filepath.Join(s.folder, "study.yaml"), fmt.Appendf(nil, `version: 1
name: speed
repetitions: %d
seed: 1
canary: false
sandbox: %s
defaults: {agent: command, command: [/bin/bash], model: claude-sonnet-4-6}
arms: [{name: baseline}, {name: other, env: {ARM: other}}]
limits: {total_usd: 100000}
`, s.attempts/2, s.level), 0o644))
	if s.level == sandbox.Container {
		if os.Getenv(imageVariable) == "" {
			b.Skip("set " + imageVariable + " to an image that has bash")
		}
		must(b, os.WriteFile(s.task("task.yaml"), fmt.Appendf(nil, "image: %q\n", os.Getenv(imageVariable)), 0o644))
	}
	for i := range s.files {
		file := s.task(fmt.Sprintf("workspace/package%d/file%d.txt", i/50, i))
		must(b, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(strings.Repeat(fmt.Sprintf("line of file %6d\n", i), 100)), 0o644))
	}
	return s
}

func (s study) task(name string) string { return filepath.Join(s.folder, "tasks", taskName, name) }

func (s study) out() string { return filepath.Join(s.folder, "run") }

// run tells ended, which may be nil, how many attempts have ended. If that returns true, the run is interrupted.
func (s study) run(b *testing.B, parallel int, ended func(int) bool) cost {
	count, path := 0, os.Getenv("PATH")
	if s.gitless {
		path = b.TempDir()
	}
	return measure(b, func(line string) bool {
		if ended == nil || !strings.Contains(line, taskName) {
			return false
		}
		count++
		return ended(count)
	}, "env", "PATH="+path, paircheck(b), "run", s.folder, "--rehearse", "--out", s.out(), "-j", fmt.Sprint(parallel))
}

// confirm fails unless the run made just the planned attempts, and each passed its check.
func (s study) confirm(b *testing.B) {
	run, err := ledger.Folder(s.out()).Load()
	must(b, err)
	if len(run.Attempts) != s.attempts {
		b.Fatalf("%d attempts were made, not %d", len(run.Attempts), s.attempts)
	}
	for _, attempt := range run.Attempts {
		if checked := attempt.Receipt.Check; checked == nil || checked.ExitCode.Or(1) != 0 {
			b.Fatalf("an attempt failed: %+v", attempt.Receipt)
		}
	}
}
