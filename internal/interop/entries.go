package interop

import (
	"path/filepath"
	"slices"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/group"
	"paircheck/internal/interop/batch"
	"paircheck/internal/interop/harborjob"
	"paircheck/internal/interop/needlebench"
	"paircheck/internal/report/board"
)

// Entries returns a board's rows for jobs and logs: one for each setup in a job, or in a folder of logs.
func Entries(batches []batch.Batch, options batch.Options) (entries []board.Entry, err error) {
	batches = slices.Clone(batch.WithoutRepeats(batches))
	for i := range batches {
		batches[i].Source = batches[i].Path
	}
	home := func(b batch.Batch) string {
		if b.Tool == harborjob.Tool {
			return b.Path
		}
		return filepath.Dir(b.Path)
	}
	var arms []batch.Arm
	for _, atHome := range group.By(batches, home) {
		arms = append(arms, batch.Arms(atHome)...)
	}
	batch.NameInFull(arms)
	var judged []*batch.Judged
	for _, arm := range arms {
		judged = append(judged, arm.Judge(options))
		entries = append(entries, entryOf(judged[len(judged)-1]))
	}
	if options.Reward != "" && len(judged) > 0 && !slices.ContainsFunc(judged, func(j *batch.Judged) bool { return len(j.Used) > 0 }) {
		return nil, noOutcome(judged[0], options.Reward)
	}
	return entries, nil
}

func entryOf(j *batch.Judged) board.Entry {
	first := j.First()
	entry := board.Entry{
		Name: j.Name, Arm: first.Agent, Model: first.Model, Source: first.Path, Evidence: verdict.Imported,
		Scripted: first.Scripted, Unfinished: j.Unfinished, Cells: j.Cells, Notes: j.Notes(), Versions: map[string]board.Version{},
	}
	if len(j.Batches) > 1 {
		entry.Source = filepath.Dir(first.Path)
	}
	// A task that changed during a job matches only a row that ran the same versions of it.
	for task, checksums := range j.Checksums {
		entry.Versions[task] = board.Version{Scheme: first.Tool, Digest: checksums}
	}
	return entry
}

// ScoreEntries reads the score trees that were found in a source.
func (f Found) ScoreEntries(source string, rules *needlebench.Rules) (entries []board.Entry, err error) {
	covered := map[string]bool{}
	for _, folder := range f.ScoreFolders {
		tree := filepath.Dir(folder)
		if folder == source || tree == filepath.Join(source, "runs") || tree == filepath.Clean(source) {
			tree = source
		}
		if covered[tree] {
			continue
		}
		covered[tree] = true
		read, err := needlebench.Read(tree, rules)
		if err != nil {
			return nil, err
		}
		entries = append(entries, read...)
	}
	return entries, nil
}
