package contextguard

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
)

// MeasurementSchema is the version of a variant's "measurement" object.
const MeasurementSchema = "contextguard.bench.measurement-substrate.v2"

var (
	hookEvents = []string{
		"PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Notification", "UserPromptSubmit",
		"SessionStart", "SessionEnd", "Stop", "SubagentStart", "SubagentStop", "PreCompact",
	}
	neededCapabilities = []string{"--settings", "--setting-sources", "--include-hook-events", "--no-session-persistence", "stream-json"}

	capability     = lazy.Regexp(`^(--.*|stream-json)$`)
	variableName   = lazy.Regexp(`^[A-Z_][A-Z0-9_]*$`)
	secretVariable = lazy.Regexp(`(^|_)(API_?KEY|AUTH|AUTHORIZATION|BEARER|CREDENTIALS?|OAUTH|PASSWORD|PRIVATE_?KEY|SECRET|TOKEN)(_|$)|^(AWS_ACCESS_KEY_ID|GITHUB_PAT|NETRC|KUBECONFIG|NPM_CONFIG_USERCONFIG)$`)
	runnersName    = lazy.Regexp(`^(HOME|XDG_(CONFIG|CACHE|DATA|STATE)_HOME|TMPDIR|CLAUDE_CONFIG_DIR)$`)
)

// Measurement is a variant whose settings, environment and hooks are all declared.
type Measurement struct {
	// SettingsFile and ArtifactRoot are joined to the folder of the variants file.
	SettingsFile, ArtifactRoot string
	// Settings is the settings file, byte for byte.
	Settings       jsontext.Value
	SettingSources []string
	// EnvAllow names variables that pass from the user's environment.
	EnvAllow       []string
	EnvOverrides   map[string]string
	Bindings       []Binding
	RequiredEvents []string
	Capabilities   []string
	Identity       Identity
}

// Binding is a command hook that the treatment adds.
type Binding struct {
	Event   string `json:"hook_event"`
	Command string `json:"configured_command"`
}

// Identity names a measured run.
type Identity struct {
	CandidateHash, Arm, Namespace string
	Repetition, Attempt           int
}

func parseMeasurement(variant objectReader, name, folder string) *Measurement {
	f := variant.object("measurement", "schema_version", "settings_file", "setting_sources", "environment", "workspace", "session", "hook_events", "cli_capabilities", "identity", "artifact_root")
	f.require(f.text("schema_version", "") == MeasurementSchema, "schema_version", "must be "+MeasurementSchema)
	m := &Measurement{SettingSources: f.set("setting_sources"), Capabilities: f.set("cli_capabilities"), Identity: parseIdentity(f, name)}
	f.require(subset(m.SettingSources, []string{"user", "project", "local"}), "setting_sources", "may hold only user, project and local")
	f.require(subset(neededCapabilities, m.Capabilities), "cli_capabilities", fmt.Sprint("must hold all of ", neededCapabilities))
	for _, entry := range m.Capabilities {
		f.require(capability().MatchString(entry), "cli_capabilities", "may hold only long options and stream-json")
	}
	f.require(f.object("workspace", "mode").text("mode", "") == "isolated", "workspace.mode", "must be isolated")
	session := f.object("session", "mode", "persistence")
	f.require(session.text("mode", "") == "isolated" && session.text("persistence", "") == "disabled", "session",
		"must use isolated mode with disabled persistence")
	m.readFiles(f, folder)
	m.readEnvironment(f)
	m.readHooks(f)
	f.require(name != "baseline" || len(m.Bindings) == 0, "hook_events", "must register nothing for the baseline")
	return m
}

func (m *Measurement) readFiles(f objectReader, folder string) {
	root, file := f.required("artifact_root"), f.required("settings_file")
	f.require(filepath.IsAbs(root) || inside(root), "artifact_root", "must not hold '..'")
	m.ArtifactRoot, m.SettingsFile = paths.From(folder, root), paths.From(folder, file)
	if absolute, err := filepath.Abs(folder); err == nil && filepath.IsAbs(file) {
		file, _ = filepath.Rel(absolute, file)
	}
	err := checkBelow(folder, file)
	if err == nil {
		m.Settings, err = readJSON(filepath.Join(folder, file))
	}
	f.require(err == nil, "settings_file", fmt.Sprint("cannot be used: ", err))
	if syntax := FindSyntaxError(m.Settings); syntax != nil {
		f.require(false, "settings_file", "must contain a JSON object: "+syntax.Error())
	}
	f.require(m.Settings.Kind() == '{', "settings_file", "must contain a JSON object")
}

func (m *Measurement) readEnvironment(f objectReader) {
	environment := f.object("environment", "allow", "overrides")
	m.EnvAllow, m.EnvOverrides = environment.set("allow"), environment.texts("overrides")
	for _, name := range slices.Concat(m.EnvAllow, slices.Sorted(maps.Keys(m.EnvOverrides))) {
		f.require(variableName().MatchString(name), "environment", "must use uppercase environment variable names")
		f.require(!secretVariable().MatchString(name), "environment", "has an unsafe environment name: "+name)
		f.require(!runnersName().MatchString(name), "environment", "has a runner-controlled name: "+name)
	}
}

func (m *Measurement) readHooks(f objectReader) {
	hooks := f.object("hook_events", "enabled", "registered_bindings", "required_event_classes")
	hooks.require(hooks.values["enabled"].Kind() == 't', "enabled", "must be true")
	err := json.Unmarshal(hooks.values["registered_bindings"], &m.Bindings, json.RejectUnknownMembers(true))
	hooks.require(err == nil, "registered_bindings", "must be a list of objects with hook_event and configured_command")
	m.RequiredEvents = hooks.set("required_event_classes")
	var ordered []string
	for i, binding := range m.Bindings {
		hooks.require(slices.Contains(hookEvents, binding.Event), "registered_bindings", "contains an unsupported hook event")
		hooks.require(binding.Command != "", "registered_bindings", "contains an empty command")
		hooks.require(slices.Index(m.Bindings, binding) == i, "registered_bindings", "must not contain duplicates")
		if slices.Contains(m.RequiredEvents, binding.Event) && !slices.Contains(ordered, binding.Event) {
			ordered = append(ordered, binding.Event)
		}
	}
	hooks.require(slices.Equal(ordered, m.RequiredEvents), "required_event_classes", "must be an ordered subset of registered hook events")
}

func parseIdentity(measurement objectReader, name string) Identity {
	f := measurement.object("identity", "candidate_hash", "repetition", "arm", "attempt", "namespace")
	attempt, err := strconv.Atoi(string(f.values["attempt"]))
	id := Identity{CandidateHash: f.required("candidate_hash"), Arm: f.required("arm"), Namespace: f.required("namespace"), Attempt: attempt}
	f.require(err == nil && attempt >= 0, "attempt", "must be a non-negative integer")
	f.require(string(f.values["repetition"]) == "0", "repetition", "must be 0")
	f.require(digest.Hash(id.CandidateHash).Valid(), "candidate_hash", "must be 64 lowercase hexadecimal characters")
	f.require(id.Arm == name && (name == "baseline" || name == "treatment"), "arm", "must be baseline or treatment and match the variant name")
	return id
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}
