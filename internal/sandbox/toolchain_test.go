package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/paths"
)

// home makes a home folder with files, and links written "name>target".
func home(t *testing.T, layout string) string {
	root := paths.Real(t.TempDir())
	for item := range strings.FieldsSeq(layout + " .ssh/id .npmrc .local/share/keyrings/login") {
		name, target, isLink := strings.Cut(item, ">")
		name = filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if isLink {
			err = errors.Join(err, os.Symlink(strings.ReplaceAll(target, "~", root), name))
		} else {
			err = errors.Join(err, os.WriteFile(name, nil, 0o700))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func find(root, path string) Toolchain {
	env := map[string]string{"HOME": root, "PATH": strings.ReplaceAll(path, "~", root), "API_KEY": "made-up"}
	return findToolchain(func(name string) string { return env[name] }, []string{root + "/tasks"})
}

func TestExposesToolchainsAndNothingElseOfHome(t *testing.T) {
	for name, c := range map[string]struct{ layout, path, want string }{
		"nvm": {".nvm/v22/bin/node .nvm/v22/lib/node_modules/npm/cli.js .nvm/v22/etc/npmrc .nvm/v22/bin/npm>../lib/node_modules/npm/cli.js .nvm/v20/bin/node",
			"~/.nvm/v22/bin", ".nvm/v22/bin .nvm/v22/lib"},
		"rbenv":      {".rbenv/shims/gem .rbenv/rbenv.d/exec/gem-rehash.bash", "~/.rbenv/shims", ".rbenv/shims"},
		"pyenv hook": {".pyenv/shims/pip .pyenv/pyenv.d/exec/pip-rehash.bash", "~/.pyenv/shims", ".pyenv/shims"},
		"pyenv":      {".pyenv/shims/python .pyenv/libexec/pyenv .pyenv/versions/3/bin/python .pyenv/cache/x", "~/.pyenv/shims", ".pyenv/libexec .pyenv/shims .pyenv/versions"},
		"npm prefix": {"npm/lib/node_modules/a/cli.js npm/etc/npmrc bin/a>~/npm/lib/node_modules/a/cli.js lib/notes", "~/bin", "bin npm/lib/node_modules"},
		"pipx": {"v/bin/black v/lib/x v/pyvenv.cfg v/notes v/bin/python>~/py/bin/python py/bin/python py/lib/x .local/bin/black>~/v/bin/black",
			"~/.local/bin", ".local/bin py/bin py/lib v/bin v/lib v/pyvenv.cfg"},
		"cargo":            {".cargo/bin/cargo .cargo/credentials.toml .rustup/toolchains/x", "~/.cargo/bin", ".cargo/bin .rustup"},
		"go":               {"sdk/bin/go sdk/pkg/tool/x go/bin/lint go/src/private", "~/sdk/bin:~/go/bin", "go/bin sdk"},
		"a linked script":  {"project/tool project/.env bin/tool>../project/tool bin/up>.. bin/loop>loop", "~/bin", "bin project/tool"},
		"a moved .local":   {"disk/bin/a .local>disk", "~/.local/bin", ".local/bin disk/bin"},
		"home on PATH":     {"alias>~ tool/bin/a tool/lib>~", "~:~/..:~/alias:~/tool/bin", "tool/bin"},
		"forbidden folder": {"tasks/bin/check bin/check>../tasks/bin/check alias>tasks/bin", "~/tasks/bin:~/alias:~/bin", "bin"},
	} {
		root := home(t, c.layout)
		if got := strings.ReplaceAll(strings.Join(find(root, c.path).Exposed, " "), root+"/", ""); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestKeepsTheUsablePathAndTellsManagersWhereTheyLive(t *testing.T) {
	root := home(t, ".pyenv/shims/python bin/a tasks/a")
	set := find(root, "~/bin/::.:relative:~/missing:~/tasks:~/.pyenv/shims:~/bin")
	if diff := cmp.Diff([]string{root + "/bin", root + "/.pyenv/shims"}, set.Path) + cmp.Diff(map[string]string{"PYENV_ROOT": root + "/.pyenv"}, set.Env); diff != "" {
		t.Error(diff)
	}
}
