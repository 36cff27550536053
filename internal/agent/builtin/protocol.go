package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/evidence/model"
)

// The protocols of the openai API.
const (
	chat      = "chat"
	responses = "responses"
)

// protocolEnv carries the choice, rather than a flag or the recipe: the snapshot of an older version, which resumes
// its run with Chat, would refuse a flag that it does not know.
const protocolEnv = "PAIRCHECK_OPENAI_PROTOCOL"

// Protocol returns what an arm speaks to a provider of that name, or nothing if its API has only one protocol.
// OpenAI's own current models take tools only in Responses, and many other servers have only Chat.
func Protocol(settings agent.Settings, provider string) (string, error) {
	usual := chat
	if provider == "api.openai.com" {
		usual = responses
	}
	chosen, given := "", false
	for i, arg := range settings.Args {
		flag, value, joined := strings.Cut(arg, "=")
		if flag != "--protocol" {
			continue
		}
		if !joined && i+1 < len(settings.Args) {
			value = settings.Args[i+1]
		}
		chosen, given = value, true
	}
	switch {
	case given && settings.API != model.OpenAI:
		return "", &agent.SettingError{Key: "args", Cause: "--protocol is for the openai API", Fix: "remove it, or use `provider: {api: openai}`"}
	case given && !slices.Contains([]string{chat, responses}, chosen):
		return "", &agent.SettingError{Key: "args", Cause: fmt.Sprintf("--protocol cannot be %q", chosen), Fix: "use chat or responses"}
	case settings.API != model.OpenAI:
		return "", nil
	}
	return cmp.Or(chosen, usual), nil
}
