package attempt

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"paircheck/internal/agent"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
	"paircheck/internal/sandbox"
)

func (a *attempt) agentBox() *sandbox.Box {
	box := a.box(filepath.Join(a.folder, "agent"), a.workspace())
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
	return box.Mount(snapshot, sandbox.Inputs+"/mounts")
}

// located returns the settings with each word that names a mounted file replaced by its path in the box.
func (a *attempt) located(mounts string) agent.Settings {
	locate := func(words ...string) []string {
		located := slices.Clone(words)
		for i, word := range words {
			if inTree, mounted := a.recipe.Mounts.Arguments[word]; mounted {
				located[i] = path.Join(mounts, inTree)
			}
		}
		return located
	}
	settings := a.recipe.Settings
	settings.Command, settings.Args, settings.MCP = locate(settings.Command...), locate(settings.Args...), maps.Clone(settings.MCP)
	for name, server := range settings.MCP {
		server.Command, server.Args = locate(server.Command)[0], locate(server.Args...)
		settings.MCP[name] = server
	}
	return settings
}

// launch mounts what the agent needs and returns how to start it, with its whole environment in Env. It writes nothing.
func (a *attempt) launch(box *sandbox.Box, inputs tree.Reader, baseURL, key string) (agent.Launch, error) {
	home, err := tree.Load(inputs, a.Arm.Home)
	if err != nil {
		return agent.Launch{}, err
	}
	mounts := a.mountFiles(box)
	launch, err := a.adapter.Launch(a.located(mounts), agent.Env{
		Program: a.mountProgram(box, a.Arm.Program), Home: box.Home(), Meter: baseURL, Key: key,
		Self: box.Self(), HookLog: path.Join(box.Home(), hookLog), Provider: a.Arm.Provider.Name,
		HomeFile: func(name string) []byte {
			content, _ := inputs.Read(home[name].Hash)
			return content
		},
	})
	env := box.Env()
	for _, layer := range []map[string]string{launch.Defaults, a.recipe.Env, launch.Env} {
		maps.Copy(env, layer)
	}
	if a.Arm.Outside == manifest.OutsideReported {
		env["PAIRCHECK_REPORT"] = path.Join(box.Home(), outsideReport)
	}
	// For hooks and tools that call a model, whatever variables the agent itself uses.
	env["PAIRCHECK_METER_URL"], env["PAIRCHECK_METER_TOKEN"] = baseURL, key
	if mounts != "" {
		env["PAIRCHECK_STUDY"] = path.Join(mounts, a.recipe.Mounts.Study)
	}
	if a.Arm.Install.Tree != "" {
		installed := box.Mount(a.candidate(), sandbox.Inputs+"/candidate")
		env["PAIRCHECK_CANDIDATE"], env["PATH"] = installed, path.Join(installed, manifest.InstallBin)+":"+env["PATH"]
	}
	launch.Env = env
	return launch, err
}

// Preview is what an attempt would run.
type Preview struct {
	Wrapper, Argv []string
	Env           map[string]string
}

// Preview returns the commands of an attempt, with placeholders for what is drawn at launch.
func (h *Host) Preview(spec Spec, inputs tree.Reader) (Preview, error) {
	a := &attempt{Host: h, Spec: spec, folder: filepath.Join(h.Scratch, "ATTEMPT")}
	if err := a.read(inputs); err != nil {
		return Preview{}, err
	}
	box := a.agentBox()
	baseURL, key := "http://127.0.0.1:PORT", "THROWAWAY-KEY"
	if spec.Arm.MeterOff {
		baseURL, key = "https://PROVIDER", "REAL-KEY"
	}
	launch, err := a.launch(box, inputs, baseURL, key)
	return Preview{Wrapper: box.Wrapper(), Argv: launch.Argv, Env: launch.Env}, err
}
