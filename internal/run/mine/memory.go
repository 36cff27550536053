package mine

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// largestProcess returns the memory of the largest process that has a folder as its HOME, or 0 where there is no /proc.
// Those below smallProcess are passed over.
func largestProcess(home string) (most int64) {
	const smallProcess = 64 << 20
	sizes, _ := filepath.Glob("/proc/[0-9]*/statm")
	for _, file := range sizes {
		var all, resident int64
		text, _ := os.ReadFile(file) // it may have ended
		_, _ = fmt.Sscan(string(text), &all, &resident)
		resident *= int64(os.Getpagesize())
		if resident <= max(most, smallProcess) {
			continue
		}
		// A sandbox mounts the folder. Without one, a variable names it. Its parent's name is unique.
		mounts, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "mountinfo"))
		variables, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "environ"))
		if bytes.Contains(append(mounts, variables...), []byte(filepath.Base(filepath.Dir(home))+"/")) {
			most = resident
		}
	}
	return most
}
