package claude

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/base/lazy"
)

// loaded is what the first init event says of MCP servers and plugins.
type loaded struct {
	servers, plugins, pluginErrors []jsonl.Event
	// listsPlugins says that this version reports them.
	listsPlugins bool
}

func loadedOf(init jsonl.Event) *loaded {
	var l loaded
	l.servers, _ = jsonl.Field[[]jsonl.Event](init, "mcp_servers")
	l.plugins, l.listsPlugins = jsonl.Field[[]jsonl.Event](init, "plugins")
	l.pluginErrors, _ = jsonl.Field[[]jsonl.Event](init, "plugin_errors")
	return &l
}

func (d *dialect) Failures(end agent.End) []agent.Failure {
	failures, l := d.hooks.failures(end), d.loaded
	if l == nil {
		return failures
	}
	for _, server := range l.servers {
		name, status := server.Text("name"), server.Text("status")
		// A server that cannot list its tools is still called connected.
		if said := serverErrors(end, name); status == "failed" || status == "needs-auth" || strings.Contains(said, "Failed to fetch tools") {
			failures = append(failures, agent.Failure{
				Kind: agent.ServerAddon, Name: name, Error: cmp.Or(said, "its status is "+status), OfTask: server.Text("source") == "project",
			})
		}
	}
	for _, fault := range l.pluginErrors {
		name, _, _ := strings.Cut(fault.Text("plugin"), "@")
		if folder := fault.Text("path"); folder != "" {
			name = path.Base(folder)
		}
		failures = append(failures, agent.Failure{Kind: agent.PluginAddon, Name: name, Error: fault.Text("message")})
	}
	for _, name := range end.Settings.Plugins {
		// A folder of plugins is loaded as its children.
		isIt := func(e jsonl.Event) bool { return strings.Contains(e.Text("path")+"/", addons.PluginPath(name)+"/") }
		if l.listsPlugins && !slices.ContainsFunc(slices.Concat(l.plugins, l.pluginErrors), isIt) {
			failures = append(failures, agent.Failure{Kind: agent.PluginAddon, Name: name, Error: "Claude Code did not load it"})
		}
	}
	return failures
}

var notInFolderName = lazy.Regexp(`[^a-zA-Z0-9]`)

// serverErrors reads the log that Claude Code keeps of each server, since its output gives only a status.
func serverErrors(end agent.End, server string) string {
	var said []string
	for _, caches := range []string{".cache", "Library/Caches"} {
		for line := range strings.Lines(end.Logs(caches + "/claude-cli-nodejs/*/mcp-logs-" + notInFolderName().ReplaceAllString(server, "-") + "/*")) {
			if text := strings.TrimSpace(gjson.Get(line, "error").Str); text != "" {
				said = append(said, text)
			}
		}
	}
	const latest = 5 // all that a server prints is logged as an error
	return strings.Join(slices.Compact(said[max(0, len(said)-latest):]), "; ")
}
