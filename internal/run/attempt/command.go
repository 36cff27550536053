package attempt

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"paircheck/internal/agent"
	"paircheck/internal/agent/proxywrap"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
)

func (a *attempt) agentBox() *sandbox.Box {
	box := a.box(filepath.Join(a.folder, "agent"), a.workspace())
	box.Layers.Home = a.home.layer
	box.OpenNetwork = a.Arm.OpenNetwork || a.Arm.MeterOff
	a.containAgent(box)
	return box
}

// mountProgram returns the executable's path in the box.
func (h *Host) mountProgram(box *sandbox.Box, program manifest.Program) string {
	if program.Tree == "" {
		return ""
	}
	return path.Join(box.Mount(h.sharedPath(program.Tree), sandbox.Inputs+"/agent"), program.Path)
}

// mountFiles shows the arm's mounts in the box, and returns where their tree is.
func (a *attempt) mountFiles(box *sandbox.Box) string {
	if a.Arm.Mounts == "" {
		return ""
	}
	snapshot, named := a.sharedPath(a.Arm.Mounts), a.recipe.Mounts.Named
	// Each is also where it is on the host, for the settings and scripts that name it so.
	for _, written := range slices.Sorted(maps.Keys(named)) {
		box.Mount(filepath.Join(snapshot, named[written]), paths.From(a.StudyDir, written))
	}
	return box.Mount(snapshot, sandbox.Mounts)
}

// locate replaces each word that names something mounted by its path in the box.
func (a *attempt) locate(mounts string, words ...string) []string {
	located := slices.Clone(words)
	for i, word := range words {
		flag, name := agent.CutFlag(word)
		if inTree, mounted := a.recipe.Mounts.Arguments[name]; mounted {
			located[i] = flag + path.Join(mounts, inTree)
		}
	}
	return located
}

// settingsIn returns the arm's settings as they stand in a box.
func (a *attempt) settingsIn(box *sandbox.Box, mounts string) agent.Settings {
	settings := a.recipe.Settings
	settings.Command, settings.Args, settings.MCP = a.locate(mounts, settings.Command...), a.locate(mounts, settings.Args...), maps.Clone(settings.MCP)
	for name, server := range settings.MCP {
		server.Command, server.Args = a.locate(mounts, server.Command)[0], a.locate(mounts, server.Args...)
		// Some agents pass none of their own variables to a server.
		if env := a.offline(box); len(env) > 0 && server.Command != "" {
			maps.Copy(env, server.Env)
			server.Env = env
		}
		settings.MCP[name] = server
	}
	return settings
}

// offline returns the variables by which npx and uvx start what an arm's setup installed, and ask no registry.
func (a *attempt) offline(box *sandbox.Box) map[string]string {
	env := map[string]string{}
	if a.recipe.AnySetup && !a.Arm.OpenNetwork {
		env["npm_config_offline"], env["UV_OFFLINE"] = "true", "1"
	}
	if a.Arm.Setup != nil {
		maps.Copy(env, a.home.notes.Registries)
		env["npm_config_prefix"] = path.Join(box.Home(), ".local")
	}
	return env
}

// start is how to start an agent, with its whole environment in Env, and its proxy if it has one.
type start struct {
	agent.Launch
	proxy *sandbox.Service
}

// launch mounts what the agent needs and returns how to start it. It writes nothing.
func (a *attempt) launch(box *sandbox.Box, inputs tree.Reader, meterURL, key string, ports proxywrap.Ports) (s start, err error) {
	mounts, baseURL := a.mountFiles(box), meterURL
	if a.recipe.Proxy != nil {
		baseURL = proxywrap.URL(ports.Front)
	}
	s.Launch, err = a.adapter.Launch(a.settingsIn(box, mounts), agent.Env{
		Program: a.mountProgram(box, a.Arm.Program), Home: box.Home(), Meter: baseURL, Key: key, Verbose: a.Verbose,
		Self: box.Self(), HookLog: path.Join(box.Home(), hookLog), Provider: a.Arm.Provider.Name,
		HomeFile: func(name string) []byte { return a.home.file(inputs, name, box.Home()) },
		WorkspaceFile: func(name string) []byte {
			content, _ := inputs.Read(a.dir.Start[name].Hash) // there may be no such file
			return content
		},
	})
	s.Env = a.environment(box, mounts, s.Launch)
	// For hooks and tools that call a model, whatever variables the agent itself uses.
	s.Env["PAIRCHECK_METER_URL"], s.Env["PAIRCHECK_METER_TOKEN"] = meterURL, key
	if a.recipe.Proxy != nil {
		s.proxy = a.proxyService(box, ports, a.locate(mounts, a.recipe.Proxy.Command...), s.Env)
	}
	return s, err
}

func (a *attempt) environment(box *sandbox.Box, mounts string, launch agent.Launch) map[string]string {
	env := box.Env()
	// A run keeps a default that a later release dropped.
	for name, value := range a.Arm.Defaults {
		env[name] = string(value)
	}
	// Where the agent has the network, its own installs must go on working.
	if a.Sandbox.Isolates() && !box.OpenNetwork {
		maps.Copy(env, a.offline(box))
	}
	for _, layer := range []map[string]string{launch.Defaults, a.recipe.Env, launch.Env} {
		maps.Copy(env, layer)
	}
	if a.Arm.Outside == manifest.OutsideReported {
		env["PAIRCHECK_REPORT"] = path.Join(box.Home(), outsideReport)
	}
	if mounts != "" {
		env["PAIRCHECK_STUDY"] = path.Join(mounts, a.recipe.Mounts.Study)
	}
	for _, folder := range agent.ToolFolders {
		if a.Arm.Setup != nil && a.home.installed[folder].Kind != "" {
			env["PATH"] = path.Join(box.Home(), folder) + ":" + env["PATH"]
		}
	}
	if a.Arm.Install.Tree != "" {
		installed := box.Mount(a.candidate(), sandbox.Inputs+"/candidate")
		env["PAIRCHECK_CANDIDATE"], env["PATH"] = installed, path.Join(installed, manifest.InstallBin)+":"+env["PATH"]
	}
	return env
}

// Preview is what an attempt would run.
type Preview struct {
	Wrapper, Argv []string
	Env           map[string]string
	// Proxy is the arm's, and Hooks as in agent.Launch.
	Proxy []string
	Hooks map[string][]string
}

// Preview returns the commands of an attempt, with placeholders for what is drawn at launch.
func (h *Host) Preview(spec Spec, inputs tree.Reader) (Preview, error) {
	a := &attempt{Host: h, Spec: spec, folder: filepath.Join(h.Scratch, "ATTEMPT")}
	if err := a.read(inputs); err != nil {
		return Preview{}, err
	}
	start, err := a.workspaceFiles(inputs)
	if err != nil {
		return Preview{}, err
	}
	a.dir.Start = start
	box := a.agentBox()
	baseURL, key := "http://127.0.0.1:PORT", "THROWAWAY-KEY"
	if spec.Arm.MeterOff {
		baseURL, key = "https://PROVIDER", "REAL-KEY"
	}
	launch, err := a.launch(box, inputs, baseURL, key, proxywrap.Ports{})
	preview := Preview{Wrapper: box.Wrapper(), Argv: launch.Argv, Env: launch.Env, Hooks: launch.Hooks}
	if a.recipe.Proxy != nil {
		preview.Proxy = a.recipe.Proxy.Command
	}
	return preview, err
}
