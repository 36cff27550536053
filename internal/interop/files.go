package interop

import (
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/report/board"
)

// FilesOf returns the files that ReadResults may have read for the entries: each cell's own, and the one that goes with it.
func FilesOf(entries []board.Entry) (files []string) {
	for _, entry := range entries {
		for _, c := range entry.Cells {
			files = append(files, c.Source)
			if stem, isScore := strings.CutSuffix(c.Source, ".score.json"); isScore {
				files = append(files, stem+".samples.json")
			} else if filepath.Base(c.Source) == "result.json" {
				files = append(files, filepath.Join(filepath.Dir(c.Source), "config.json"))
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
