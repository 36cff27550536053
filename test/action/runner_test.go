package action

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"paircheck/test/testenv"
)

type definition struct {
	Name, Description string
	Inputs            map[string]struct{ Description, Default string }
	Outputs           map[string]struct{ Description, Value string }
	Runs              struct {
		Using string
		Steps []step
	}
}

type step struct {
	Name  string            `yaml:"name"`
	ID    string            `yaml:"id,omitempty"`
	If    string            `yaml:"if,omitempty"`
	Uses  string            `yaml:"uses,omitempty"`
	With  map[string]string `yaml:"with,omitempty"`
	Shell string            `yaml:"shell,omitempty"`
	Env   map[string]string `yaml:"env,omitempty"`
	Run   string            `yaml:"run,omitempty"`
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, elements ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elements...))
	must(t, err)
	return string(text)
}

// readAction refuses a key that this runner would not honour.
func readAction(t testing.TB) (action definition) {
	t.Helper()
	must(t, yaml.UnmarshalWithOptions([]byte(read(t, testenv.Root(), "action.yml")), &action, yaml.Strict()))
	return action
}

// job is one use of the action.
type job struct {
	t         *testing.T
	workspace string
	env       map[string]string
	inputs    map[string]string
	// standIn may do a step in the runner's place.
	standIn func(step) (done bool)
	// started is given each step's process.
	started func(step, *os.Process)

	context map[string]string
	failed  bool
	// ran names the steps that were not skipped, and commands the workflow commands that the runner obeyed.
	ran, commands []string
	log, summary  string
	outputs       map[string]string
	// uploaded is the artifact's file.
	uploaded string
}

func (j *job) run() *job {
	j.t.Helper()
	action := readAction(j.t)
	j.context = map[string]string{"github.token": token, "github.action_path": testenv.Root()}
	for name, input := range action.Inputs {
		j.context["inputs."+name] = cmp.Or(j.inputs[name], input.Default)
	}
	for name := range j.inputs {
		if _, declared := action.Inputs[name]; !declared {
			j.t.Fatalf("there is no input %s", name)
		}
	}
	for _, s := range action.Runs.Steps {
		if j.failed && !strings.Contains(s.If, "always()") || s.If != "" && j.evaluate(s.If) != "true" {
			continue
		}
		j.ran = append(j.ran, s.Name)
		outcome := "success"
		switch {
		case j.standIn != nil && j.standIn(s):
			if j.failed {
				outcome = "failure"
			}
		case strings.HasPrefix(s.Uses, "actions/upload-artifact@"):
			j.uploaded = j.expand(s.With["path"])
		case s.Shell != "bash":
			j.t.Fatalf("%q cannot be run here", s.Name)
		case !j.script(s):
			outcome, j.failed = "failure", true
		}
		j.context["steps."+s.ID+".outcome"] = outcome
	}
	j.outputs = map[string]string{}
	for name, output := range action.Outputs {
		j.outputs[name] = j.expand(output.Value)
	}
	return j
}

var (
	expression = regexp.MustCompile(`\$\{\{(.*?)\}\}`)
	comparison = regexp.MustCompile(`^([\w.-]+)(?: (==|!=) '([^']*)')?$`)
)

func (j *job) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(whole string) string { return j.evaluate(whole[3 : len(whole)-2]) })
}

// evaluate knows the few expressions that action.yml has.
func (j *job) evaluate(text string) string {
	text = strings.TrimPrefix(strings.TrimSpace(text), "always() && ")
	if value, otherwise, either := strings.Cut(text, " || "); either {
		return cmp.Or(j.evaluate(value), strings.Trim(otherwise, "'"))
	}
	match := comparison.FindStringSubmatch(text)
	if match == nil {
		j.t.Fatalf("%q cannot be evaluated here", text)
	}
	if match[2] == "" {
		return j.context[match[1]]
	}
	return strconv.FormatBool(strings.EqualFold(j.context[match[1]], match[3]) == (match[2] == "=="))
}

func (j *job) script(s step) (succeeded bool) {
	files := j.t.TempDir()
	testenv.WriteFiles(j.t, files, 0o600, map[string]string{"script.sh": j.expand(s.Run), "output": "", "summary": ""})
	command := exec.Command("bash", "--noprofile", "--norc", "-e", "-o", "pipefail", filepath.Join(files, "script.sh"))
	command.Dir, command.Env = j.workspace, []string{"GITHUB_OUTPUT=" + files + "/output", "GITHUB_STEP_SUMMARY=" + files + "/summary"}
	for name, value := range j.env {
		command.Env = append(command.Env, name+"="+value)
	}
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+j.expand(value))
	}
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	must(j.t, command.Start())
	if j.started != nil {
		j.started(s, command.Process)
	}
	err := command.Wait()
	j.obey(stdout.String())
	j.obey(stderr.String())
	j.log += "== " + s.Name + "\n" + stdout.String() + stderr.String()
	j.summary += read(j.t, files, "summary")
	j.readOutputs(s.ID, strings.Split(read(j.t, files, "output"), "\n"))
	return err == nil
}

var workflowCommand = regexp.MustCompile(`^\s*::([\w-]+)(?: .*?)?::(.*)|##\[([\w-]+)`)

// obey notes the commands in one of a step's streams.
func (j *job) obey(stream string) {
	pausedUntil := ""
	for line := range strings.FieldsFuncSeq(stream, func(r rune) bool { return r == '\n' || r == '\r' }) {
		match := workflowCommand.FindStringSubmatch(line)
		switch {
		case match == nil:
		case pausedUntil != "":
			if match[1] == pausedUntil {
				pausedUntil = ""
			}
		case match[1] == "stop-commands":
			pausedUntil = match[2]
		default:
			j.commands = append(j.commands, match[1]+match[3])
		}
	}
}

func (j *job) readOutputs(id string, lines []string) {
	for len(lines) > 1 {
		name, value, plain := strings.Cut(lines[0], "=")
		used := 1
		if !plain {
			var end string
			name, end, _ = strings.Cut(lines[0], "<<")
			used = slices.Index(lines, end) + 1
			value = strings.Join(lines[1:used-1], "\n")
		}
		j.context["steps."+id+".outputs."+name], lines = value, lines[used:]
	}
}

// want requires the job's result, its decision, and texts in its summary.
func (j *job) want(passes bool, decision string, texts ...string) *job {
	j.t.Helper()
	if j.failed == passes || j.outputs["decision"] != decision {
		j.t.Fatalf("failed: %v, with the decision %q; want %v and %q\n%s\n%s", j.failed, j.outputs["decision"], !passes, decision, j.log, j.summary)
	}
	for _, text := range texts {
		if !strings.Contains(j.summary, text) {
			j.t.Errorf("the summary lacks %q:\n%s", text, j.summary)
		}
	}
	if read(j.t, j.outputs["report"]) != j.summary {
		j.t.Error("the report is not the summary")
	}
	if slices.Contains(j.commands, "error") == passes || slices.ContainsFunc(j.commands, func(c string) bool { return c != "error" && c != "warning" }) {
		j.t.Errorf("the runner obeyed %q\n%s", j.commands, j.log)
	}
	if all := j.log + j.summary; strings.Contains(all, key) || strings.Contains(all, token) {
		j.t.Errorf("a secret was shown:\n%s", all)
	}
	return j
}
