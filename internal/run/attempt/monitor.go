package attempt

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"paircheck/internal/base/awake"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
)

const (
	// leastRoom is above zero because a program whose write fails often deletes the partial file, which frees some space.
	leastRoom  = 16 << 20
	leastFiles = 100
	// monitorEvery is short, since one failed write can decide a task.
	monitorEvery = 25 * time.Millisecond
)

// MakeRoom is the next step for a disk that is full.
const MakeRoom = "make room on the disk, or set TMPDIR or --out to another place"

// CheckScratch fails if the folder where attempts work has been emptied, or its disk is nearly full.
func (h *Host) CheckScratch() (event.Fault, error) {
	if !paths.IsMarked(h.Scratch) {
		return event.FoldersGone, gone(h.Scratch)
	}
	// A disk that reports no size passes.
	var disk unix.Statfs_t
	known := unix.Statfs(h.Scratch, &disk) == nil && disk.Blocks > 0
	if free := disk.Bavail * uint64(disk.Bsize); known && free < leastRoom { //nolint:gosec // a block's size is positive
		return event.DiskFull, problem.New(fmt.Sprintf("only %s is free in %s, where attempts work", humanize.IBytes(free), h.Scratch), MakeRoom)
	}
	if known && disk.Files > 0 && disk.Ffree < leastFiles {
		return event.DiskFull, problem.New(fmt.Sprintf("only %d more files fit in %s, where attempts work", disk.Ffree, h.Scratch), MakeRoom)
	}
	return "", nil
}

func gone(folder string) error {
	return problem.New("something removed files from "+folder+", where attempts work", "keep cleaners out of it, or set TMPDIR to another place")
}

// checkFolders is CheckScratch, and the same for the attempt's own folder.
func (a *attempt) checkFolders() (event.Fault, error) {
	if fault, err := a.CheckScratch(); err != nil {
		return fault, err
	}
	// An isolated agent cannot remove its workspace, which is a mount point.
	if !paths.IsMarked(a.folder) || a.hasWorkspace.Load() && a.Sandbox.Isolates() && !paths.Exists(a.workspace()) {
		return event.FoldersGone, gone(a.Scratch)
	}
	return "", nil
}

// faultOf returns the fault of the machine that an error shows, if it shows one.
func faultOf(err error) event.Fault {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.ENOSPC, syscall.EDQUOT:
		return event.DiskFull
	case syscall.ENOENT, syscall.ESTALE:
		return event.FoldersGone
	case syscall.EIO, syscall.EROFS, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN:
		return event.MachineError
	default:
		return ""
	}
}

// monitor watches the machine during an attempt. Only the agent and the checker see their own writes fail or their
// clocks jump, and that would pass for an unsolved task.
type monitor struct {
	check func() (event.Fault, error)
	done  chan struct{}

	mutex     sync.Mutex
	last      time.Time
	suspended bool
	fault     event.Fault
	err       error
}

func startMonitor(check func() (event.Fault, error)) *monitor {
	m := &monitor{check: check, done: make(chan struct{}), last: time.Now()}
	go func() {
		tick := time.NewTicker(monitorEvery)
		defer tick.Stop()
		for {
			select {
			case <-m.done:
				return
			case <-tick.C:
				m.look()
			}
		}
	}()
	return m
}

func (m *monitor) stop() { close(m.done) }

// look reports whether the machine has failed since the last take.
func (m *monitor) look() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	// While a laptop sleeps, only the wall clock goes on.
	now := time.Now()
	m.suspended = m.suspended || max(now.Sub(m.last), now.Round(0).Sub(m.last.Round(0))) >= awake.Gap
	m.last = now
	if m.err == nil {
		m.fault, m.err = m.check()
	}
	return m.err != nil
}

// take returns the worst that has happened since the last take. A suspension has no error.
func (m *monitor) take() (event.Fault, error) {
	m.look()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	fault, err := m.fault, m.err
	if err == nil && m.suspended {
		fault = event.Suspended
	}
	m.fault, m.err, m.suspended = "", nil, false
	return fault, err
}
