package action

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"paircheck/test/testenv"
)

// actionlint lints a workflow in a repository that has the action at its top, and returns its complaints.
func actionlint(t *testing.T, workflowText string) string {
	t.Helper()
	tools := filepath.Join(testenv.Root(), ".ci", "tools", "actionlint", "bin")
	path := tools + ":" + os.Getenv("PATH")
	if _, err := os.Stat(filepath.Join(tools, "actionlint")); err != nil {
		testenv.Missing(t, "needs actionlint, as .ci/run installs it")
	}
	folder := t.TempDir()
	testenv.WriteFiles(t, folder, 0o644, files{"action.yml": read(t, testenv.Root(), "action.yml"), workflow: workflowText, ".git/HEAD": ""})
	command := exec.Command(filepath.Join(tools, "actionlint"), "-no-color", "-pyflakes=", workflow)
	command.Dir, command.Env = folder, []string{"PATH=" + path}
	complaints, err := command.CombinedOutput()
	if err != nil && len(complaints) == 0 {
		t.Fatal(err)
	}
	return string(complaints)
}

func TestTheGuidesWorkflowsPassActionlint(t *testing.T) {
	guide := read(t, testenv.Root(), "docs", "guides", "pull-requests.md")
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(guide, -1)
	if len(blocks) != 2 {
		t.Fatalf("the guide has %d workflows", len(blocks))
	}
	for _, block := range blocks {
		local := strings.Replace(block[1], "OWNER/paircheck@REF", "./", 1)
		if complaints := actionlint(t, local); complaints != "" {
			t.Error(complaints)
		}
		if misspelt := strings.Replace(local, "budget:", "bugdet:", 1); misspelt != local && !strings.Contains(actionlint(t, misspelt), "bugdet") {
			t.Error("actionlint did not read the action's inputs")
		}
	}
	action := readAction(t)
	for name := range action.Inputs {
		if !strings.Contains(guide, "`"+name+"`") {
			t.Errorf("the guide lacks the input %s", name)
		}
	}
}

// actionlint does not look into a composite action, so its steps become those of a workflow with the same inputs and outputs.
func TestTheStepsPassActionlint(t *testing.T) {
	action := readAction(t)
	inputs, outputs := map[string]map[string]string{}, map[string]string{}
	for name := range action.Inputs {
		inputs[name] = map[string]string{"type": "string"}
	}
	for name, output := range action.Outputs {
		outputs[name] = output.Value
	}
	for _, s := range action.Runs.Steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("the script of %q holds an expression", s.Name)
		}
	}
	text, err := yaml.Marshal(yaml.MapSlice{
		{Key: "on", Value: yaml.MapSlice{{Key: "workflow_call", Value: yaml.MapSlice{{Key: "inputs", Value: inputs}}}}},
		{Key: "jobs", Value: yaml.MapSlice{{Key: "steps", Value: yaml.MapSlice{
			{Key: "runs-on", Value: "ubuntu-latest"}, {Key: "outputs", Value: outputs}, {Key: "steps", Value: action.Runs.Steps},
		}}}},
	})
	must(t, err)
	if complaints := actionlint(t, string(text)); complaints != "" {
		t.Error(complaints)
	}
	if unquoted := strings.Replace(string(text), `"$FOLDER/agent"`, "$FOLDER/agent", 1); !strings.Contains(actionlint(t, unquoted), "SC2086") {
		testenv.Missing(t, "needs shellcheck, as .ci/run installs it")
	}
}
