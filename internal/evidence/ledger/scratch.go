package ledger

import (
	"os"

	"paircheck/internal/base/paths"
)

const scratchFile = "scratch"

// ClaimScratch notes where this runner's attempts work, and removes what a killed runner left.
func (w *Writer) ClaimScratch(folder string) error {
	if left, err := os.ReadFile(w.folder.path(scratchFile)); err == nil && paths.IsScratch(string(left)) {
		_ = paths.Remove(string(left)) // only disk space depends on it
	}
	return writeDurably(w.folder.path(scratchFile), []byte(folder))
}

// releaseScratch keeps the note while the folder is still there, so that the next runner removes it.
func (w *Writer) releaseScratch() {
	if folder, err := os.ReadFile(w.folder.path(scratchFile)); err == nil && !paths.Exists(string(folder)) {
		_ = os.Remove(w.folder.path(scratchFile))
	}
}
