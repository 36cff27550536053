package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
)

func (r *Result) checkFolder() (err error) {
	run, folder := r.Run, ledger.Folder(r.Path)
	all := namedBy(run)
	only := func(keep func(namedBlob) bool) []namedBlob {
		return slices.DeleteFunc(slices.Clone(all), func(blob namedBlob) bool { return !keep(blob) })
	}
	check := func(store blob.Store, noun string, keep func(namedBlob) bool) {
		if err == nil {
			var count int
			count, err = checkStore(store, only(keep))
			r.checked("%s, each against its hash", phrase.Count(count, noun))
		}
	}
	check(folder.Evidence(), "blob", func(blob namedBlob) bool { return blob.Section == ledger.Evidence })
	isAgent := func(blob namedBlob) bool { return blob.isAgent }
	if run.Manifest.Transcripts != manifest.Redacted {
		check(folder.FrozenInputs(), "frozen input", func(blob namedBlob) bool { return blob.Section == ledger.Inputs })
	} else {
		r.notChecked("the frozen inputs: a redacted run keeps none")
		if agents := (blob.Store{Dir: paths.Real(string(folder)) + ".agents"}); paths.Exists(agents.Dir) {
			check(agents, "agent file", isAgent)
		} else if len(only(isAgent)) > 0 {
			r.notChecked("the agents' installations: they are no longer beside the run")
		}
	}
	if err != nil {
		return err
	}
	r.notChecked("any published report: the verdict here is computed afresh, so compare the two")
	return nil
}

// checkStore hashes every file in a store, wanted or not, and returns how many there are.
func checkStore(store blob.Store, wanted []namedBlob) (int, error) {
	sound := map[digest.Hash]bool{}
	root := paths.Real(store.Dir)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) && path == root || err == nil && (entry.IsDir() || isIncidental(root, path)) {
			return nil
		} else if err != nil {
			return err
		}
		name, _ := filepath.Rel(filepath.Dir(root), path)
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a plain file", name)
		}
		hash, _, err := blob.File(path).Hash()
		if err == nil && (blob.Store{Dir: root}).Path(hash) != path {
			return fmt.Errorf("%s does not match its name", name)
		}
		sound[hash] = true
		return err
	})
	if err == nil {
		_, err = requireBlobs(wanted, func(ref ledger.Ref) bool { return sound[ref.Hash] }, store)
	}
	return len(sound), err
}

// isIncidental is a blob that is still being written, or what the Finder leaves in a folder that it has shown.
func isIncidental(root, path string) bool {
	partial, _ := filepath.Match("partial-*", filepath.Base(path))
	return partial && filepath.Dir(path) == root || filepath.Base(path) == ".DS_Store"
}
