package harborjob

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/report/board"
	"paircheck/internal/study/harbor"
)

// Reasons that only trials have. Both are on the solve axis.
const (
	noReward      cell.Reason = "no_reward"
	rewardInvalid cell.Reason = "reward_invalid"
)

// faults are the exceptions after which a reward says nothing about the agent. Any other leaves the reward standing.
var faults = map[cell.Reason][]string{
	cell.Interrupted: {"CancelledError"},
	cell.LaunchFailed: strings.Fields(`AgentSetupTimeoutError DspyImportError EnvironmentStartTimeoutError HealthcheckError MissingExtraError
		SandboxBuildFailedError ServiceOperationsUnsupportedError VercelScopeError`),
	"sandbox_fault": strings.Fields(`GKEExecStreamClosedError GKEPodNotFoundError MemoryLimitExceededError RuntimeRequestError
		SSHAccessError SandboxLikelyOutOfMemoryError SeatFreezeError`),
	cell.ProviderUnavailable: strings.Fields(`APIConnectionError APIError APIResponseValidationError ApiConnectionClosedError ApiConnectionError
		ApiError ApiInternalServerError ApiOverloadedError ApiRateLimitError ApiResponseStalledError InternalServerError
		NetworkConnectionError RateLimitError ServiceUnavailableError Timeout UnknownApiError`),
	cell.ProviderRefused: strings.Fields(`AgentAuthenticationError ApiProviderResourceNotFoundError ApiUsageLimitError AuthenticationError
		BadRequestError BudgetExceededError ModelNotFoundError NotFoundError PermissionDeniedError UnprocessableEntityError
		UnsupportedModelParametersError UnsupportedParamsError`),
	cell.CheckerFault: strings.Fields(`AddTestsDirError DownloadVerifierDirError RegradeError RewardFileEmptyError RewardFileNotFoundError
		VerifierOutputParseError VerifierTimeoutError`),
}

// trialResult is a trial's result.json.
type trialResult struct {
	TaskName  string      `json:"task_name"`
	Checksum  string      `json:"task_checksum"`
	StartedAt string      `json:"started_at"`
	Config    trialConfig `json:"config"`
	AgentInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Model   struct {
			Name string `json:"name"`
		} `json:"model_info"`
	} `json:"agent_info"`
	RewardValid opt.Value[bool] `json:"reward_valid"`
	trialStep
	Steps []trialStep `json:"step_results"`
}

