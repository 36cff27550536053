package runner

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"paircheck/internal/evidence/event"
	"paircheck/internal/run/attempt"
)

// leastRoom is above zero because a program whose write fails often deletes the partial file, which frees some space.
const leastRoom = 16 << 20

const makeRoom = "make room on the disk, or set TMPDIR or --out to another place"

// checkRoom fails if a folder's disk is nearly full. A disk that reports no size passes.
func checkRoom(folder string) error {
	var disk unix.Statfs_t
	known := unix.Statfs(folder, &disk) == nil && disk.Blocks > 0
	if free := disk.Bavail * uint64(disk.Bsize); known && free < leastRoom { //nolint:gosec // a block's size is positive
		return fmt.Errorf("only %s is free in %s, where attempts work", humanize.IBytes(free), folder)
	}
	return nil
}

// roomWatch is a sink that marks an attempt as interrupted if it ended on a full disk.
// Only the agent and the checker see their writes fail, and that would pass for an unsolved task.
type roomWatch struct {
	attempt.Sink
	scratch string
	full    error
}

func (w *roomWatch) Emit(e event.Event) error {
	if e.Receipt != nil {
		w.full = checkRoom(w.scratch)
		if w.full != nil {
			e.Receipt.Ending = event.Interrupted
		}
	}
	return w.Sink.Emit(e)
}
