package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/interop/contextguard"
)

// pairsVersion 2 says that each row is noted before it is written. Version 1 has no notes.
const pairsVersion = 2

// batch is the folder of one command's runs. run/ stays. pending/ is there until every result is in
// the CSV: it holds the translated study, the pairs, a note for each row begun, and a mark for each pair collected.
type batch struct {
	folder string
	lock   *flock.Flock
	pairs  map[[2]string]pair
	// recovered says that the command which made the batch died, and collected that all its rows are written.
	recovered, collected bool
}

// pair holds what a CSV row needs and the run folder lacks.
type pair struct {
	Key    contextguard.Key `json:"key"`
	Model  string           `json:"model"`
	Effort string           `json:"effort"`
	// Hosted says that the check was written for the user's own machine, and may lack something in the sandbox.
	Hosted bool `json:"hosted,omitzero"`
}

type pairsFile struct {
	Version int    `json:"version"`
	Pairs   []pair `json:"pairs"`
}

func (b *batch) run() ledger.Folder         { return ledger.Folder(filepath.Join(b.folder, "run")) }
func (b *batch) pending(name string) string { return filepath.Join(b.folder, "pending", name) }
func (b *batch) study() string              { return b.pending("study") }

func (b *batch) hasRun() bool {
	_, err := b.run().Load()
	return paths.Exists(string(b.run())) && !errors.Is(err, ledger.ErrNoRun)
}

func (b *batch) pair(task, arm string) (pair, bool) {
	p, found := b.pairs[[2]string{task, arm}]
	return p, found
}

func (b *batch) index(pairs []pair) {
	b.pairs = map[[2]string]pair{}
	for _, p := range pairs {
		b.pairs[[2]string{contextguard.NativeName(p.Key.Task), contextguard.NativeName(p.Key.Variant)}] = p
	}
}

func (b *batch) mark(p pair) string {
	return b.pending(string(digest.OfText(p.Key.Task, p.Key.Variant)))
}

func (b *batch) rowNote(p pair) string      { return b.mark(p) + ".row" }
func (b *batch) isCollected(p pair) bool    { return paths.Exists(b.mark(p)) }
func (b *batch) markCollected(p pair) error { return os.WriteFile(b.mark(p), nil, 0o600) }

func newBatch(parent string, targets []contextguard.Target, trustChecks bool) (_ *batch, err error) {
	file := pairsFile{Version: pairsVersion}
	for _, target := range targets {
		file.Pairs = append(file.Pairs, pair{target.Key(), target.Task.Model, target.Task.Effort, !trustChecks && target.Task.FixtureTree == ""})
	}
	b := &batch{}
	b.index(file.Pairs)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	// The folder usually lies in a repository, and holds a copy of the agent.
	if err := os.WriteFile(filepath.Join(parent, ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return nil, err
	}
	b.folder, err = os.MkdirTemp(parent, time.Now().UTC().Format("20060102T150405Z-"))
	if err != nil {
		return nil, err
	}
	b.lock = flock.New(filepath.Join(b.folder, "lock"))
	data, err := json.Marshal(file)
	return b, errors.Join(err, b.lock.Lock(), os.Mkdir(b.pending(""), 0o700), os.WriteFile(b.pending("pairs.json"), data, 0o600))
}

// abandonedBatches locks and returns the batches whose command ended before it had collected them.
func abandonedBatches(parent string) (batches []*batch, _ error) {
	entries, _ := os.ReadDir(parent) // newBatch reports a folder that cannot be used
	for _, entry := range entries {
		b := &batch{folder: filepath.Join(parent, entry.Name()), recovered: true}
		if !entry.IsDir() || !paths.Exists(b.pending("pairs.json")) {
			continue
		}
		b.lock = flock.New(filepath.Join(b.folder, "lock"))
		if free, _ := b.lock.TryLock(); !free {
			continue
		}
		var file pairsFile
		data, err := os.ReadFile(b.pending("pairs.json"))
		if errors.Is(err, os.ErrNotExist) { // its command has just finished
			b.lock.Close()
			continue
		}
		err = errors.Join(err, json.Unmarshal(data, &file))
		if (err != nil || file.Version < 1 || file.Version > pairsVersion) && b.hasRun() {
			b.lock.Close()
			return batches, problem.New(fmt.Sprintf("%s holds runs that may not be in the CSV, and this paircheck cannot read its pairs.json", b.folder),
				"use the paircheck that wrote it, or remove its pending folder")
		}
		b.index(file.Pairs)
		if file.Version == 1 {
			if err := b.noteEveryRow(); err != nil {
				b.lock.Close()
				return batches, err
			}
		}
		batches = append(batches, b)
	}
	return batches, nil
}

// noteEveryRow is for a batch without notes, of which any row may have been written.
func (b *batch) noteEveryRow() error {
	for _, p := range b.pairs {
		if err := os.WriteFile(b.rowNote(p), []byte("0"), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// close keeps the evidence, and whatever is still needed to collect it.
func (b *batch) close() {
	defer b.lock.Close()
	switch {
	case !b.hasRun():
		_ = paths.Remove(b.folder)
	case b.collected:
		// Remove the pairs first: without their marks they would be collected again.
		if os.Remove(b.pending("pairs.json")) == nil {
			_ = paths.Remove(b.pending(""))
		}
	}
}
