package freeze

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
)

// armJob is what an arm's setup has beyond a task's.
type armJob struct {
	Env map[string]string
	// Study is the folder in the mounts that stands for the study's own.
	Study string
}

// aroundSetup runs the command, and then caches what npx asks the registry about a package even if it is installed.
// A package that no registry has needs none of that.
const aroundSetup = `cd
/bin/sh -ec "$1"
cd .local/lib/node_modules 2>/dev/null || exit 0
for package in */package.json @*/*/package.json; do
	[ ! -f "$package" ] || npm cache add --fetch-retries=0 "$(node -p 'p = require(process.argv[1]); p.name + "@" + p.version' "./$package")" >/dev/null 2>&1 || :
done`

// prepare has the command run in HOME, and has installers write there without being told to.
func (j armJob) prepare(command *sandbox.Command, box *sandbox.Box, level sandbox.Level) {
	home, env := box.Home(), command.Env
	command.Argv = []string{"/bin/sh", "-ec", aroundSetup, "setup", command.Argv[len(command.Argv)-1]}
	maps.Copy(env, map[string]string{
		"npm_config_prefix": path.Join(home, ".local"), "npm_config_install_links": "true", "npm_config_update_notifier": "false",
		"PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_NO_CACHE_DIR": "1", "PYTHONUSERBASE": path.Join(home, ".local"),
	})
	// Elsewhere pip turns to HOME by itself, since it cannot write to the system's folders.
	if level == sandbox.Process {
		env["PIP_USER"] = "1"
	}
	env["PATH"] = box.Env()["PATH"]
	maps.Copy(env, j.Env)
	for _, folder := range agent.ToolFolders {
		env["PATH"] = path.Join(home, folder) + ":" + env["PATH"]
	}
	if j.Study != "" {
		env["PAIRCHECK_STUDY"] = path.Join(box.Mount(box.HostWorkspace(), sandbox.Mounts), j.Study)
	}
}

// registryVariables are those of mirrorVariables by which npx and uvx look in their caches.
var registryVariables = []string{"NPM_CONFIG_REGISTRY", "npm_config_registry", "UV_INDEX_URL", "UV_DEFAULT_INDEX"}

// finishHome makes what an arm's setup left fit for any attempt's HOME.
func finishHome(files tree.Tree, box *sandbox.Box, written *blob.Batch) error {
	if len(files) == 0 {
		return nil
	}
	notes, home := agent.SetupNotes{Registries: map[string]string{}}, box.Home()
	for _, name := range registryVariables {
		if address, err := url.Parse(os.Getenv(name)); err == nil && address.Host != "" {
			address.User = nil
			notes.Registries[name] = address.String()
		}
	}
	for _, name := range files.Paths() {
		entry := files[name]
		if entry.Kind == tree.Link && paths.Within(entry.Target, home) {
			entry.Target, _ = filepath.Rel(path.Dir(path.Join(home, name)), entry.Target) // both are absolute
		}
		if home != sandbox.Home && entry.Hash != "" && entry.Size <= maxHelperBytes {
			content, err := written.Read(entry.Hash)
			if err != nil {
				return err
			}
			if bytes.Contains(content, []byte(home)) && !bytes.Contains(content, []byte{0}) {
				content = bytes.ReplaceAll(content, []byte(home), []byte(sandbox.Home))
				entry.Hash, entry.Size, notes.NamingHome = written.AddBytes(content), int64(len(content)), append(notes.NamingHome, name)
			}
		}
		files[name] = entry
	}
	encoded, err := json.Marshal(notes, json.Deterministic(true))
	files.Put(agent.SetupNotesFile, tree.Entry{Kind: tree.File, Hash: written.AddBytes(encoded), Size: int64(len(encoded))})
	return err
}

// checkSetupsShow refuses a `home` that would hide what an arm's setup wrote, such as the settings with a tool's hook.
func (f *freezer) checkSetupsShow(arms []frozenArm) {
	for _, arm := range arms {
		if arm.Setup == nil {
			continue
		}
		// A run that is resumed has passed this check, and may not have these trees at hand.
		installed, _ := tree.Load(f.Inputs, arm.Setup.Home)
		own, _ := tree.Load(f.Inputs, arm.home)
		for _, name := range own.Paths() {
			hidden := installed[name].Hash != "" && installed[name].Hash != own[name].Hash
			if hidden && !paths.WithinAny(name, arm.recipe.RemovedFromHome()) {
				f.problems.At(arm.source.Pos("setup"), fmt.Sprintf("the setup of arm %q writes ~/%s, which its `home` would replace", arm.Name, name),
					"take that file out of `home`, and give any settings in it as `settings`; to replace it on purpose, list it in `remove`")
			}
		}
	}
}
