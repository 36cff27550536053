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
	// stop is called if a process takes more memory than room.
	room int64
	stop func()

	began         time.Time
	ended, looked chan struct{}
	measured
}

// measured is what a visit found. memory is that of the largest process.
type measured struct {
	results testrun.Results
	took    time.Duration
	memory  int64
}

// Go names its compiled packages by their content, so an old one can do no harm.
var buildCaches = []string{".cache/go-build", "Library/Caches/go-build"}

func (v *visit) Before(home string) {
	for _, folder := range v.from {
		linkCaches(folder, home)
	}
	v.began, v.ended, v.looked = time.Now(), make(chan struct{}), make(chan struct{})
	go v.watch(home)
}

func (v *visit) watch(home string) {
	defer close(v.looked)
	for {
		select {
		case <-v.ended:
			return
		case <-time.After(250 * time.Millisecond):
		}
		v.memory = max(v.memory, largestProcess(home))
		if v.memory > v.room {
			v.stop()
		}
	}
}

func (v *visit) After(home string) {
	close(v.ended)
	<-v.looked
	v.took, v.results = time.Since(v.began), lasting(testrun.Left(home), time.Now())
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
			return nil
		})
	}
}
