package freeze

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
)

// setupCache is the user's store of results, shared by all studies. It may be deleted whenever no command runs.
type setupCache struct {
	Dir     string
	Level   sandbox.Level
	Private sandbox.Private
	Git     bool
}

// defaultSetupDir returns where the cache is. The last element is the version of its layout.
func defaultSetupDir() (string, error) {
	folder, err := paths.Cache()
	if err != nil {
		return "", problem.New("there is no folder to keep what setup installs: "+err.Error(), "set PAIRCHECK_CACHE to one")
	}
	return filepath.Join(folder, "setup-v1"), nil
}

func (c setupCache) Store() blob.Store { return blob.Store{Dir: filepath.Join(c.Dir, "blobs")} }

// Get returns a job's result. If there is none yet, it calls starting and runs the command.
func (c setupCache) Get(ctx context.Context, job setupJob, starting func()) (setupResult, error) {
	folder := paths.NewScratch(c.Private.Study)
	isolated := sandbox.New(c.Level, folder, c.Private)
	box := isolated.Box(filepath.Join(folder, "box"), filepath.Join(folder, "workspace"))
	// What was installed for one set of toolchains may not run under another.
	key := digest.OfText(fmt.Sprintf("%s %s %s/%s %q", job.ID(), c.Level, runtime.GOOS, runtime.GOARCH, box.Env()["PATH"]))
	record := filepath.Join(c.Dir, string(key))
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return setupResult{}, problem.New("cannot make the cache for setup: "+err.Error(), "set PAIRCHECK_CACHE to a folder that you can write")
	}
	lock := flock.New(record + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return setupResult{}, err
	}
	defer lock.Close()
	if result, whole := c.load(record); whole {
		return result, nil
	}

	starting()
	if err := os.Mkdir(folder, 0o700); err != nil {
		return setupResult{}, err
	}
	defer func() { _ = paths.Remove(folder) }()
	if err := isolated.Prepare(); err != nil {
		return setupResult{}, err
	}
	var written blob.Batch
	result, err := c.run(ctx, job, box, folder, &written)
	if err != nil {
		return setupResult{}, err
	}
	trees := fmt.Sprintln(written.AddBytes(result.Workspace.Encode()), written.AddBytes(result.Home.Encode()))
	if err := written.Save(c.Store()); err != nil {
		return setupResult{}, err
	}
	return result, os.WriteFile(record, []byte(trees), 0o600)
}

// load treats a half-written record, or one whose files are gone, as absent.
func (c setupCache) load(record string) (setupResult, bool) {
	text, _ := os.ReadFile(record)
	hashes := strings.Fields(string(text))
	if len(hashes) != 2 {
		return setupResult{}, false
	}
	files, filesErr := tree.Load(c.Store(), digest.Hash(hashes[0]))
	home, homeErr := tree.Load(c.Store(), digest.Hash(hashes[1]))
	for _, part := range []tree.Tree{files, home} {
		for _, entry := range part {
			if entry.Hash != "" && !c.Store().Has(entry.Hash) {
				return setupResult{}, false
			}
		}
	}
	return setupResult{files, home}, errors.Join(filesErr, homeErr) == nil
}
