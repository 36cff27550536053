package paths

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
)

const (
	scratchPrefix = "paircheck-"
	// scratchAlphabet is that of rand.Text, in lowercase.
	scratchAlphabet = "abcdefghijklmnopqrstuvwxyz234567"
)

// NewScratch returns a new path in the temporary folder, unless that lies in the user's home or in avoid:
// an agent reads instruction files from the folders above its workspace.
func NewScratch(avoid ...string) string {
	if home, err := os.UserHomeDir(); err == nil && home != "/" {
		avoid = append(avoid, Real(home))
	}
	base := Real(os.TempDir())
	for _, candidate := range []string{base, Real("/tmp"), Real("/var/tmp")} {
		if IsFolder(candidate) && !WithinAny(candidate, avoid) {
			base = candidate
			break
		}
	}
	return filepath.Join(base, scratchPrefix+randomName())
}

// NewScratchIn returns a new path in folder. All have the same length, since an agent may send its path to the model.
func NewScratchIn(folder string) string { return filepath.Join(folder, randomName()) }

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// IsScratch reports whether Choose could have returned path.
func IsScratch(path string) bool {
	rest, prefixed := strings.CutPrefix(filepath.Base(path), scratchPrefix)
	return filepath.IsAbs(path) && prefixed && len(rest) == len(randomName()) && strings.Trim(rest, scratchAlphabet) == ""
}
