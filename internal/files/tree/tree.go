// Package tree describes a folder by its content, so that it can be hashed, combined and written again.
package tree

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"paircheck/internal/base/digest"
)

// Kind is what an entry is. Like git, a tree keeps no mode but the executable bit.
type Kind string

const (
	Folder     Kind = "d"
	File       Kind = "f"
	Executable Kind = "x"
	Link       Kind = "l"
)

// Entry is one name in a tree.
type Entry struct {
	Kind Kind
	// Hash and Size are set for a file, and Target for a link.
	Hash   digest.Hash
	Size   int64
	Target string
}

// Tree maps relative, slash-separated paths to entries. Every entry's parents are in it as folders.
type Tree map[string]Entry

// Paths returns the paths in order, each folder before its content.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Put adds an entry and the folders above it.
func (t Tree) Put(name string, entry Entry) {
	t[name] = entry
	for parent := path.Dir(name); parent != "." && t[parent].Kind != Folder; parent = path.Dir(parent) {
		t[parent] = Entry{Kind: Folder}
	}
}

// Graft adds another tree as the folder name.
func (t Tree) Graft(name string, branch Tree) {
	t.Put(name, Entry{Kind: Folder})
	for below, entry := range branch {
		t[name+"/"+below] = entry
	}
}

// Without returns the tree less the paths that drop accepts, and all below them.
func (t Tree) Without(drop func(name string) bool) Tree {
	kept := make(Tree, len(t))
	for _, name := range t.Paths() {
		if parent := path.Dir(name); (parent == "." || kept[parent].Kind == Folder) && !drop(name) {
			kept[name] = t[name]
		}
	}
	return kept
}

// Only returns the paths that keep accepts, with the folders above them.
func (t Tree) Only(keep func(name string) bool) Tree {
	kept := Tree{}
	for name, entry := range t {
		if keep(name) {
			kept.Put(name, entry)
		}
	}
	return kept
}

// Overlay returns the tree with top laid over it. Folders merge; anything else replaces.
func (t Tree) Overlay(top Tree) Tree {
	merged := t.Without(func(name string) bool {
		above, covered := top[name]
		return covered && (above.Kind != Folder || t[name].Kind != Folder)
	})
	maps.Copy(merged, top)
	return merged
}

// Differences returns, in order, the paths that only one tree has or that hold something else in each.
func Differences(a, b Tree) []string {
	var names []string
	for name, entry := range a {
		if b[name] != entry {
			names = append(names, name)
		}
	}
	for name := range b {
		if _, shared := a[name]; !shared {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

const header = "paircheck.tree.v1\n"

// Encode returns the tree's one stored form. It is not JSON because a file's name may be any bytes.
func (t Tree) Encode() []byte {
	text := []byte(header)
	for _, name := range t.Paths() {
		entry := t[name]
		text = fmt.Appendf(text, "%s\t%s\t%d\t%+q\t%+q\n", entry.Kind, entry.Hash, entry.Size, name, entry.Target)
	}
	return text
}

// Decode reads what Encode wrote. It refuses a tree that would write outside its folder.
func Decode(data []byte) (Tree, error) {
	body, ok := bytes.CutPrefix(data, []byte(header))
	if !ok {
		return nil, fmt.Errorf("not a %s", strings.TrimSpace(header))
	}
	decoded := Tree{}
	for line := range strings.Lines(string(body)) {
		name, entry, ok := decodeLine(strings.TrimSuffix(line, "\n"))
		_, repeated := decoded[name]
		if parent := path.Dir(name); !ok || repeated || (parent != "." && decoded[parent].Kind != Folder) {
			return nil, fmt.Errorf("bad entry in a tree: %.200q", line)
		}
		decoded[name] = entry
	}
	return decoded, nil
}

func decodeLine(line string) (name string, entry Entry, ok bool) {
	fields := strings.Split(line, "\t")
	if len(fields) != 5 {
		return "", Entry{}, false
	}
	size, sizeErr := strconv.ParseInt(fields[2], 10, 64)
	name, nameErr := strconv.Unquote(fields[3])
	target, targetErr := strconv.Unquote(fields[4])
	entry = Entry{Kind(fields[0]), digest.Hash(fields[1]), size, target}
	known := slices.Contains([]Kind{Folder, File, Executable, Link}, entry.Kind)
	local := name == path.Clean("/" + name)[1:] && name != "" && !strings.ContainsRune(name, 0)
	stored := entry.Hash.Valid() == (entry.Kind == File || entry.Kind == Executable)
	return name, entry, sizeErr == nil && nameErr == nil && targetErr == nil && known && local && stored
}

// Reader gives blobs by hash.
type Reader interface {
	Read(digest.Hash) ([]byte, error)
}

// Load reads a stored tree. The empty hash is the empty tree.
func Load(blobs Reader, hash digest.Hash) (Tree, error) {
	if hash == "" {
		return Tree{}, nil
	}
	data, err := blobs.Read(hash)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}
