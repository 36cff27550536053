package study

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/known"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/price"
	"paircheck/internal/provider/wire"
)

func (s *Study) checkArms(problems *problem.List) {
	if len(s.Arms) == 0 {
		problems.At(s.Pos("arms"), "the study has no arms", "list them under `arms:`, the control first, each with a name")
	}
	named := map[string]problem.Pos{}
	for i := range s.Arms {
		arm := &s.Arms[i]
		if first, taken := named[arm.Name]; arm.Name == "" {
			problems.At(arm.Pos(""), "this arm has no name", "add one, such as `name: baseline`")
		} else if taken {
			problems.At(arm.Pos("name"), fmt.Sprintf("duplicate arm name %q; it is also on line %d", arm.Name, first.Line), "give each arm its own name")
		}
		named[arm.Name] = arm.Pos("name")
		if arm.Adapter == nil {
			problems.At(arm.Pos(""), fmt.Sprintf("arm %q has no agent", arm.Name),
				"add `agent:` to it or to defaults, with one of: "+strings.Join(known.Names(), ", "))
			continue
		}
		arm.Provider = arm.Provider.complete(arm.Adapter.Traits(), arm.Settings)
		arm.checkAddons(problems)
		arm.checkGitFiles(problems)
		arm.checkAgent(problems)
		arm.checkEvidence(problems, s.Canary)
	}
}

// checkAgent refuses what the arm's agent would ignore, or what would take the attempt out of paircheck's hands.
func (a Arm) checkAgent(problems *problem.List) {
	traits := a.Adapter.Traits()
	checkKeys(problems, traits, a.Settings, a.lines)
	if a.Bin != "" && traits.Executable == "" {
		problems.At(a.Pos("bin"), fmt.Sprintf("the %s agent has no `bin`", traits.Name), "remove it, or write `bin: \"\"` in this arm")
	}
	if slices.Contains(traits.Keys, "command") && len(a.Settings.Command) == 0 {
		problems.At(a.Pos("agent"), fmt.Sprintf("arm %q has no command to run", a.Name), "add one, such as `command: [./agent.sh]`")
	}
	if !slices.Contains(traits.APIs, a.Provider.API) {
		problems.At(a.Pos("provider.api"), fmt.Sprintf("the %s agent does not speak the %s API", traits.Name, a.Provider.API),
			fmt.Sprintf("use `api: %s`", traits.APIs[0]))
	}
	for _, arg := range a.Settings.Args {
		flag, _, _ := strings.Cut(arg, "=")
		if released := a.Settings.OwnPermissions && slices.Contains(traits.PermissionFlags, flag); !released && slices.Contains(traits.OwnedFlags, flag) {
			problems.At(a.Pos("args"), fmt.Sprintf("args cannot hold %s, which paircheck sets itself", flag),
				"remove it; the arm keys are model, "+strings.Join(traits.Keys, ", "))
		}
	}
	owned := a.tryLaunch(problems, Task{}).Env
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		if _, taken := owned[name]; taken || name == "HOME" || name == traits.LoginEnv || slices.Contains([]string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, name) {
			problems.At(a.Pos("env"), fmt.Sprintf("env cannot set %s, which paircheck sets itself", name),
				"remove it; `provider` sets the address and key, and `home` fills HOME")
		}
	}
}

// tryLaunch has the adapter refuse what only it can know to be wrong.
func (a Arm) tryLaunch(problems *problem.List, task Task) agent.Launch {
	launch, err := a.Adapter.Launch(a.SettingsFor(task), agent.Env{HomeFile: func(name string) []byte {
		if a.Home == "" {
			return nil
		}
		data, _ := os.ReadFile(filepath.Join(a.Home, name))
		return data
	}})
	if refusal, ok := errors.AsType[*agent.SettingError](err); ok {
		pos := a.Pos(refusal.Key)
		if task.lines.has(refusal.Key) {
			pos = task.PosOf(refusal.Key)
		}
		err = problem.At(pos, refusal.Cause, refusal.Fix)
	}
	problems.Add(err)
	return launch
}

// cloudSwitches are the variables that send an agent to Bedrock or Vertex.
var cloudSwitches = []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "GOOGLE_GENAI_USE_VERTEXAI"}

