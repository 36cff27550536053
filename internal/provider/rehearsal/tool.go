package rehearsal

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"

	"github.com/go-json-experiment/json/jsontext"
)

type tool struct {
	name, namespace string
	kind            toolKind
	// schema is the JSON Schema of the tool's arguments.
	schema jsontext.Value
}

type toolKind int

const (
	function toolKind = iota
	// freeform takes plain text.
	freeform
	// toolSearch finds more tools.
	toolSearch
)

type arguments map[string]jsontext.Value

type schema struct {
	Properties map[string]jsontext.Value `json:"properties"`
	Required   []string                  `json:"required"`
}

type parameter struct {
	// schema is that of an object.
	schema
	// Type is a name or a list of names.
	Type        jsontext.Value   `json:"type"`
	Description string           `json:"description"`
	Enum        []jsontext.Value `json:"enum"`
	Default     jsontext.Value   `json:"default"`
}

// parameterOf returns what a schema says, which is nothing if it has an unusual form.
func parameterOf(raw jsontext.Value) parameter {
	p, _ := decode[parameter](raw)
	return p
}

func (s schema) parameter(name string) parameter { return parameterOf(s.Properties[name]) }

func (p parameter) is(kind string) bool {
	return bytes.Contains(bytes.ToLower(p.Type), []byte(`"`+kind+`"`))
}

// shellNames go from the surest to the least sure, so that an agent's own shell wins over, say, a database's run_command.
var shellNames = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(bash|shell|sh)$`),
	regexp.MustCompile(`(?i)bash|shell|terminal`),
	regexp.MustCompile(`(?i)exec|run|command|cmd|system`),
}

var subagentName = lazy.Regexp(`(?i)^(agent|task|invoke_agent|spawn_agent)$`)

// shellCall returns a call that runs command, or nil if no tool can.
func shellCall(tools []tool, command string) *call {
	for _, name := range shellNames {
		if call := callTo(tools, name, []string{"command", "cmd", "script"}, command); call != nil {
			return call
		}
	}
	return scriptCall(tools, command)
}

// subagentCall returns a call that gives job to a subagent, or nil if no tool can.
func subagentCall(tools []tool, job string) *call {
	return callTo(tools, subagentName(), []string{"prompt", "message"}, job)
}

// closingCall returns the call with which Gemini CLI's subagents must end, or nil for any other agent.
func closingCall(tools []tool) *call { return callNamed(tools, "complete_task", nil) }

// callNamed calls the tool of that name with the arguments given, or returns nil if there is none.
func callNamed(tools []tool, name string, given arguments) *call {
	at := slices.IndexFunc(tools, func(t tool) bool { return t.name == name })
	if at < 0 {
		return nil
	}
	all := parameterOf(tools[at].schema).required()
	maps.Copy(all, given)
	return &call{tool: tools[at], arguments: encode(all)}
}

// callTo calls the first tool that has a matching name and takes free text under one of keys.
func callTo(tools []tool, name *regexp.Regexp, keys []string, text string) *call {
	for _, tool := range tools {
		if !name.MatchString(tool.name) {
			continue
		}
		takes, err := decode[schema](tool.schema)
		if err != nil {
			continue
		}
		for _, key := range keys {
			if p := takes.parameter(key); p.is("string") && len(p.Enum) == 0 {
				all := otherArguments(tool.name, takes)
				all[key] = encode(text)
				return &call{tool: tool, arguments: encode(all)}
			}
		}
	}
	return nil
}

// longestTimeoutMillis is the most that Claude Code accepts. Its default is too short for a slow build.
const longestTimeoutMillis = 600_000

// subagentChoices ask each agent's tool for a subagent that has a shell and starts from the job alone.
var subagentChoices = map[string]map[string]string{
	"Agent":        {"subagent_type": "general-purpose"},
	"Task":         {"subagent_type": "general-purpose"},
	"task":         {"subagent_type": "general"},
	"invoke_agent": {"agent_name": "generalist"},
	"spawn_agent":  {"task_name": "solution", "fork_turns": "none"},
}

// otherArguments fills in what a tool needs besides the command or the job.
func otherArguments(toolName string, takes schema) arguments {
	all := takes.required()
	if strings.Contains(takes.parameter("timeout").Description, "millisecond") {
		all["timeout"] = encode(longestTimeoutMillis)
	}
	for name, choice := range subagentChoices[toolName] {
		if p := takes.parameter(name); p.is("string") && len(p.Enum) == 0 {
			all[name] = encode(choice)
		}
	}
	return all
}

func (s schema) required() arguments {
	all := arguments{}
	for _, name := range s.Required {
		all[name] = placeholderValue(name, s.parameter(name))
	}
	return all
}

func placeholderValue(name string, p parameter) jsontext.Value {
	switch {
	case len(p.Default) > 0:
		return p.Default
	case p.is("null"):
		return jsontext.Value("null")
	case len(p.Enum) > 0:
		return p.Enum[0]
	case p.is("boolean"):
		return encode(false)
	case strings.Contains(name, "score"):
		return encode(1)
	case p.is("integer"), p.is("number"):
		// The number that a shell tool requires is a time limit.
		return encode(longestTimeoutMillis / 1000)
	case p.is("array"):
		return jsontext.Value("[]")
	case p.is("object"):
		return encode(p.required())
	case slices.Contains([]string{"cwd", "workdir", "dir", "directory", "working_directory"}, name):
		return encode(".")
	}
	return encode("Run the solution")
}
