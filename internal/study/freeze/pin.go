package freeze

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// pinMismatchError says that the source is not the pinned one.
type pinMismatchError struct{ Found digest.Hash }

func (e *pinMismatchError) Error() string { return "its SHA-256 is " + string(e.Found) }

// readPin returns the files of an archive or a folder whose hash is pinned. A folder's hash is its tree's.
func readPin(source string, pinned digest.Hash, batch *blob.Batch) (files tree.Tree, err error) {
	if paths.IsFolder(source) {
		files, err = tree.Scan(source, batch, nil)
		if err == nil && digest.Of(files.Encode()) != pinned {
			err = &pinMismatchError{digest.Of(files.Encode())}
		}
	} else {
		files, err = unpack(source, pinned, batch)
	}
	if err != nil {
		return nil, err
	}
	for name, entry := range files {
		if target := path.Join(path.Dir(name), entry.Target); entry.Kind == tree.Link && (path.IsAbs(entry.Target) || !filepath.IsLocal(target)) {
			return nil, fmt.Errorf("the link %q leads outside it, to something that is not pinned", name)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("it is empty")
	}
	return files, installPackage(files, batch)
}

// installPackage does what `npm install --offline --ignore-scripts` would: it links the package's commands.
func installPackage(files tree.Tree, batch *blob.Batch) error {
	if files["package.json"].Hash == "" {
		return nil
	}
	d, err := readPackageJSON(files, batch)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(d.Dependencies)), func(name string) bool {
		return files["node_modules/"+name].Kind != ""
	})
	if len(missing) > 0 {
		return fmt.Errorf("it depends on %s, which it does not bundle and which cannot be fetched offline", problem.Some(missing))
	}
	commands, err := d.commands(files)
	for name, script := range commands {
		if link := path.Join(manifest.InstallBin, name); files[link].Kind == "" {
			files.Put(link, tree.Entry{Kind: tree.Link, Target: "../" + script})
		}
	}
	return err
}

// packageJSON is a package.json.
type packageJSON struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Bin          jsontext.Value    `json:"bin"`
	Dependencies map[string]string `json:"dependencies"`
}

func readPackageJSON(files tree.Tree, batch *blob.Batch) (d packageJSON, err error) {
	if files["package.json"].Hash == "" {
		return d, errors.New("it has no package.json")
	}
	data, err := batch.Read(files["package.json"].Hash)
	if err == nil {
		err = json.Unmarshal(data, &d)
	}
	if err != nil {
		return d, fmt.Errorf("its package.json cannot be read: %w", err)
	}
	return d, nil
}

// commands maps each command to its script, which it makes executable.
func (d packageJSON) commands(files tree.Tree) (map[string]string, error) {
	declared, commands := map[string]string{}, map[string]string{}
	if only := ""; json.Unmarshal(d.Bin, &only) == nil && only != "" {
		declared[d.Name] = only
	} else {
		_ = json.Unmarshal(d.Bin, &declared) // it may have none
	}
	for name, script := range declared {
		script = path.Clean(script)
		entry := files[script]
		if entry.Hash == "" || path.Dir(path.Join(manifest.InstallBin, path.Base(name))) != manifest.InstallBin {
			return nil, fmt.Errorf("its command %q is %s, which it does not hold", name, script)
		}
		entry.Kind = tree.Executable
		files[script], commands[path.Base(name)] = entry, script
	}
	return commands, nil
}
