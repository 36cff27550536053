package freeze

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

const shim = `#!/bin/sh
basedir=$(dirname "$(echo "$0" | sed -e 's,\\,/,g')")
if [ -x "$basedir/node" ]; then
  exec "$basedir/node"  "$basedir/../a/cli" "$@"
else
  exec node  "$basedir/../a/cli" "$@"
fi
`

// In names, N stands for node_modules and P for package.json.
var spell = strings.NewReplacer("N", "node_modules", "P", "package.json").Replace

func TestSnapshot(t *testing.T) {
	const script, needsB = "#!/usr/bin/env node\n", `{"dependencies": {"b": "1"}}`
	for name, c := range map[string]struct {
		layout             map[string]string
		start, path, files string
	}{
		"binary":              {map[string]string{"bin/a": "->../v/1.0", "v/1.0": "\x7fELF", "v/other": ""}, "bin/a", "a", "a"},
		"binary in a package": {map[string]string{"N/a/cli": "\x7fELF", "N/a/P": needsB, "N/b/P": "{}"}, "N/a/cli", "cli", "cli"},
		"nested": {map[string]string{"bin/a": "->../lib/N/@s/a/cli", "lib/N/@s/a/cli": script, "lib/N/@s/a/P": needsB,
			"lib/N/@s/a/N/b/P": `{"peerDependencies": {"c": "1"}}`, "lib/N/b/P": "{}", "lib/N/c/P": "{}"},
			"bin/a", "N/@s/a/cli", "N/@s/a/cli N/@s/a/N/b/P N/@s/a/P N/c/P"},
		"hoisted, with a cycle": {map[string]string{"N/.bin/a": "->../a/cli", "N/a/cli": script, "N/a/P": needsB, "N/unused/P": "{}", "private/P": "{}",
			"N/b/P": `{"dependencies": {"a": "1", "../private": "1"}, "optionalDependencies": {"linux": "1", "windows": "1"}}`, "N/linux/P": "{}"},
			"N/.bin/a", "N/a/cli", "N/a/cli N/a/P N/b/P N/linux/P"},
		"pnpm": {map[string]string{"N/.bin/a": shim, "N/a": "->.pnpm/a@1/N/a", "N/.pnpm/a@1/N/a/cli": script, "N/.pnpm/a@1/N/a/P": needsB,
			"N/.pnpm/a@1/N/b": "->../../b@1/N/b", "N/.pnpm/b@1/N/b/P": "{}", "N/.pnpm/b@2/N/b/P": "{}"},
			"N/.bin/a", "N/.pnpm/a@1/N/a/cli", "N/.pnpm/a@1/N/a/cli N/.pnpm/a@1/N/a/P N/.pnpm/a@1/N/b../../b@1/N/b N/.pnpm/b@1/N/b/P"},
	} {
		root, layout := t.TempDir(), fstest.MapFS{}
		for file, content := range c.layout {
			layout[spell(file)] = &fstest.MapFile{Data: []byte(content), Mode: 0o755}
			if target, isLink := strings.CutPrefix(content, "->"); isLink {
				layout[spell(file)] = &fstest.MapFile{Data: []byte(spell(target)), Mode: fs.ModeSymlink}
			}
		}
		if err := os.CopyFS(root, layout); err != nil {
			t.Fatal(err)
		}
		files, path, err := snapshotAgent(root+"/"+spell(c.start), &blob.Batch{})
		var got []string
		for _, file := range files.Paths() {
			if files[file].Kind != tree.Folder {
				got = append(got, file+files[file].Target)
			}
		}
		if err != nil || path != spell(c.path) || files[path].Kind != tree.Executable || strings.Join(got, " ") != spell(c.files) {
			t.Errorf("%s: got %s in %q, %v", name, path, got, err)
		}
		if _, err := tree.Decode(files.Encode()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSnapshotOfNothingFails(t *testing.T) {
	if _, _, err := snapshotAgent(t.TempDir()+"/missing", &blob.Batch{}); err == nil {
		t.Error("no error")
	}
}
