package study

import (
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/yamlfile"
)

// Install is a tool under test, pinned by its hash and the commit that it was built from.
type Install struct {
	// Path is absolute, or empty if the arm installs nothing.
	Path   string
	SHA256 digest.Hash
	Commit string
}

var commitHash = lazy.Regexp(`^[0-9a-f]{7,64}$`)

func (s *Study) readInstall(n yamlfile.Node, install *Install) {
	n.Map(yamlfile.Keys{
		"path":   func(n yamlfile.Node) { install.Path = paths.From(s.Dir, n.Text()) },
		"sha256": func(n yamlfile.Node) { install.SHA256 = digest.Hash(strings.ToLower(n.Text())) },
		"commit": func(n yamlfile.Node) { install.Commit = strings.ToLower(n.Text()) },
	})
	// A missing sha256 is reported once the source has been hashed, so the error can give it.
	switch {
	case !paths.Exists(install.Path):
		n.Fail("install needs the path of an archive or a folder that exists", "write `install: {path: tool.tgz, sha256: ..., commit: ...}`")
	case !commitHash().MatchString(install.Commit):
		n.Fail("install needs the commit that the tool was built from", "add `commit:` with its hash")
	}
}