// trialConfig is a trial's config.json, which its result repeats.
type trialConfig struct {
	TrialName string `json:"trial_name"`
	Task      struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"task"`
	Agent struct {
		Name       string         `json:"name"`
		ImportPath string         `json:"import_path"`
		Model      string         `json:"model_name"`
		Kwargs     jsontext.Value `json:"kwargs"`
		Skills     jsontext.Value `json:"skills"`
		MCPServers jsontext.Value `json:"mcp_servers"`
	} `json:"agent"`
}

func (c trialConfig) taskName() string {
	if c.Task.Name != "" || c.Task.Path == "" {
		return c.Task.Name
	}
	return path.Base(c.Task.Path)
}

// setup is the same for trials of one agent with the same model and settings.
func (c trialConfig) setup() string {
	parts := []string{c.Agent.Name, c.Agent.ImportPath, c.Agent.Model}
	for _, value := range []jsontext.Value{c.Agent.Kwargs, c.Agent.Skills, c.Agent.MCPServers} {
		value = value.Clone()
		if value.Canonicalize() != nil || slices.Contains([]string{"null", "{}", "[]"}, string(value)) {
			value = nil
		}
		parts = append(parts, string(value))
	}
	return strings.Join(parts, "\x00")
}

// trialStep is what a whole trial, or one step of it, came to.
type trialStep struct {
	Usage    opt.Value[trialUsage] `json:"agent_result"`
	Verifier struct {
		Rewards jsontext.Value `json:"rewards"`
	} `json:"verifier_result"`
	Exception struct {
		Type string `json:"exception_type"`
	} `json:"exception_info"`
}

type trialUsage struct {
	// Input includes cache reads and writes.
	Input  opt.Value[int64]     `json:"n_input_tokens"`
	Cached opt.Value[int64]     `json:"n_cache_tokens"`
	Output opt.Value[int64]     `json:"n_output_tokens"`
	USD    opt.Value[money.USD] `json:"cost_usd"`
}

func (t *trialResult) validate() error {
	const maxTokens, maxUSD = 1e12, 1e6 * money.Dollar
	for _, step := range t.everyStep() {
		u := step.Usage.Or(trialUsage{})
		counts := []int64{u.Input.Or(0), u.Cached.Or(0), u.Output.Or(0)}
		if slices.Min(counts) < 0 || slices.Max(counts) > maxTokens || u.USD.Or(0) < 0 || u.USD.Or(0) > maxUSD {
			return errors.New("agent_result is out of range")
		}
	}
	if t.TaskName == "" {
		return errors.New("it has no task_name")
	}
	return nil
}

func (t *trialResult) everyStep() []trialStep { return append([]trialStep{t.trialStep}, t.Steps...) }

func (t *trialResult) timedOut() bool {
	return slices.ContainsFunc(t.everyStep(), func(step trialStep) bool { return step.Exception.Type == "AgentTimeoutError" })
}

func (t *trialResult) cell() board.Cell {
	c := board.Cell{Cell: cell.Cell{Task: t.TaskName, Attempts: 1}, CostBasis: opt.Of(board.SelfReported)}
	reward, rewarded := harbor.JSONReward(t.Verifier.Rewards)
	c.Solved, c.Reasons = opt.Of(reward >= 1), t.faults(rewarded)
	c.Tokens, c.USD = t.spend()
	if len(c.Reasons) == 0 && !c.Tokens.Total.Known() && !c.USD.Known() {
		c.Reasons = []cell.Reason{cell.UsageMissing}
	}
	c.Status = cell.StatusOf(c.Reasons)
	return c
}

// faults goes by the list of exceptions, unless the trial itself says whether its reward counts.
func (t *trialResult) faults(rewarded bool) (reasons []cell.Reason) {
	if rewarded && t.RewardValid.Or(false) {
		return nil
	}
	first := ""
	for _, step := range t.everyStep() {
		thrown := step.Exception.Type
		first = cmp.Or(first, thrown)
		for code, names := range faults {
			if slices.Contains(names, thrown) && !slices.Contains(reasons, code.With(thrown)) {
				reasons = append(reasons, code.With(thrown))
			}
		}
	}
	switch {
	case len(reasons) > 0:
	case !rewarded:
		reasons = append(reasons, noReward.With(first))
	case !t.RewardValid.Or(true):
		reasons = append(reasons, rewardInvalid.With(first))
	}
	return reasons
}

// spend takes a zero for a figure that was not recorded. Cache writes are not counted apart, so no price can be worked out.
func (t *trialResult) spend() (tokens usage.Tokens, usd opt.Value[money.USD]) {
	steps := t.Steps
	if t.Usage.Or(trialUsage{}) != (trialUsage{}) || len(steps) == 0 {
		steps = []trialStep{t.trialStep}
	}
	zero := opt.Of[int64](0)
	tokens, usd = usage.Tokens{CacheRead: zero, Output: zero, Total: zero}, opt.Of[money.USD](0)
	for _, step := range steps {
		u := step.Usage.Or(trialUsage{})
		tokens = tokens.Add(usage.Tokens{CacheRead: u.Cached, Output: u.Output, Total: opt.Add(u.Input, u.Output)})
		usd = opt.Add(usd, u.USD)
	}
	if tokens.Total.Or(0) == 0 {
		tokens = usage.Tokens{}
	}
	if usd.Or(0) == 0 {
		usd = opt.Value[money.USD]{}
	}
	return tokens, usd
}
