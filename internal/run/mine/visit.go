package mine

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"paircheck/internal/run/testrun"
)

// visit is an attempt.Visitor. It takes the results of a run, and lends it what other runs compiled.
// No agent ever sees these caches: they are in no task.
type visit struct {
	from []string
	to   string

	began   time.Time
	took    time.Duration
	results testrun.Results
}

// Go names its compiled packages by their content, so an old one can do no harm.
var buildCaches = []string{".cache/go-build", "Library/Caches/go-build"}

func (v *visit) Before(home string) {
	for _, folder := range v.from {
		linkCaches(folder, home)
	}
	v.began = time.Now()
}

func (v *visit) After(home string) {
	v.took, v.results = time.Since(v.began), testrun.Left(home)
	linkCaches(home, v.to)
}

// linkCaches ignores failures, which only cost time.
func linkCaches(from, to string) {
	for _, cache := range buildCaches {
		_ = filepath.WalkDir(filepath.Join(from, cache), func(file string, entry fs.DirEntry, err error) error {
			if target := filepath.Join(to, file[len(from):]); err == nil && entry.Type().IsRegular() {
				_ = os.MkdirAll(filepath.Dir(target), 0o755)
				_ = os.Link(file, target)
			}
			return nil //nolint:nilerr // see above
		})
	}
}