// checkEvidence refuses an arm that asks for proof which could never be had.
func (a Arm) checkEvidence(problems *problem.List, canary bool) {
	traits := a.Adapter.Traits()
	refuse := func(applies bool, key, cause, fix string) {
		if applies {
			problems.At(a.Pos(key), cause, fix)
		}
	}
	refuse(a.Settings.Login && traits.LoginEnv == "", "auth", "the "+traits.Name+" agent takes no login token", "use a key")
	refuse(a.Provider.Gate != nil && (a.Settings.Login || !a.Provider.Private() && a.Provider.API != model.OpenAI), "provider.gate",
		"the gate is for an OpenAI-compatible server that takes a key or none", "give the server's `base_url`, or write `gate: false` in this arm's provider")
	refuse(a.Settings.Bearer && traits.BearerEnv == "", "auth", "the "+traits.Name+" agent has one way to send a key", "remove `auth`")
	refuse(len(a.Hooks) > 0 && !traits.Hooks, "expect", "the "+traits.Name+" agent's hook runs cannot be counted",
		"prove the change with request_contains or tools_used")
	refuse(len(a.Hooks) > 0 && a.Settings.Bare, "expect", "a bare agent runs no hooks", "remove `bare` or expect.hooks")
	refuse(len(a.Skills) > 0 && a.Settings.Bare, "skills", "a bare agent lists no skills", "remove `bare` or `skills`")
	refuse(a.MeterOff && traits.Executable == "", "meter", "the "+traits.Name+" agent reports no usage of its own", "leave the meter on")
	refuse(a.MeterOff && (len(a.Expect[agent.RequestContains])+len(a.Expect[agent.ToolsOffered]) > 0 || a.Route != nil), "meter",
		"without the meter, no request can be checked against `expect` or `route`", "leave the meter on, or remove those")
	refuse(a.MeterOff && len(a.ServedAs) > 0, "served_as", "without the meter, no reply's name is seen", "leave the meter on, or remove `served_as`")
	refuse(slices.Contains(a.ServedAs, ""), "served_as", "served_as holds an empty name", "write the name that the provider's replies give")
	for _, name := range cloudSwitches {
		refuse(!a.MeterOff && !slices.Contains([]string{"", "0", "false"}, strings.ToLower(a.Env[name])), "env", name+" is set, but "+wire.NoCloudRoute, "remove it, and give the arm a `provider`")
	}
	for name, server := range a.Settings.MCP {
		refuse(server.URL != "" && !a.OpenNetwork, "mcp",
			fmt.Sprintf("the MCP server %q is at a URL, which the sandbox cannot reach", name), "add `network: open`")
	}
	if a.Route != nil {
		if err := a.Route.Validate(); err != nil {
			problems.At(a.Pos("route"), "route: "+err.Error(), "see docs/providers.md for its form")
		}
		refuse(a.Route.IsPreset() && !canary, "route", "a preset runs only once a canary has observed it", "remove `canary: false`")
	}
}

func checkKeys(problems *problem.List, traits agent.Traits, settings agent.Settings, where lines) {
	used := map[string]bool{
		"effort": settings.Effort != "", "max_turns": settings.MaxTurns != 0,
		"allowed_tools": settings.AllowedTools != nil, "command": len(settings.Command) > 0,
		"settings": len(settings.Config) > 0, "mcp": len(settings.MCP) > 0, "bare": settings.Bare, "own_permissions": settings.OwnPermissions,
		"web_search": settings.NoWebSearch,
	}
	for _, key := range slices.Sorted(maps.Keys(used)) {
		if used[key] && !slices.Contains(traits.Keys, key) {
			problems.At(where.pos(key), fmt.Sprintf("the %s agent has no `%s`", traits.Name, key), "remove it, or set it only in the arms whose agent has it")
		}
	}
}

// checkCombinations checks what each task and arm come to.
func (s *Study) checkCombinations(problems *problem.List) {
	if cells := len(s.Tasks) * s.Repetitions * len(s.Arms); cells > maxCells {
		problems.At(s.Pos("repetitions"), fmt.Sprintf("the study has %d cells, and the limit is %d", cells, maxCells), "use fewer repetitions")
	}
	for _, task := range s.Tasks {
		for _, arm := range s.Arms {
			checkKeys(problems, arm.Adapter.Traits(), task.settings, task.lines)
			if task.lines.has("effort") || task.lines.has("allowed_tools") || task.lines.has("max_turns") {
				arm.tryLaunch(problems, task)
			}
			if task.Prompt(arm) == "" {
				problems.At(task.Pos(), fmt.Sprintf("task %q has no prompt.md", task.Name), "write there what the agent is asked")
			}
			for _, model := range append([]string{arm.SettingsFor(task).Model}, arm.AlsoModels...) {
				s.checkPriceFiles(problems, model)
			}
			if arm.SettingsFor(task).Model == "" {
				problems.At(arm.Pos(""), fmt.Sprintf("arm %q has no model", arm.Name), "add `model:` to it or to defaults")
			}
		}
	}
}

// CheckPrices refuses a model without a price where dollars are the metric or a limit.
// resolve gives the name that an arm's agent asks for, or "" if that is not known yet.
func (s *Study) CheckPrices(prices price.Table, resolve func(arm int, model string) label.Label) error {
	var problems problem.List
	for _, task := range s.Tasks {
		need := "dollars are the metric"
		if !s.Analysis.Metric.Info().Priced {
			need = "a limit is in dollars"
			if !s.Budget.USD.Known() && !s.limits.usd.Known() && !task.limits.usd.Known() {
				continue
			}
		}
		check := func(model label.Label, pos problem.Pos) {
			if model != "" && !prices.Has(model) {
				problems.At(pos, fmt.Sprintf("the model %s has no price, and %s", model, need),
					fmt.Sprintf("add `prices: {%s: {input: N, output: N}}` in dollars per million tokens, or use `metric: tokens` and limits in tokens", model))
			}
		}
		for i, arm := range s.Arms {
			if task.settings.Model != "" {
				check(resolve(i, task.settings.Model), task.PosOf("model"))
			} else {
				check(resolve(i, arm.Settings.Model), arm.Pos("model"))
			}
			for _, model := range arm.AlsoModels {
				check(label.Of(model), arm.Pos("also_models"))
			}
		}
	}
	return problems.Err()
}
