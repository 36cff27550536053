package freeze

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// snapshotAgent hashes an executable into batch, and returns its tree and its path in it.
// A script in an npm package brings that package and all it depends on; anything else stands alone.
func snapshotAgent(executable string, batch *blob.Batch) (files tree.Tree, path string, err error) {
	name := filepath.Base(executable)
	executable = shimTarget(paths.Real(executable))
	if folder, inPackage := packageOf(executable); inPackage && bytes.HasPrefix(head(executable), []byte("#!")) {
		return snapshotPackages(folder, executable, batch)
	}
	entry := tree.Entry{Kind: tree.Executable}
	entry.Hash, entry.Size, err = batch.Add(blob.File(executable))
	files = tree.Tree{}
	files.Put(name, entry)
	return files, name, err
}

// head returns enough of a file to hold a whole shim.
func head(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return start
}

var shimCall = lazy.Regexp(`(?s)^#!/bin/sh\nbasedir=.*"\$basedir/([^"]+)" +"\$@"`)

// shimTarget returns the program that a shim starts. pnpm writes such scripts where npm makes links.
func shimTarget(path string) string {
	if call := shimCall().FindSubmatch(head(path)); call != nil {
		if target := filepath.Join(filepath.Dir(path), string(call[1])); paths.Exists(target) {
			return paths.Real(target)
		}
	}
	return path
}

// packageOf returns the npm package that holds a path.
func packageOf(path string) (folder string, found bool) {
	const modules = "/node_modules/"
	at := strings.LastIndex(path, modules)
	if at < 0 {
		return "", false
	}
	parts := strings.Split(path[at+len(modules):], "/")
	name := parts[0]
	if strings.HasPrefix(name, "@") && len(parts) > 1 {
		name += "/" + parts[1]
	}
	folder = path[:at] + modules + name
	return folder, paths.Exists(filepath.Join(folder, "package.json"))
}

// snapshotPackages keeps each package at its place below the outermost node_modules, so Node finds the same ones.
func snapshotPackages(first, executable string, batch *blob.Batch) (tree.Tree, string, error) {
	root, _, _ := strings.Cut(first, "/node_modules/")
	inTree := func(path string) string { return strings.TrimPrefix(path, root+"/") }
	files, seen := tree.Tree{}, map[string]bool{}
	for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		if seen[folder] {
			continue
		}
		seen[folder] = true
		if target := paths.Real(folder); target != folder && paths.Within(target, root) { // as pnpm lays them out
			relative, _ := filepath.Rel(filepath.Dir(folder), target)
			files.Put(inTree(folder), tree.Entry{Kind: tree.Link, Target: relative})
			queue = append(queue, target)
			continue
		}
		if _, nested := files[inTree(folder)+"/package.json"]; !nested {
			content, err := tree.Scan(folder, batch, nil)
			if err != nil {
				return nil, "", err
			}
			files.Graft(inTree(folder), content)
		}
		queue = append(queue, dependencies(folder, root)...)
	}
	return files, inTree(executable), nil
}

// dependencies returns the installed ones; those for other platforms are not.
func dependencies(folder, root string) []string {
	var description struct {
		Required map[string]string `json:"dependencies"`
		Optional map[string]string `json:"optionalDependencies"`
		Peers    map[string]string `json:"peerDependencies"`
	}
	data, _ := os.ReadFile(filepath.Join(folder, "package.json"))
	_ = json.Unmarshal(data, &description) // one that Node cannot read shows when the agent is first started
	var found []string
	for _, names := range []map[string]string{description.Required, description.Optional, description.Peers} {
		for _, name := range slices.Sorted(maps.Keys(names)) {
			for above := folder; filepath.IsLocal(name) && above != "/" && paths.Within(above, root); above = filepath.Dir(above) {
				if candidate := filepath.Join(above, "node_modules", name); paths.IsFolder(candidate) {
					found = append(found, candidate)
					break
				}
			}
		}
	}
	return found
}
