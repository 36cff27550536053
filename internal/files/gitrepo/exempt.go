package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/files/blob"
)

// exemptFromRules keeps .gitattributes in force, as in a developer's checkout, except for the files that git would refuse
// or not give back as they are: an arm's, say, or a submodule's, which had rules of its own. No filter applies, or
// a Git LFS that the system has would take every one of its files for changed.
func (g isolated) exemptFromRules(ctx context.Context) error {
	if !hasRules(g.folder) {
		return nil
	}
	suspects, err := g.convertible(ctx)
	if err != nil {
		return err
	}
	altered, err := g.altered(ctx, suspects)
	if err != nil {
		return err
	}
	rules := "* -filter\n"
	for _, name := range altered {
		rules += Quote("/"+globEscaper.Replace(name)) + " -text -ident !eol !working-tree-encoding\n"
	}
	info := filepath.Join(g.folder, ".git", "info")
	if err := os.MkdirAll(info, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(info, "attributes"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(rules)
	return errors.Join(err, file.Close())
}

func hasRules(folder string) (found bool) {
	_ = filepath.WalkDir(folder, func(name string, _ fs.DirEntry, _ error) error {
		found = isRules(name)
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// convertible returns the files that git might change, on the way in or out.
func (g isolated) convertible(ctx context.Context) ([]string, error) {
	listing, err := g.run(ctx, "", append([]string{"ls-files", "-z", "--cached", "--others", "--eol"}, allPaths...)...)
	if err != nil {
		return nil, err
	}
	var names []string
	losesCR := map[string]bool{}
	for line := range strings.SplitSeq(string(listing), "\x00") {
		description, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(description) // the line ends in the index and in the file, and the rule
		if len(fields) < 3 || fields[1] == "w/" {
			continue // no regular file
		}
		ends, rule := fields[1], fields[2]
		names = append(names, name)
		losesCR[name] = strings.HasPrefix(rule, "attr/text") && (ends == "w/crlf" || ends == "w/mixed") || rule == "attr/text" && ends == "w/-text"
	}
	attributesOf, err := g.askAttributes(ctx, names)
	return slices.DeleteFunc(names, func(name string) bool {
		asked := attributesOf[name]
		asked.filter = ""
		return !asked.converts() && !losesCR[name]
	}), err
}

// altered adds files to an index of their own, and returns those that do not come back the same.
func (g isolated) altered(ctx context.Context, names []string) (altered []string, err error) {
	var added []listed
	for len(names) > 0 {
		var lines strings.Builder
		for _, name := range names {
			lines.WriteString(Quote(name) + "\n")
		}
		answer, err := g.run(ctx, lines.String(), "hash-object", "-w", "--stdin-paths")
		for _, object := range strings.Fields(string(answer)) {
			added, names = append(added, listed{"100644", object, names[0]}), names[1:]
		}
		if ctx.Err() != nil || len(names) == 0 && err != nil {
			return nil, err
		}
		// Git stops at a file that is not in the encoding that it should have.
		if len(names) > 0 {
			altered, names = append(altered, names[0]), names[1:]
		}
	}
	if len(added) == 0 {
		return altered, nil
	}
	const index = ".git/trial-index"
	defer os.Remove(filepath.Join(g.folder, index))
	g.variables = []string{"GIT_INDEX_FILE=" + index}
	if err := g.addToIndex(ctx, added); err != nil {
		return nil, err
	}
	err = g.checkOutEach(ctx, added, func(file listed, written string) error {
		before, _, beforeErr := blob.File(filepath.Join(g.folder, file.name)).Hash()
		after, _, afterErr := blob.File(written).Hash()
		if before != after {
			altered = append(altered, file.name)
		}
		return errors.Join(beforeErr, afterErr)
	})
	return altered, err
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// Quote writes any name so that git reads it from a line. The escapes are octal, since git cannot read all of Go's.
func Quote(name string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}
