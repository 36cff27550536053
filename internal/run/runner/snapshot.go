package runner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// agentsSuffix names the folder beside a redacted run's that holds its agents.
const agentsSuffix = ".agents"

const (
	// largeFile is the size from which a file is looked for in every run folder, and not only in those with its whole tree.
	largeFile = 256 << 10
	// maxNeighbours bounds the search beside a run folder.
	maxNeighbours = 1000
)

// saveSnapshot stores the frozen inputs and agents. Agents and mounts are linked from other run folders where they can be.
// That is safe for these alone, since each session runs a copy of them that it has checked against their hashes.
func (p *Prepared) saveSnapshot() error {
	directory, listed := runDirectory()
	lasting := listed && !p.options.temporary && !p.options.Disposable
	if lasting {
		defer directory.Lock()()
	}
	peers := p.neighbours()
	if listed {
		peers = append(peers, directory.Stores()...)
	}
	for _, arm := range p.Manifest.Arms {
		linkTree(p.host.Programs, peers, p.frozen.Programs, arm.Program.Tree)
		linkTree(p.host.Inputs, peers, p.frozen.Inputs, arm.Mounts)
	}
	if err := errors.Join(p.frozen.Inputs.Save(p.host.Inputs), p.frozen.Programs.Save(p.host.Programs)); err != nil {
		return err
	}
	if lasting {
		directory.Add(blob.Store{Dir: paths.Real(p.host.Programs.Dir)})
	}
	return nil
}

// runDirectory returns the list of the user's run folders. There is none in a home that does not exist, nor in
// another user's, as under sudo: making it there would lock that user out of their own cache.
func runDirectory() (_ blob.Directory, listed bool) {
	cache, err := paths.Cache()
	home, _ := os.UserHomeDir()
	info, homeErr := os.Stat(home)
	ownHome := homeErr == nil && paths.IsOwn(info)
	if err != nil || home != "" && !ownHome && paths.Within(cache, paths.Real(home)) {
		return "", false
	}
	return blob.Directory(filepath.Join(cache, "runs-v1")), true
}

// neighbours returns the stores of the run folders beside this one, which are found without a cache.
func (p *Prepared) neighbours() (stores []blob.Store) {
	parent := filepath.Dir(paths.Real(string(p.Folder)))
	folder, err := os.Open(parent)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(maxNeighbours)
	for _, name := range names {
		if run := ledger.Folder(filepath.Join(parent, name)); run.HoldsRun() {
			stores = append(stores, run.Inputs())
		} else if strings.HasSuffix(name, agentsSuffix) {
			stores = append(stores, blob.Store{Dir: string(run)})
		}
	}
	return stores
}

// linkTree leaves the tree's own blob to Save, which then flushes the links too.
func linkTree(store blob.Store, peers []blob.Store, batch *blob.Batch, hash digest.Hash) {
	if hash == "" || store.Has(hash) {
		return
	}
	files, _ := tree.Load(batch, hash) // a resumed run's agent is in no batch
	withTree := slices.DeleteFunc(slices.Clone(peers), func(peer blob.Store) bool { return !peer.Has(hash) })
	for _, entry := range files {
		if entry.Size >= largeFile {
			store.LinkFrom(peers, entry.Hash)
		} else if entry.Hash != "" {
			store.LinkFrom(withTree, entry.Hash)
		}
	}
}
