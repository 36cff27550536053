package gemini

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/agent/hookwrap"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
)

func (Adapter) Reader() agent.Reader {
	return jsonl.NewReader(&dialect{called: map[string]jsonl.Event{}})
}

// dialect follows stream-json, whose result counts the whole run.
type dialect struct {
	usage     []usage.Usage
	turnLimit bool
	// called has each call that awaits its result, by its id.
	called map[string]jsonl.Event
	// missing is what the shell said of a hook's program that it could not find.
	missing string
}

type statsCounts struct {
	Total  jsonl.Count            `json:"total_tokens"`
	Prompt jsonl.Count            `json:"input_tokens"`
	Read   opt.Value[jsonl.Count] `json:"cached"`
	Answer jsonl.Count            `json:"output_tokens"`
	Models map[string]statsCounts `json:"models"`
}

func (d *dialect) Event(e jsonl.Event, run *jsonl.Run) {
	run.Session(e.Text("session_id"))
	switch e.Text("type") {
	case "init":
		run.Start()
	case "tool_use":
		run.Call(e.Text("tool_id"), e.Text("tool_name"))
		d.called[e.Text("tool_id")] = e
	case "tool_result":
		d.result(e, run)
	case "result":
		run.Result()
		failure, _ := jsonl.Field[jsonl.Event](e, "error")
		d.turnLimit = failure.Text("type") == "FatalTurnLimitedError"
		if stats, ok := jsonl.Field[statsCounts](e, "stats"); ok {
			d.usage = stats.byModel()
		}
	}
}

func (d *dialect) result(e jsonl.Event, run *jsonl.Run) {
	call, awaited := d.called[e.Text("tool_id")]
	delete(d.called, e.Text("tool_id"))
	if said := gjson.GetBytes(e["error"], "message").Str; missingProgram().MatchString(said) {
		d.missing = said
	}
	switch failure := gjson.GetBytes(e["error"], "type").Str; {
	case awaited && slices.Contains([]string{"policy_violation", "tool_not_registered", "invalid_tool_params"}, failure):
		run.Uncall(call.Text("tool_name"))
	case e.Text("status") == "success" && call.Text("tool_name") == "activate_skill":
		run.UseSkill(gjson.GetBytes(call["parameters"], "name").Str)
	}
}

// Gemini CLI names a server that failed only with --debug.
var (
	brokenServer    = lazy.Regexp(`\[MCP error\] Error during discovery for MCP server '([^']+)': (.*?)(?: \w*Error: .*)?\n`)
	serverStderr    = lazy.Regexp(`\[MCP STDERR \(([^)]+)\)\]: +(.*)`)
	brokenExtension = lazy.Regexp(`Skipping extension in (.*?): (.*)`)
	// A hook that refuses on purpose is said to have failed too.
	failedHook     = lazy.Regexp(`(?m)^Hook\(s\) \[(.*)\] failed for event (\w+)`)
	missingProgram = lazy.Regexp(`blocked: .*bash: .*: (command not found|No such file or directory)`)
)

func (d *dialect) Failures(end agent.End) (failures []agent.Failure) {
	printed := map[string]string{}
	for _, match := range serverStderr().FindAllStringSubmatch(end.Stderr, -1) {
		printed[match[1]] += "; " + match[2]
	}
	for _, match := range brokenServer().FindAllStringSubmatch(end.Stderr, -1) {
		failures = append(failures, agent.Failure{Kind: agent.ServerAddon, Name: match[1], Error: match[2] + printed[match[1]]})
	}
	for _, match := range failedHook().FindAllStringSubmatch(end.Stderr, -1) {
		// The wrapper reports those that it runs.
		if !strings.Contains(match[1], hookwrap.Command) && (match[2] == "SessionStart" || d.missing != "") {
			failures = append(failures, agent.Failure{Kind: agent.HookAddon, Name: match[1], Error: d.missing, OfTask: true})
		}
	}
	for _, match := range brokenExtension().FindAllStringSubmatch(end.Stderr, -1) {
		failures = append(failures, agent.Failure{Kind: agent.PluginAddon, Name: path.Base(match[1]), Error: match[2]})
	}
	return failures
}

func (c statsCounts) byModel() []usage.Usage {
	if len(c.Models) == 0 {
		return jsonl.ByModel(c.classes(""))
	}
	var parts []usage.Usage
	for model, counts := range c.Models {
		parts = append(parts, counts.classes(model))
	}
	return jsonl.ByModel(parts...)
}

func (c statsCounts) classes(model string) usage.Usage {
	classes := jsonl.Split(c.Prompt, c.Read, 0)
	// Reasoning has no field: it is what the total holds beyond prompt and answer.
	classes.Model, classes.Output = label.Of(model), int64(max(c.Answer, c.Total-c.Prompt))
	return classes
}

func (d *dialect) SelfReport(agent.End, *jsonl.Run) event.SelfReport {
	return event.SelfReport{Usage: d.usage, TurnLimit: d.turnLimit}
}

// readAnswer joins the pieces that the model said after its last tool call.
func readAnswer(answer string, line gjson.Result) string {
	switch {
	case line.Get("type").Str == "tool_use":
		return ""
	case line.Get("role").Str == "assistant":
		return answer + line.Get("content").Str
	}
	return answer
}
