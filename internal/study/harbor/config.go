package harbor

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
)

// config is task.toml. A key of type any is one whose value is not used, or has more than one type.
type config struct {
	Version        any            `toml:"version"`
	SchemaVersion  any            `toml:"schema_version"`
	Source         any            `toml:"source"`
	Artifacts      any            `toml:"artifacts"`
	RewardStrategy any            `toml:"multi_step_reward_strategy"`
	Task           map[string]any `toml:"task"`
	Metadata       map[string]any `toml:"metadata"`
	Steps          []map[string]any
	Agent          phase
	Verifier       struct {
		phase
		Env             map[string]string
		EnvironmentMode string `toml:"environment_mode"`
		Environment     map[string]any
		Collect         []map[string]any
	}
	Environment environment
	Solution    struct{ Env map[string]string }
}

type network struct {
	NetworkMode  string   `toml:"network_mode"`
	AllowedHosts []string `toml:"allowed_hosts"`
}

type phase struct {
	network
	TimeoutSec *float64 `toml:"timeout_sec"`
	User       any
}

type environment struct {
	network
	BuildTimeoutSec *float64 `toml:"build_timeout_sec"`
	DockerImage     string   `toml:"docker_image"`
	OS, Workdir     string
	Env             map[string]string
	AllowInternet   *bool `toml:"allow_internet"`

	CPUs, Memory, Storage any
	MemoryMB              any `toml:"memory_mb"`
	StorageMB             any `toml:"storage_mb"`

	GPUs        int
	GPUTypes    []string `toml:"gpu_types"`
	TPU         map[string]any
	SkillsDir   string `toml:"skills_dir"`
	Healthcheck map[string]any
	MCPServers  []map[string]any `toml:"mcp_servers"`
}

const maxConfigBytes = 1 << 20

// readConfig refuses a key that it does not know, since that may be a feature without which the task is another task.
func readConfig(problems *problem.List, file string) (c config, ok bool) {
	text, err := textfile.Read(file, maxConfigBytes)
	if err != nil {
		problems.Add(err)
		return c, false
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&c)
	if unknown, is := errors.AsType[*toml.StrictMissingError](err); is {
		for _, key := range unknown.Errors {
			line, _ := key.Position()
			problems.At(problem.Pos{File: file, Line: line}, fmt.Sprintf("paircheck does not know the key %q", strings.Join(key.Key(), ".")), leaveOut)
		}
	} else if err != nil {
		pos := problem.Pos{File: file}
		if at, is := errors.AsType[*toml.DecodeError](err); is {
			pos.Line, _ = at.Position()
		}
		problems.At(pos, "this is not a valid task.toml: "+strings.TrimPrefix(err.Error(), "toml: "), "correct it")
		return c, false
	}
	return c, true
}

const leaveOut = "leave this task out of the study, or remove the key if the task can do without it"

func (c config) refuseFeatures(problems *problem.List, pos problem.Pos) {
	e, v := c.Environment, c.Verifier
	for _, feature := range []struct {
		asked     bool
		key, what string
	}{
		{len(c.Steps) > 0, "steps", "several steps"},
		{e.OS != "" && e.OS != "linux", "environment.os", "a system other than Linux"},
		{e.GPUs > 0 || len(e.GPUTypes) > 0, "environment.gpus", "a GPU"},
		{e.TPU != nil, "environment.tpu", "a TPU"},
		{e.SkillsDir != "", "environment.skills_dir", "skills of its own"},
		{e.Healthcheck != nil, "environment.healthcheck", "a service to wait for"},
		{len(e.MCPServers) > 0, "environment.mcp_servers", "MCP servers of its own"},
		{v.Environment != nil, "verifier.environment", "a separate environment for its tests"},
		{v.EnvironmentMode != "" && v.EnvironmentMode != "shared", "verifier.environment_mode", "a separate environment for its tests"},
		{len(v.Collect) > 0, "verifier.collect", "commands that collect files"},
	} {
		if feature.asked {
			problems.At(pos, fmt.Sprintf("the task asks for %s (%s), which paircheck lacks", feature.what, feature.key), leaveOut)
		}
	}
	for i, n := range []network{e.network, c.Agent.network, v.network} {
		table := []string{"environment", "agent", "verifier"}[i]
		if !slices.Contains([]string{"", "public", "no-network"}, n.NetworkMode) {
			problems.At(pos, fmt.Sprintf("the task asks for %s.network_mode %q, which paircheck lacks", table, n.NetworkMode), `use "public" or "no-network"`)
		} else if len(n.AllowedHosts) > 0 {
			problems.At(pos, fmt.Sprintf("the task asks for a list of hosts (%s.allowed_hosts), which paircheck lacks", table), leaveOut)
		}
	}
	if e.Workdir != "" && !path.IsAbs(e.Workdir) {
		problems.At(pos, "environment.workdir is not an absolute path", "start it with /")
	}
}

var (
	hostVariable = regexp.MustCompile(`\$\{([^}:]+)(:-[^}]*)?\}`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// refuseHostVariables refuses one with a default too: the task would differ from what its author ran.
func (c config) refuseHostVariables(problems *problem.List, pos problem.Pos) {
	for i, env := range []map[string]string{c.Environment.Env, c.Verifier.Env, c.Solution.Env} {
		table := []string{"environment", "verifier", "solution"}[i]
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if !variableName.MatchString(name) || strings.ContainsRune(env[name], 0) {
				problems.At(pos, fmt.Sprintf("%s.env has %q, which cannot be a variable", table, name),
					"use letters, digits and _ in its name, and no NUL in its value")
			}
			for _, match := range hostVariable.FindAllStringSubmatch(env[name], -1) {
				problems.At(pos, fmt.Sprintf("%s.env.%s asks for this machine's variable %s, and paircheck gives a task none", table, name, match[1]),
					"write the value itself if it is no secret, or leave this task out of the study")
			}
		}
	}
}

// online returns whether a phase may use the internet: by its own setting, else by the environment's.
func (c config) online(p phase) bool {
	if mode := cmp.Or(p.NetworkMode, c.Environment.NetworkMode); mode != "" {
		return mode == "public"
	}
	return c.Environment.AllowInternet == nil || *c.Environment.AllowInternet
}

func (p phase) user() string {
	if p.User == nil {
		return ""
	}
	return fmt.Sprint(p.User)
}

func (c config) tags() (tags []string) {
	listed, _ := c.Metadata["tags"].([]any)
	for _, tag := range listed {
		if text, is := tag.(string); is {
			tags = append(tags, text)
		}
	}
	return tags
}

func duration(problems *problem.List, pos problem.Pos, key string, seconds *float64) opt.Value[time.Duration] {
	const week = 7 * 24 * 3600
	if seconds == nil {
		return opt.Value[time.Duration]{}
	}
	if inRange := *seconds > 0 && *seconds <= week; !inRange {
		problems.At(pos, fmt.Sprintf("%s is %v", key, *seconds), "give a number of seconds above 0, and at most a week's")
	}
	return opt.Of(time.Duration(*seconds * float64(time.Second)))
}
