package gitrepo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// applyRules returns the files' attributes under a commit's .gitattributes, and has git convert those that need it.
// Git is asked only about what is new, so a neighbouring commit costs little.
func (s *Source) applyRules(ctx context.Context, objects *store, rules, files []listed) (map[string]attributes, error) {
	if len(rules) == 0 {
		return map[string]attributes{}, nil
	}
	key := indexLines(rules)
	if s.attributes[key] == nil {
		s.attributes[key] = map[string]attributes{}
	}
	attributesOf := s.attributes[key]
	var unasked []string
	for _, file := range files {
		if _, asked := attributesOf[file.name]; !asked {
			unasked = append(unasked, file.name)
		}
	}
	if len(unasked) > 0 {
		err := withIndex(ctx, objects, rules, func(git isolated) error {
			found, err := git.askAttributes(ctx, unasked)
			maps.Copy(attributesOf, found)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var unconverted []listed
	for _, file := range files {
		if asked := attributesOf[file.name]; asked.converts() && file.isFile() && s.known[version{file.mode, file.object, asked}] == (outcome{}) {
			unconverted = append(unconverted, file)
		}
	}
	if len(unconverted) == 0 {
		return attributesOf, nil
	}
	return attributesOf, withIndex(ctx, objects, slices.Concat(rules, unconverted), func(git isolated) error {
		return git.checkOutEach(ctx, unconverted, func(file listed, written string) error {
			kept, err := s.converted.keep(written)
			if err != nil {
				return err
			}
			entry, err := addFile(s.batch, file, func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(kept.Outer())), nil })
			if err == nil {
				s.known[version{file.mode, file.object, attributesOf[file.name]}] = outcome{entry: entry}
			}
			return err
		})
	})
}

// withIndex lends a temporary repository that has the files in its index, and none of the settings of the one that they are from.
func withIndex(ctx context.Context, objects *store, files []listed, use func(isolated) error) error {
	common, err := objects.commonFolder(ctx)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", temporaryPattern)
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	settings := config
	if len(files[0].object) == sha256Digits {
		settings += "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	if err := create(folder, settings); err != nil {
		return err
	}
	git := isolated{folder: folder, variables: []string{"GIT_OBJECT_DIRECTORY=" + filepath.Join(common, "objects")}}
	if err := git.addToIndex(ctx, files); err != nil {
		return err
	}
	return use(git)
}

const (
	temporaryPattern = "paircheck-git-"
	sha256Digits     = 64
)

func indexLines(files []listed) string {
	var lines strings.Builder
	for _, file := range files {
		lines.WriteString(file.mode + " " + file.object + "\t" + file.name + "\x00")
	}
	return lines.String()
}

func (g isolated) addToIndex(ctx context.Context, files []listed) error {
	_, err := g.run(ctx, indexLines(files), "update-index", "-z", "--index-info")
	return err
}

// checkOutEach has git write files of the index under temporary names, which are gone once they have been visited.
func (g isolated) checkOutEach(ctx context.Context, files []listed, visit func(file listed, written string) error) error {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.name
	}
	answer, err := g.run(ctx, terminated(names), "checkout-index", "--temp", "-z", "--stdin")
	if err != nil {
		return err
	}
	lines := strings.Split(string(answer), "\x00")
	if len(lines) != len(files)+1 {
		return fmt.Errorf("git checked out %d files of %d", len(lines)-1, len(files))
	}
	for i, file := range files {
		name, _, _ := strings.Cut(lines[i], "\t")
		written := filepath.Join(g.folder, name)
		if err := visit(file, written); err != nil {
			return err
		}
		if err := os.Remove(written); err != nil {
			return err
		}
	}
	return nil
}
