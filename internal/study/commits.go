package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent/claude"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/sandbox"
)

// Commits turns a study into one of two commits' agent configuration. The arms are `base` and `head`.
// Both are the study's control, with their commit's files in the place of its own.
type Commits struct {
	Repo, Base, Head string
	Paths            paths.Patterns
	// Files are those that Paths covers in either commit.
	Files []string
	// Agent, Model, BaseURL, KeyEnv and the folder of Tasks replace the study's, unless they are empty.
	Agent, Model, BaseURL, KeyEnv, Tasks string
	// Total replaces the study's total_usd.
	Total opt.Value[money.USD]
	// Scope holds unless the study gives one.
	Scope manifest.Scope
}

// Load reads the study at path, which needs no arms. It never runs without isolation, whatever it says.
func (c Commits) Load(path string) (*Study, error) {
	s, err := load(path, manifest.Pick{}, &c, "task.yaml", "task.yml")
	if err != nil {
		return nil, err
	}
	s.Sandbox = opt.Of(s.Sandbox.Or(sandbox.Bwrap))
	return s, nil
}

// HasOwnTasks reports whether the study's file names tasks, or has them in the usual folder.
func (s *Study) HasOwnTasks() bool {
	return s.lines.has("tasks") || paths.IsFolder(paths.From(s.Dir, "tasks"))
}

// propose sets what holds where the study is silent.
func (c Commits) propose(s *Study) {
	s.Name = "compare"
	s.Analysis.Question, s.Analysis.Design, s.Analysis.Scope = manifest.NoWorse, manifest.Sequential, cmp.Or(c.Scope, s.Analysis.Scope)
}

// impose sets what holds whatever the study says, and returns where the tasks are. control is the layers of its first arm.
func (c Commits) impose(s *Study, problems *problem.List, control []yamlfile.Node, tasks []taskPath) []taskPath {
	s.Analysis = s.Analysis.Asking(s.Analysis.Question)
	s.Sandbox, s.Budget.USD = opt.Value[sandbox.Level]{}, c.Total
	options, err := c.armOptions()
	if err != nil {
		problems.Add(err)
		return nil
	}
	layers := append(slices.Clip(control), options.Root)
	s.Arms = []Arm{c.arm(s, layers, "base", c.Base), c.arm(s, layers, "head", c.Head)}
	problems.Add(options.Problems.Err())
	if s.Arms[0].MeterOff {
		problems.At(s.Arms[0].Pos("meter"), "without the meter, a hook of the change could read the key", "remove `meter: off`")
	}
	if c.Tasks == "" {
		return tasks
	}
	return []taskPath{{c.Tasks, s.Pos("")}}
}

// fitImages gives the arms plain paths if a task's files lie in its image, where nothing can be removed by pattern.
func (c Commits) fitImages(s *Study) {
	if !s.hasTaskInImage() {
		return
	}
	for i := range s.Arms {
		arm := &s.Arms[i]
		arm.Git.Paths = c.Files
		for at, pattern := range arm.RemoveMatching {
			if slices.Contains(AgentFiles, pattern) {
				arm.RemoveMatching[at] = strings.TrimPrefix(pattern, "**/")
			}
		}
	}
}

// OptionsFile is where a mistake in Agent, Model or BaseURL is said to be.
const OptionsFile = "options"

// armOptions writes the options as a last layer of the arms, so that they are checked as a study's keys are.
func (c Commits) armOptions() (*yamlfile.File, error) {
	type provider struct {
		BaseURL string `json:"base_url,omitempty"`
		KeyEnv  string `json:"key_env,omitempty"`
	}
	text, err := json.Marshal(struct {
		Agent    string   `json:"agent,omitempty"`
		Model    string   `json:"model,omitempty"`
		Provider provider `json:"provider"`
	}{c.Agent, c.Model, provider{c.BaseURL, c.KeyEnv}})
	if err != nil {
		return nil, fmt.Errorf("the agent, model or address is not UTF-8: %w", err)
	}
	return yamlfile.Parse(OptionsFile, text)
}

func (c Commits) arm(s *Study, layers []yamlfile.Node, name, commit string) Arm {
	arm := s.readArm(layers)
	arm.Name, arm.Files, arm.Git = name, "", GitFiles{Ref: commit, Repo: c.Repo, Paths: c.Paths}
	// A task from history has its own old configuration, and what told the control from a candidate is now in both arms.
	arm.RemoveMatching = slices.Concat(arm.RemoveMatching, AgentFiles)
	arm.Expect, arm.Hooks, arm.ToolsUsed = nil, nil, nil
	if arm.Adapter == nil {
		arm.Adapter = claude.Adapter{}
	}
	traits := arm.Adapter.Traits()
	arm.Settings.Model = cmp.Or(arm.Settings.Model, traits.StarterModel)
	if traits.Package != "" && !arm.lines.has("web_search") {
		arm.Settings.NoWebSearch = true // a task's answer may be public
	}
	return arm
}
