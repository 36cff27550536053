package attempt

import (
	"errors"
	"io"
	"maps"
	"path"
	"strconv"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/command"
	"paircheck/internal/agent/proxywrap"
	"paircheck/internal/base/clip"
	"paircheck/internal/base/digest"
	"paircheck/internal/sandbox"
)

// Files in the agent's HOME.
const (
	proxyNotes  = ".paircheck-proxy"
	proxyOutput = ".paircheck-proxy-output"
)

func (a *attempt) proxyPorts(box *sandbox.Box) (ports proxywrap.Ports, err error) {
	if a.recipe.Proxy == nil {
		return ports, nil
	}
	var frontErr error
	ports.Front, frontErr = box.Port()
	ports.Proxy, err = box.Port()
	return ports, errors.Join(err, frontErr)
}

// proxyService returns how to start the arm's proxy. It expands the proxy's variables in the agent's environment too.
func (a *attempt) proxyService(box *sandbox.Box, ports proxywrap.Ports, words []string, agentEnv map[string]string) *sandbox.Service {
	env := maps.Clone(agentEnv)
	env["PAIRCHECK_PROXY_PORT"] = strconv.Itoa(ports.Proxy)
	var pairs []string
	for _, name := range []string{"PAIRCHECK_PROXY_PORT", "PAIRCHECK_METER_URL", "PAIRCHECK_METER_TOKEN", "PAIRCHECK_STUDY", "HOME"} {
		pairs = append(pairs, "$"+name, env[name], "${"+name+"}", env[name])
	}
	expand := strings.NewReplacer(pairs...).Replace
	for name := range a.recipe.Env {
		env[name], agentEnv[name] = expand(env[name]), expand(agentEnv[name])
	}
	// A proxy that went by the agent's variables would call itself.
	for name, value := range env {
		env[name] = strings.ReplaceAll(value, proxywrap.URL(ports.Front), env["PAIRCHECK_METER_URL"])
	}
	maps.Copy(env, command.Variables(agent.Env{Meter: env["PAIRCHECK_METER_URL"], Key: env["PAIRCHECK_METER_TOKEN"]}))
	maps.Copy(env, a.offline(box))
	for name, value := range a.recipe.Proxy.Env {
		env[name] = expand(value)
	}
	for i, word := range words {
		words[i] = expand(word)
	}
	return &sandbox.Service{Argv: proxywrap.Wrap(box.Self(), ports, path.Join(box.Home(), proxyNotes), path.Join(box.Home(), proxyOutput), words), Env: env}
}

// noteProxy gives the receipt what the proxy did to the requests, and returns its failure if it had one.
func (a *attempt) noteProxy(box *sandbox.Box, metered map[digest.Hash]bool) []agent.Failure {
	if a.recipe.Proxy == nil {
		return nil
	}
	notes, err := openInHome(box, proxyNotes)
	if err != nil {
		return nil
	}
	defer notes.Close()
	work, fault := proxywrap.Compare(io.LimitReader(notes, maxLogBytes), metered)
	a.receipt.Proxy = &work
	switch {
	case fault == proxywrap.Unreachable:
		return []agent.Failure{a.proxyFailure(box, "it stopped listening")}
	case work.Requests > 0 && len(metered) == 0:
		return []agent.Failure{a.proxyFailure(box, "it passed no request on that the meter takes: "+
			"it must add /v1/... to $PAIRCHECK_METER_URL once, and send the agent's key or $PAIRCHECK_METER_TOKEN")}
	// The rehearsal provider never fails, so the error is the proxy's own.
	case fault != "" && a.Verbose && a.receipt.Limit == "":
		return []agent.Failure{a.proxyFailure(box, "it answered with "+fault)}
	}
	return nil
}

// proxyFailure adds the end of what the proxy printed.
func (a *attempt) proxyFailure(box *sandbox.Box, how string) agent.Failure {
	failure := agent.Failure{Kind: agent.ProxyAddon, Name: path.Base(a.recipe.Proxy.Command[0]), Error: how}
	if output, err := openInHome(box, proxyOutput); err == nil {
		defer output.Close()
		printed := &clip.Writer{Limit: clip.LogBytes}
		_, _ = io.Copy(printed, io.LimitReader(output, maxLogBytes)) // what was read will do
		const shown = 400
		if text := strings.TrimSpace(printed.String()); text != "" {
			failure.Error += ", and printed: " + strings.ToValidUTF8(text[max(0, len(text)-shown):], "")
		}
	}
	return failure
}
