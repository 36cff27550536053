// Package starter writes a first study, and holds the tasks and instruction files of the bundled one.
package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

//go:embed all:tasks
var tasks embed.FS

// checkHelpers is copied into every task, so that each folder stands alone.
//
//go:embed checklib.sh
var checkHelpers []byte

//go:embed arms/baseline.md
var baselineInstructions []byte

//go:embed arms/lean.md
var leanInstructions []byte

func Tasks() []string {
	entries, err := tasks.ReadDir("tasks")
	if err != nil {
		panic(err) // The compiler has checked that the folder is embedded.
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// writeTasks writes a folder for each starter task into dir.
// If a different file is in the place of one of theirs, it writes nothing and says so.
func writeTasks(dir string) error {
	files := []file{{"long-log/workspace/logs/worker.log", workerLog()}}
	for _, task := range Tasks() {
		files = append(files, file{path.Join(task, "checklib.sh"), checkHelpers})
	}
	err := fs.WalkDir(tasks, "tasks", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := tasks.ReadFile(name)
		files = append(files, file{strings.TrimPrefix(name, "tasks/"), content})
		return err
	})
	if err != nil {
		return fmt.Errorf("read the starter tasks: %w", err)
	}
	return writeAll(dir, files)
}

// writeArms writes a wordy instruction file as dir/baseline/fileName, and a short one with the
// same rules as dir/lean/fileName. Like writeTasks, it replaces nothing.
func writeArms(dir, fileName string) error {
	return writeAll(dir, []file{
		{path.Join("baseline", fileName), baselineInstructions},
		{path.Join("lean", fileName), leanInstructions},
	})
}
