package supervisor

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptFamily makes orphans our children, and returns a function that signals all our descendants.
func adoptFamily() func(command int, signal syscall.Signal) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	// Keeps the command out of our memory and descriptors.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	return func(_ int, signal syscall.Signal) {
		if os.Getpid() == 1 {
			_ = syscall.Kill(-1, signal) // everything else in this PID namespace
			return
		}
		if errors.Is(unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD) {
			return // the usual case, which need not pay for reading /proc
		}
		for _, pid := range descendants(parents(), os.Getpid()) {
			_ = syscall.Kill(pid, signal)
		}
	}
}

func parents() map[int]int {
	parents := map[int]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The name comes in parentheses and may hold anything; then come the state and the parent.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parents[pid], _ = strconv.Atoi(string(fields[1]))
		}
	}
	return parents
}
