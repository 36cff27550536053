package paths

import (
	"os"
	"path/filepath"
)

// Cache returns paircheck's folder in the user's cache, which need not exist.
func Cache() (string, error) {
	if folder := os.Getenv("PAIRCHECK_CACHE"); folder != "" {
		return Real(folder), nil
	}
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return Real(filepath.Join(base, "paircheck")), nil
}
