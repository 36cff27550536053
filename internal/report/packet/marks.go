package packet

import (
	"maps"
	"path"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

const maxInstructionBytes = 256 << 10

// fileMarks returns the paths of an arm's own files, and the lines of those that hold instructions.
func fileMarks(arm manifest.Arm, inputs blob.Store) (marks []string, err error) {
	for _, hash := range []digest.Hash{arm.Files, arm.Home} {
		if hash == "" {
			continue
		}
		files, err := tree.Load(inputs, hash)
		if err != nil {
			return nil, err
		}
		for name, entry := range files {
			if entry.Hash == "" {
				continue
			}
			marks = append(marks, name)
			if entry.Size > maxInstructionBytes || !slices.Contains([]string{".md", ".mdc", ".txt"}, path.Ext(name)) {
				continue
			}
			text, err := inputs.Read(entry.Hash)
			if err != nil {
				return nil, err
			}
			for _, line := range trimmedLines(string(text)) {
				// A heading or a code fence is too common to identify an arm.
				line = strings.TrimLeft(line, "#-*> ")
				if len(line) >= shortestPhrase/2 {
					marks = append(marks, line)
				}
			}
		}
	}
	return marks, nil
}

// specMarks returns the names in an arm's settings for a task, and the texts that any arm expects.
func specMarks(arm manifest.Arm, spec manifest.Spec, inputs blob.Store) (marks, expected []string, err error) {
	data, err := inputs.Read(spec.Recipe)
	if err != nil {
		return nil, nil, err
	}
	settings, err := agent.DecodeRecipe(data)
	marks = slices.AppendSeq([]string{string(spec.Model), string(spec.Bound())}, maps.Keys(settings.MCP))
	if arm.Agent != "command" && arm.Agent != "builtin" {
		marks = append(marks, arm.Agent)
	}
	for _, tool := range arm.Expect.Tools {
		marks = append(marks, string(tool))
	}
	for name, value := range settings.Env {
		marks = append(marks, name)
		// Short values, such as "true", are everyday words in code.
		if len(value) >= shortestPhrase/3 {
			marks = append(marks, value)
		}
	}
	for _, probe := range settings.Probes {
		expected = append(expected, trimmedLines(probe.Text)...)
	}
	return marks, expected, err
}
