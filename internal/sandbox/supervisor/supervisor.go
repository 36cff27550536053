package supervisor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// supervise is the first process in a box. It starts the command, and ends the whole tree when the
// command exits, the runner stops it, or the runner dies and so hangs up.
func supervise(arguments []string) error {
	control, err := reachRunner(arguments)
	if err != nil {
		return fmt.Errorf("%s is for paircheck's own use: %w", Command, err)
	}
	// An agent's stray `pkill` must not end the supervisor. Catch the signals: the command would inherit ignoring them.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	signalFamily := adoptFamily()

	job := Job{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	orders := gob.NewDecoder(control)
	if err := orders.Decode(&job); err != nil {
		return fmt.Errorf("%s is for paircheck's own use: %w", Command, err)
	}
	if job.Listen {
		if err := sendListener(control); err != nil {
			return err
		}
	}
	reports := gob.NewEncoder(control)
	pid, finish := 0, func() {}
	if job.Container != nil {
		finish, err = job.Container.arrange(&job)
	}
	// Clean up after the last report, so that it does not count against the runner's wait for that report.
	defer finish()
	stopped := make(chan Stop, 1)
	go func() {
		var asked Stop
		_ = orders.Decode(&asked) // a hang-up is a stop without grace
		stopped <- asked
	}()
	var begun Started
	if err == nil && job.Service != nil {
		pid, err = startService(job, stopped)
		begun.InService = err != nil
	}
	if err == nil {
		begun.PID, err = launch(job)
	}
	if err != nil {
		if pid != 0 {
			signalFamily(pid, syscall.SIGKILL)
		}
		begun.Failure = err.Error()
		return reports.Encode(begun)
	}
	pid = begun.PID
	_ = reports.Encode(begun) // if the runner is gone, the hang-up below ends the tree

	var suspended atomic.Bool
	exited, childless := reap(pid, &suspended)
	exit := Exit{Code: KilledCode}
	select {
	case exit = <-exited:
	case asked := <-stopped:
		signalFamily(pid, syscall.SIGTERM)
		select {
		case exit = <-exited:
		case <-time.After(asked.Grace):
		}
		exit.Stopped = true
	}
	exit.Suspended = suspended.Load()
	// Repeat, because a process can fork between the listing and the signal.
	for deadline := time.Now().Add(KillTime); time.Now().Before(deadline); {
		signalFamily(pid, syscall.SIGKILL)
		select {
		case <-childless:
			return reports.Encode(exit)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return reports.Encode(exit)
}

func launch(job Job) (int, error) {
	for _, variable := range job.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			_ = os.Setenv("PATH", value) // the program is looked up on the command's PATH
		}
	}
	configure := func(command *exec.Cmd) {
		command.Env, command.Dir = job.Env, job.Dir
		command.Stdin, command.Stdout, command.Stderr = job.stdin, job.stdout, job.stderr
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: job.credential}
	}
	command, err := Start(job.Argv, configure)
	if errors.Is(err, syscall.ENOEXEC) && isText(command.Path) {
		command, err = Start(append([]string{"/bin/sh", command.Path}, job.Argv[1:]...), configure)
	}
	if err == nil {
		return command.Process.Pid, nil
	}
	if _, statErr := os.Stat(command.Path); errors.Is(err, fs.ErrNotExist) && statErr == nil {
		return 0, fmt.Errorf("the interpreter that %s names is not in the sandbox", job.Argv[0])
	}
	return 0, err
}

// Start starts a program that may just have been written: a fork elsewhere can briefly hold it open.
func Start(argv []string, configure func(*exec.Cmd)) (*exec.Cmd, error) {
	for wait := time.Millisecond; ; wait *= 2 {
		command := exec.Command(argv[0], argv[1:]...)
		configure(command)
		if err := command.Start(); !errors.Is(err, syscall.ETXTBSY) || wait > time.Second {
			return command, err
		}
		time.Sleep(wait)
	}
}

// isText tells a script without a #! line, which a shell would run, from another machine's binary.
func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	return !strings.ContainsRune(string(head), 0)
}

// reap collects every child, orphans too. It reports the command's status, and when no child is left.
func reap(pid int, suspended *atomic.Bool) (exited <-chan Exit, childless <-chan struct{}) {
	code, done := make(chan Exit, 1), make(chan struct{})
	go func() {
		defer close(done)
		for {
			var status syscall.WaitStatus
			child, err := syscall.Wait4(-1, &status, syscall.WUNTRACED|syscall.WCONTINUED, nil)
			switch {
			case errors.Is(err, syscall.EINTR):
			case err != nil:
				return
			case child != pid:
			case status.Signaled():
				code <- Exit{Code: 128 + int(status.Signal()), Signalled: true}
				pid = 0
			case status.Exited():
				code <- Exit{Code: status.ExitStatus()}
				pid = 0
			default:
				suspended.Store(true)
			}
		}
	}()
	return code, done
}

// descendants returns the processes below roots, given each process's parent.
func descendants(parents map[int]int, roots ...int) []int {
	children := map[int][]int{}
	for pid, parent := range parents {
		children[parent] = append(children[parent], pid)
	}
	var found []int
	for queue := roots; len(queue) > 0; queue = queue[1:] {
		found = append(found, children[queue[0]]...)
		queue = append(queue, children[queue[0]]...)
		delete(children, queue[0])
	}
	return found
}
