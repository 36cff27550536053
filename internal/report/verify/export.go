package verify

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/files/blob"
)

// Export verifies a run and writes it as a bundle, whole or not at all. It returns the result of verifying that bundle.
func Export(folder ledger.Folder, path string, withText bool) (*Result, error) {
	contents, err := bundleContents(folder, withText)
	if err != nil {
		return nil, Explain(string(folder), err)
	}
	result, err := writeBundle(contents, path)
	if err != nil {
		return nil, problem.At(problem.Pos{File: path}, "the bundle cannot be written: "+err.Error(), "make room there, or choose another file with -o")
	}
	return result, nil
}

func bundleContents(folder ledger.Folder, withText bool) (ledger.BundleContents, error) {
	contents := ledger.BundleContents{
		WithText: withText, Stores: map[ledger.Section]blob.Store{ledger.Evidence: folder.Evidence(), ledger.Inputs: folder.FrozenInputs()},
	}
	// The very events that were verified, since a live runner adds more.
	rules := newAudit()
	result, err := check(string(folder), func(run *history.Run, record history.Record, e event.Event) error {
		contents.Events = append(contents.Events, record)
		return rules.inspect(run, record, e)
	})
	if err != nil {
		return contents, err
	}
	var wanted []namedBlob
	var manifestErr, reportErr error
	wanted, contents.Withheld = splitWithheld(result.Run, withText)
	contents.Held, err = requireBlobs(wanted, func(ref ledger.Ref) bool { return contents.Stores[ref.Section].Has(ref.Hash) }, folder.FrozenInputs())
	contents.Manifest, manifestErr = folder.Manifest()
	contents.Report, reportErr = encode(result.report)
	return contents, cmp.Or(err, manifestErr, reportErr)
}

func writeBundle(contents ledger.BundleContents, path string) (*Result, error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".paircheck-export-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	// With text it is as private as the run folder.
	mode := os.FileMode(0o644)
	if contents.WithText {
		mode = 0o600
	}
	if err := errors.Join(ledger.WriteBundle(file, contents), file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	// Never hand out what a reader would refuse.
	result, err := check(file.Name(), newAudit().inspect)
	if err != nil {
		return nil, err
	}
	return result, os.Rename(file.Name(), path)
}
