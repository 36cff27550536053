package mine

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/opt"
	"paircheck/internal/run/mine/source"
)

// maker holds what made tasks have in common. They all come to the same files once solved, so they share
// the runs of that side, and what those compile.
type maker struct {
	*miner
	layout Layout
	// first is the repository's first commit, and strictTypes says that TypeScript refuses unused names there.
	first       string
	strictTypes bool
	// texts holds the files that may be edited, and built the committed ones that were compiled from such.
	texts map[string]string
	built map[string]source.Language
	index coverage
	edits []*edit
	cache string

	mutex  sync.Mutex
	solved map[string][]run
	slow   map[string]bool
	// broken holds the failure of each setup that all tasks share.
	broken map[string]error

	// inProject says where an edit's original can be found in the project, and copies where in what each setup installed.
	inProject map[string]string
	searching sync.Mutex
	copies    map[digest.Hash]map[string]string
}

func newMaker(m *miner) *maker {
	return &maker{
		miner: m, layout: m.Layout.Running(m.Test, m.newest.Files), texts: map[string]string{}, built: builtFiles(m.newest.Files),
		cache: filepath.Join(m.scratch, "solved"), solved: map[string][]run{}, slow: map[string]bool{}, broken: map[string]error{},
		strictTypes: forbidsUnused().MatchString(m.newest.texts(filter(m.newest.Files, "**/tsconfig*.json"))),
		copies:      map[digest.Hash]map[string]string{},
	}
}

func solvedKey(d *draft) string {
	return fmt.Sprintf("%s %q %q", checkScript(d.commands, nil), d.commands.Setup, d.removed)
}

var installedPackage = lazy.Regexp(`^.*(?:-packages|node_modules)/(?:@[^/]+/)?[^/]+`)

// prepare loads a task, unless another has shown that to be in vain, and gives it the runs that others have made.
func (k *maker) prepare(ctx context.Context, p *proof, load func() error) error {
	key := solvedKey(p.draft)
	k.mutex.Lock()
	p.evidence.after = slices.Clone(k.solved[key])
	slow, err := k.slow[key], k.broken[p.commands.Setup]
	k.mutex.Unlock()
	if slow && !p.patient {
		p.Dropped = Slow
		return nil
	}
	if err != nil {
		return err
	}
	if err := load(); err != nil {
		k.mutex.Lock()
		defer k.mutex.Unlock()
		if isSetupFailure(err) && len(p.commands.SetupInputs) > 0 {
			k.broken[p.commands.Setup] = err
		}
		return err
	}
	copied, err := k.installedCopy(ctx, p)
	if copied != "" {
		p.Dropped, p.Cause, p.Detail = CopyInReach, "it is installed in "+cmp.Or(installedPackage().FindString(copied), path.Dir(copied)), "a copy is in "+copied
	}
	return err
}

func (k *maker) share(d *draft, r run, cut bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	switch key := solvedKey(d); {
	case cut:
		k.slow[key] = true
	case r.Solution == opt.Of(0) && r.Checker.Known() && len(k.solved[key]) < 2*k.Rounds:
		k.solved[key] = append(k.solved[key], r)
	}
}
