package gitrepo

import (
	"context"
	"path"
	"slices"
	"strings"
)

// attributes is what .gitattributes asks of a path's checkout. The zero value asks for the stored bytes.
type attributes struct {
	// text is set only with crlf, since it decides which files get those line ends.
	text, encoding, filter string
	crlf, ident            bool
}

// converts reports whether git changes the file by itself, with no other program.
func (a attributes) converts() bool { return a.filter == "" && a != attributes{} }

func isRules(name string) bool { return path.Base(name) == ".gitattributes" }

// askAttributes reads the rules from the working tree, or else from the index.
func (g isolated) askAttributes(ctx context.Context, names []string) (map[string]attributes, error) {
	asked := []string{"text", "crlf", "eol", "ident", "working-tree-encoding", "filter"}
	answer, err := g.run(ctx, terminated(names), append([]string{"check-attr", "-z", "--stdin"}, asked...)...)
	found := make(map[string]attributes, len(names))
	// Each answer is a path, an attribute and its value.
	for fields := range slices.Chunk(strings.Split(string(answer), "\x00"), 3*len(asked)) {
		if len(fields) < 3*len(asked) {
			break
		}
		value := func(attribute string) string { return fields[3*slices.Index(asked, attribute)+2] }
		name := func(attribute string) string {
			if slices.Contains([]string{"unspecified", "unset", "set"}, value(attribute)) {
				return ""
			}
			return value(attribute)
		}
		a := attributes{encoding: name("working-tree-encoding"), filter: name("filter"), ident: value("ident") == "set"}
		if value("eol") == "crlf" && value("text") != "unset" {
			a.crlf, a.text = true, value("text")+" "+value("crlf") // crlf is the old name of text
		}
		found[fields[0]] = a
	}
	return found, err
}

// terminated is a list as git's -z reads it.
func terminated(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\x00") + "\x00"
}
