package verify

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/files/blob"
)

// maxTrees bounds the lists of files that are kept in memory while a bundle passes.
const maxTrees = 256 << 20

// treeKeeper keeps those of a bundle's inputs that are trees.
type treeKeeper struct {
	blob.Batch
	wanted map[digest.Hash]bool
	size   int64
}

func (k *treeKeeper) visit(run *history.Run, ref ledger.Ref, content io.Reader) error {
	if k.wanted == nil {
		k.wanted = map[digest.Hash]bool{}
		for _, input := range inputsOf(&run.Manifest) {
			k.wanted[input.Hash] = k.wanted[input.Hash] || input.isTree
		}
	}
	if ref.Section != ledger.Inputs || !k.wanted[ref.Hash] {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(content, maxTrees-k.size+1))
	k.size += int64(len(data))
	if k.size > maxTrees {
		return fmt.Errorf("its lists of input files are larger than %d MiB", maxTrees>>20)
	}
	k.AddBytes(data)
	return err
}

func (r *Result) checkBundle(trees *treeKeeper) error {
	read := r.Bundle
	wanted, withheld := splitWithheld(read.Run, read.WithText)
	held, err := requireBlobs(wanted, func(ref ledger.Ref) bool {
		_, found := slices.BinarySearchFunc(read.Held, ref, byName)
		return found
	}, trees)
	switch {
	case err != nil:
		return err
	case len(held) != len(read.Held):
		return errors.New("it holds a blob that is no part of the run, or that it should withhold")
	case !slices.Equal(withheld, read.Withheld):
		return errors.New("its list of withheld blobs is not that of the run")
	}
	if err := sameReport(read.Report, r.report); err != nil {
		return err
	}
	r.Withheld = len(withheld)
	if len(held) > 0 {
		r.checked("%s, each against its hash", phrase.Count(len(held), "blob"))
	}
	r.checked("the numbers and verdicts of report.json, computed afresh")
	if len(withheld) > 0 {
		r.notChecked("%s, known only by hash", phrase.Count(len(withheld), "withheld blob"))
	}
	return nil
}
