package study

// Form is a study.yaml for a program to write. The forms have only the keys that some program sets.
type Form struct {
	Version     int          `yaml:"version"`
	Name        string       `yaml:"name"`
	Repetitions int          `yaml:"repetitions"`
	Retries     int          `yaml:"retries,omitempty"`
	Seed        *int64       `yaml:"seed,omitempty"`
	Sandbox     string       `yaml:"sandbox,omitempty"`
	Canary      bool         `yaml:"canary"`
	Limits      LimitsForm   `yaml:"limits"`
	Analysis    AnalysisForm `yaml:"analysis"`
	Defaults    ArmForm      `yaml:"defaults"`
	Arms        []ArmForm    `yaml:"arms"`
}

// LimitsForm is the `limits` of a study or a task. Dollars are decimal text.
type LimitsForm struct {
	TotalUSD   string `yaml:"total_usd,omitempty"`
	AttemptUSD string `yaml:"attempt_usd,omitempty"`
	Timeout    string `yaml:"timeout,omitempty"`
	Requests   int    `yaml:"requests,omitempty"`
}

// AnalysisForm is a study's `analysis`.
type AnalysisForm struct {
	Metric string `yaml:"metric"`
	Scope  string `yaml:"scope,omitempty"`
	Design string `yaml:"design,omitempty"`
	Review bool   `yaml:"review,omitempty"`
}

// ArmForm is an arm, or the `defaults`. Settings, MCP, Files and Home are paths from the study's folder.
type ArmForm struct {
	Name           string            `yaml:"name,omitempty"`
	Agent          string            `yaml:"agent,omitempty"`
	Bin            string            `yaml:"bin,omitempty"`
	Auth           string            `yaml:"auth,omitempty"`
	Provider       ProviderForm      `yaml:"provider,omitempty"`
	OwnPermissions bool              `yaml:"own_permissions,omitempty"`
	Network        string            `yaml:"network,omitempty"`
	Bare           bool              `yaml:"bare,omitempty"`
	Settings       string            `yaml:"settings,omitempty"`
	MCP            string            `yaml:"mcp,omitempty"`
	Files          string            `yaml:"files,omitempty"`
	Home           string            `yaml:"home,omitempty"`
	Args           []string          `yaml:"args,omitempty"`
	Env            map[string]string `yaml:"env,omitempty"`
	Mounts         []string          `yaml:"mounts,omitempty"`
	Expect         ExpectForm        `yaml:"expect,omitempty"`
	CanaryPrompt   string            `yaml:"canary_prompt,omitempty"`
}

// ProviderForm is an arm's `provider`.
type ProviderForm struct {
	BaseURL string `yaml:"base_url,omitempty"`
	KeyEnv  string `yaml:"key_env,omitempty"`
}

// ExpectForm is an arm's `expect`.
type ExpectForm struct {
	Hooks []string `yaml:"hooks,omitempty"`
}

// TaskForm is a task.yaml.
type TaskForm struct {
	Repo         string     `yaml:"repo,omitempty"`
	Commit       string     `yaml:"commit,omitempty"`
	Remove       []string   `yaml:"remove,omitempty"`
	Tags         []string   `yaml:"tags,omitempty"`
	Unit         string     `yaml:"unit,omitempty"`
	Doubts       []string   `yaml:"doubts,omitempty"`
	CheckTimeout string     `yaml:"check_timeout,omitempty"`
	Setup        string     `yaml:"setup,omitempty"`
	SetupInputs  []string   `yaml:"setup_inputs,omitempty"`
	Restore      []string   `yaml:"restore,omitempty"`
	Model        string     `yaml:"model,omitempty"`
	Effort       string     `yaml:"effort,omitempty"`
	MaxTurns     int        `yaml:"max_turns,omitempty"`
	AllowedTools []string   `yaml:"allowed_tools,omitempty"`
	Limits       LimitsForm `yaml:"limits,omitempty"`
}
