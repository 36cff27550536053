package codex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/lazy"
)

// Codex tells of what it refused, and of what it could not load, only in its log on standard error.

// verboseLog has it say why a server or a plugin fails.
const verboseLog = "error,codex_rmcp_client=info,codex_mcp=warn,codex_core_plugins::loader=warn"

var (
	logEntry       = lazy.Regexp(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z +`)
	blockedTool    = lazy.Regexp(`(?s)^Tool call blocked by PreToolUse hook: .*Tool: (\S+)\s*$`)
	requiredServer = lazy.Regexp(`required MCP servers failed to initialize: ([^:\s]+): (.*)`)
	otherServer    = lazy.Regexp(`MCP server startup failed server_name="([^"]+)" error=(.*)`)
	serverStderr   = lazy.Regexp(`MCP server stderr \([^)]*\): (.*)`)
	brokenPlugin   = lazy.Regexp(`failed to load plugin: (.*) plugin="([^"@]+)`)
	brokenSkill    = lazy.Regexp(`failed to load skill (.*)/SKILL\.md: (.*)`)
	// typeNames are Rust's, and run to hundreds of characters.
	typeNames = lazy.Regexp(`\[\w+::[^\]]*\] `)
)

// denials notes the calls that never ran, of which the output has no item.
func denials(stderr string, run *jsonl.Run) {
	for _, entry := range logEntry().Split(stderr, -1) {
		why, refused := strings.CutPrefix(entry, "ERROR codex_core::tools::router: error=")
		switch tool := blockedTool().FindStringSubmatch(why); {
		case !refused:
		case tool != nil:
			run.Deny(tool[1])
		case strings.HasPrefix(why, "Command blocked by PreToolUse hook"), strings.HasPrefix(why, "exec_command failed"):
			run.Deny("exec_command")
		}
	}
}

func (*dialect) Failures(end agent.End) (failures []agent.Failure) {
	add := func(kind agent.AddonKind, name, why string) {
		if !slices.ContainsFunc(failures, func(f agent.Failure) bool { return f.Kind == kind && f.Name == name }) {
			failures = append(failures, agent.Failure{Kind: kind, Name: name, Error: why})
		}
	}
	var printed []string
	for _, match := range serverStderr().FindAllStringSubmatch(end.Stderr, 10) {
		printed = append(printed, match[1])
	}
	for _, match := range slices.Concat(otherServer().FindAllStringSubmatch(end.Stderr, -1), requiredServer().FindAllStringSubmatch(end.Stderr, -1)) {
		why := typeNames().ReplaceAllString(match[2], "")
		if len(printed) > 0 { // the log does not say by which server
			why += "; a server printed: " + strings.Join(printed, " ")
		}
		add(agent.ServerAddon, match[1], why)
	}
	for _, match := range brokenPlugin().FindAllStringSubmatch(end.Stderr, -1) {
		add(agent.PluginAddon, match[2], match[1])
	}
	for _, match := range brokenSkill().FindAllStringSubmatch(end.Stderr, -1) {
		// A task's own broken skill is as broken for its developers, and in every arm.
		if strings.Contains(match[1], "/"+addons.SkillsFolder+"/") && strings.HasPrefix(match[1], end.HomePath) {
			add(agent.SkillAddon, path.Base(match[1]), cmp.Or(match[2], "it cannot be read"))
		}
	}
	return failures
}
