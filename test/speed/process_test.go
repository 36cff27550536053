package speed

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// cost is what a process took, with all that it started. The peak is the largest of theirs, in bytes.
type cost struct {
	wall, cpu time.Duration
	peak      int64
	status    int
}

func spawn(argv ...string) (cost, error) {
	command := exec.Command(argv[0], argv[1:]...)
	command.Stderr = os.Stderr
	begun := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		return cost{}, err
	}
	state := command.ProcessState
	spent := cost{wall: time.Since(begun), cpu: state.UserTime() + state.SystemTime(), status: state.ExitCode()}
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		spent.peak = usage.Maxrss
		if runtime.GOOS == "linux" {
			spent.peak *= 1024
		}
	}
	return spent, nil
}

// bare runs a program that must succeed. The peak means nothing; see account.
func bare(b *testing.B, argv ...string) cost {
	spent, err := spawn(argv...)
	must(b, err)
	if spent.status != 0 {
		b.Fatalf("%q exited with %d", argv, spent.status)
	}
	return spent
}

// account runs a program and prints its cost. It is a small process of its own because
// Linux starts a child's peak memory at its parent's.
func account(argv []string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	spent, err := spawn(argv...)
	fmt.Println(int64(spent.wall), int64(spent.cpu), spent.peak, spent.status)
	return err
}

// measure runs a program that must succeed, unless follow interrupts it by returning true for a line of its progress.
func measure(b *testing.B, follow func(line string) bool, argv ...string) (spent cost) {
	self, err := os.Executable()
	must(b, err)
	var printed, progress strings.Builder
	command := exec.Command(self, append([]string{"__account"}, argv...)...)
	command.Env = append(os.Environ(), "PAIRCHECK_CACHE="+b.TempDir())
	command.Stdout, command.SysProcAttr = &printed, &syscall.SysProcAttr{Setpgid: true}
	stderr, err := command.StderrPipe()
	must(b, err, command.Start())
	interrupted := false
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		progress.WriteString(lines.Text() + "\n")
		if follow != nil && follow(lines.Text()) && !interrupted {
			interrupted = true
			must(b, syscall.Kill(-command.Process.Pid, syscall.SIGINT))
		}
	}
	must(b, command.Wait())
	_, err = fmt.Sscan(printed.String(), &spent.wall, &spent.cpu, &spent.peak, &spent.status)
	must(b, err)
	if (spent.status != 0) != interrupted {
		b.Fatalf("%q exited with %d:\n%s", argv, spent.status, progress.String()[max(0, progress.Len()-2000):])
	}
	return spent
}

func BenchmarkVersion(b *testing.B) {
	program := paircheck(b)
	var took, floor []time.Duration
	for b.Loop() {
		for range 101 {
			took, floor = append(took, bare(b, program, "--version").wall), append(floor, bare(b, "true").wall)
		}
	}
	row{
		what: "`--version`", measured: show(median(took)), floor: show(median(floor)), result: show(median(took)),
		target: "15 ms", holds: median(took) < 15*time.Millisecond,
	}.add()
}
