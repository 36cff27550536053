package freeze

import (
	"fmt"
	"path"
	"path/filepath"

	"paircheck/internal/base/digest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// Package is an npm tarball, and what it must be.
type Package struct {
	File, Name, Version string
	SHA256              digest.Hash
}

// Modules returns the node_modules folder that `npm install --offline --ignore-scripts` makes of packages
// which depend only on each other, at exact versions.
func Modules(packages []Package, batch *blob.Batch) (tree.Tree, error) {
	modules, versions := tree.Tree{}, map[string]string{}
	for _, p := range packages {
		versions[p.Name] = p.Version
	}
	for _, p := range packages {
		if err := p.addTo(modules, versions, batch); err != nil {
			return nil, fmt.Errorf("%s: %w", path.Base(p.File), err)
		}
	}
	return modules, nil
}

func (p Package) addTo(modules tree.Tree, versions map[string]string, batch *blob.Batch) error {
	files, err := unpack(p.File, p.SHA256, batch)
	if err != nil {
		return err
	}
	for name, entry := range files {
		if entry.Kind == tree.Link {
			return fmt.Errorf("it holds the link %q, which npm would drop", name)
		}
	}
	d, err := readPackageJSON(files, batch)
	if err != nil {
		return err
	}
	if d.Name != p.Name || d.Version != p.Version || !filepath.IsLocal(p.Name) || path.Clean(p.Name) != p.Name {
		return fmt.Errorf("it is %s@%s, and should be a package %s@%s", d.Name, d.Version, p.Name, p.Version)
	}
	for name, version := range d.Dependencies {
		if given, found := versions[name]; !found || given != version {
			return fmt.Errorf("it depends on %s@%s, which is not exactly one of the packages", name, version)
		}
	}
	commands, err := d.commands(files)
	if err != nil {
		return err
	}
	modules.Graft(p.Name, files)
	for name, script := range commands {
		if modules[".bin/"+name].Kind != "" {
			return fmt.Errorf("another package has its command %q", name)
		}
		modules.Put(".bin/"+name, tree.Entry{Kind: tree.Link, Target: path.Join("..", p.Name, script)})
	}
	return nil
}
