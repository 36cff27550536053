package inspect

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/redact"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
)

const (
	// maxChanged bounds a file that is compared, and maxChangedFiles how many are.
	maxChanged      = 1 << 20
	maxChangedFiles = 50
	maxTree         = 64 << 20
)

// Change returns how an arm differs from the control, as a diff of their prompts, settings and files on the first task.
// It is false if the source does not hold the run's inputs.
func (s *Source) Change(arm int) (diff string, held bool, _ error) {
	m := &s.Run.Manifest
	if s.Inputs == nil || m.Transcripts != manifest.Full {
		return "", false, nil
	}
	task, sides := m.Tasks[0], [2]int{0, arm}
	wanted := []digest.Hash{task.Workspace}
	for _, i := range sides {
		wanted = append(wanted, task.Specs[i].Prompt, task.Specs[i].Recipe, m.Arms[i].Files, m.Arms[i].Home, m.Arms[i].Mounts)
	}
	inputs, err := s.readInputs(wanted, maxTree)
	if _, held := inputs[task.Specs[arm].Recipe]; err != nil || !held {
		return "", false, err
	}
	var settings [2]string
	var files [2]tree.Tree
	secrets := redact.Named{}
	for side, i := range sides {
		recipe, _ := agent.DecodeRecipe(inputs[task.Specs[i].Recipe]) // a damaged one shows as empty
		settings[side], files[side] = secrets.Hide(settingsText(m.Arms[i], recipe)), filesOf(inputs, task, m.Arms[i], recipe)
	}
	diff = udiff.Unified("a/settings", "b/settings", settings[0], settings[1]) +
		udiff.Unified("a/prompt", "b/prompt", string(inputs[task.Specs[0].Prompt]), string(inputs[task.Specs[arm].Prompt]))
	changed, err := s.diffFiles(files[0], files[1], secrets)
	return redact.New().String(diff + changed), true, err
}

func (s *Source) readInputs(hashes []digest.Hash, limit int64) (map[digest.Hash][]byte, error) {
	wanted, read := map[digest.Hash]bool{}, map[digest.Hash][]byte{}
	for _, hash := range hashes {
		wanted[hash] = true
	}
	delete(wanted, "")
	return read, s.Inputs(wanted, func(hash digest.Hash, content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, limit))
		if digest.Of(data) == hash {
			read[hash] = data
		}
		return err
	})
}

func settingsText(arm manifest.Arm, recipe agent.Recipe) string {
	text, _ := json.Marshal(struct {
		Agent string `json:"agent"`
		agent.Settings
		Env   map[string]string `json:"env,omitempty"`
		Proxy *agent.Proxy      `json:"proxy,omitzero"`
		Setup string            `json:"setup,omitzero"`
	}{arm.Agent, recipe.Settings, recipe.Env, recipe.Proxy, recipe.Setup}, json.Deterministic(true), jsontext.WithIndent("  "))
	return string(text) + "\n"
}

// filesOf returns all that an arm starts with: its workspace, its HOME under ~ and its mounts.
func filesOf(inputs map[digest.Hash][]byte, task manifest.Task, arm manifest.Arm, recipe agent.Recipe) tree.Tree {
	load := func(hash digest.Hash) tree.Tree {
		files, _ := tree.Decode(inputs[hash]) // one that is withheld is empty
		return files
	}
	files := load(task.Workspace).Without(recipe.Drops).Overlay(load(arm.Files))
	for name, entry := range load(arm.Home) {
		files["~/"+name] = entry
	}
	for name, entry := range load(arm.Mounts) {
		files[path.Join("mounts", strings.TrimPrefix(name, recipe.Mounts.Study+"/"))] = entry
	}
	return files
}

func (s *Source) diffFiles(before, after tree.Tree, secrets redact.Named) (string, error) {
	var names []string
	var wanted []digest.Hash
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(before.Paths(), after.Paths()...)))) {
		if old, now := before[name], after[name]; old.Hash != now.Hash || old.Target != now.Target {
			names = append(names, name)
		}
	}
	for _, name := range names[:min(len(names), maxChangedFiles)] {
		wanted = append(wanted, before[name].Hash, after[name].Hash)
	}
	contents, err := s.readInputs(wanted, maxChanged)
	text := func(entry tree.Entry) (string, bool) {
		content, read := contents[entry.Hash]
		return cmp.Or(entry.Target, string(content)), entry.Hash == "" || read && utf8.Valid(content) && !slices.Contains(content, 0)
	}
	var diff strings.Builder
	for _, name := range names {
		old, oldIsText := text(before[name])
		now, nowIsText := text(after[name])
		if path.Ext(name) != ".md" { // in prose, a key is seldom a secret
			old, now = secrets.Hide(old), secrets.Hide(now)
		}
		if unified := udiff.Unified("a/"+name, "b/"+name, old, now); oldIsText && nowIsText && unified != "" && !redact.IsCredentials(name) {
			diff.WriteString(unified)
		} else {
			diff.WriteString("--- a/" + name + "\n+++ b/" + name + "\n@@ differs, and is not shown @@\n")
		}
	}
	return diff.String(), err
}
