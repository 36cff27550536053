package study

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/agent"
	"paircheck/internal/base/yamlfile"
)

// inlineOrFile calls read with a map that is written in the study, or in a JSON or YAML file that the study names.
func (s *Study) inlineOrFile(n yamlfile.Node, read func(yamlfile.Node)) {
	if n.JSON().Kind() != '"' {
		read(n)
		return
	}
	file, err := yamlfile.Read(s.displayPath(n.Path(s.Dir)))
	if err == nil {
		read(file.Root)
		err = file.Problems.Err()
	}
	if err != nil {
		n.Fail(n.Key()+": "+err.Error(), "")
	}
}

func (s *Study) readAgentSettings(n yamlfile.Node, settings *agent.Settings) {
	s.inlineOrFile(n, func(n yamlfile.Node) {
		if len(n.Entries()) > 0 {
			settings.Config = mergeJSON(settings.Config, n.JSON())
			// So that reordering keys is no changed input. Numbers stay as written.
			_ = settings.Config.Format(jsontext.ReorderRawObjects(true))
		}
	})
}

// mergeJSON merges objects, and lets anything else in top replace what is in base.
func mergeJSON(base, top jsontext.Value) jsontext.Value {
	var below, above map[string]jsontext.Value
	if base.Kind() != '{' || top.Kind() != '{' || json.Unmarshal(base, &below) != nil || json.Unmarshal(top, &above) != nil {
		return top
	}
	for key, value := range above {
		below[key] = mergeJSON(below[key], value)
	}
	merged, _ := json.Marshal(below, json.Deterministic(true)) // every member was just parsed
	return merged
}

func (s *Study) readMCP(n yamlfile.Node, settings *agent.Settings) {
	s.inlineOrFile(n, func(n yamlfile.Node) {
		entries := n.Entries()
		if len(entries) == 1 && entries[0].Key() == "mcpServers" { // as in a .mcp.json
			entries = entries[0].Entries()
		}
		servers := map[string]agent.MCPServer{}
		maps.Copy(servers, settings.MCP)
		for _, entry := range entries {
			servers[entry.Key()] = readMCPServer(entry, servers[entry.Key()])
		}
		settings.MCP = servers
	})
}

func readMCPServer(n yamlfile.Node, server agent.MCPServer) agent.MCPServer {
	texts := func(target *map[string]string) func(yamlfile.Node) {
		return func(n yamlfile.Node) {
			merged := map[string]string{}
			maps.Copy(merged, *target)
			for _, entry := range n.Entries() {
				merged[entry.Key()] = entry.Text()
			}
			*target = merged
		}
	}
	n.Map(yamlfile.Keys{
		"type":    func(n yamlfile.Node) { server.Type = yamlfile.Choice(n, "stdio", "http", "sse") },
		"command": func(n yamlfile.Node) { server.Command = n.Text() },
		"args":    func(n yamlfile.Node) { server.Args = readWords(n) },
		"url":     func(n yamlfile.Node) { server.URL = n.Text() },
		"env":     texts(&server.Env),
		"headers": texts(&server.Headers),
	})
	if (server.Command == "") == (server.URL == "") {
		n.Fail("an MCP server needs either a command or a url", "write one such as `{command: node, args: [server.js]}`")
	}
	return server
}

// Words returns the words of the arm's command, args, MCP servers and proxy that may name something mounted.
// A bare program name is looked up on PATH, so it is not among them.
func (a Arm) Words() []string {
	commands := [][]string{a.Settings.Command, a.Proxy.Command}
	for _, server := range a.Settings.MCP {
		commands = append(commands, append([]string{server.Command}, server.Args...))
	}
	words := slices.Clone(a.Settings.Args)
	for _, command := range commands {
		if len(command) > 0 && !strings.Contains(command[0], "/") {
			command = command[1:]
		}
		words = append(words, command...)
	}
	return words
}
