package frozen

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"paircheck/internal/base/problem"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/interop/contextguard"
)

const modulesFolder = "node_modules"

// modules is the installed candidate. The plan puts it inside every arm's workspace, so it cannot be an arm's `install`.
type modules struct {
	files tree.Tree
	blobs *blob.Batch
}

// guard runs before each checker. Its status 2 is a fault: the attempt did not run the candidate that was frozen.
const guard = `import hashlib, json, os, sys

with open(os.path.join(os.path.dirname(__file__), "candidate.json")) as file:
    frozen = json.load(file)
found = {}
for folder, folders, files in os.walk("node_modules"):
    for path in (os.path.join(folder, name) for name in folders + files):
        if os.path.islink(path):
            found[path] = os.readlink(path)
        elif os.path.isfile(path) and (path in frozen or os.path.basename(folder) != "__pycache__"):
            with open(path, "rb") as file:
                found[path] = hashlib.sha256(file.read()).hexdigest()
changed = sorted({path for path, _ in found.items() ^ frozen.items()})
if changed:
    sys.exit("the candidate was modified: " + ", ".join(changed[:5]))
`

// install adds the candidate and its guard to each task, and returns the links that are still to be made.
func (m modules) install(study *contextguard.Translation, tasks []contextguard.Task) (links map[string]string, _ error) {
	links = map[string]string{}
	for _, task := range tasks {
		folder, inventory := path.Join("tasks", contextguard.NativeName(task.ID)), map[string]string{}
		workspace := path.Join(folder, "workspace")
		taken := task.FixtureTree == ""
		for name := range study.Files {
			taken = taken || strings.HasPrefix(name+"/", path.Join(workspace, modulesFolder)+"/")
		}
		if taken {
			return nil, problem.New(fmt.Sprintf("task %s needs a fixture_tree without %s, since the candidate goes there", task.ID, modulesFolder), "correct the task")
		}
		for name, entry := range m.files {
			name = path.Join(modulesFolder, name)
			if entry.Kind == tree.Link {
				inventory[name], links[path.Join(workspace, name)] = entry.Target, entry.Target
			} else if entry.Kind != tree.Folder {
				data, err := m.blobs.Read(entry.Hash)
				if err != nil {
					return nil, err
				}
				inventory[name], study.Files[path.Join(workspace, name)] = string(entry.Hash), contextguard.TranslatedFile{Data: data, Executable: entry.Kind == tree.Executable}
			}
		}
		check := study.Files[path.Join(folder, "check")]
		check.Data = bytes.Replace(check.Data, []byte("\n"), []byte("\npython3 -IS \"$(dirname \"$0\")/candidate.py\" || exit 2\n"), 1)
		study.Files[path.Join(folder, "check")] = check
		study.Files[path.Join(folder, "candidate.py")] = contextguard.TranslatedFile{Data: []byte(guard)}
		study.Files[path.Join(folder, "candidate.json")] = contextguard.TranslatedFile{Data: canonical(inventory)}
	}
	return links, nil
}
