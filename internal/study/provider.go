package study

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/model"
	"paircheck/internal/provider/wire"
	"paircheck/internal/sandbox"
)

// Provider is where an arm's requests go.
type Provider struct {
	API model.API
	// BaseURL is as wire.TrimBase returns it. It is empty if the study does not say and nothing implies it; then it can only be rehearsed.
	BaseURL string
	// KeyEnv is empty for a server that needs no key.
	KeyEnv string
	// Gate is nil unless the server is to be tested before attempts.
	Gate *Gate
}

type vendor struct {
	api             model.API
	baseURL, keyEnv string
	modelPrefixes   []string
}

var vendors = []vendor{
	{model.Anthropic, "https://api.anthropic.com", "ANTHROPIC_API_KEY", []string{"claude-"}},
	{model.OpenAI, "https://api.openai.com", "OPENAI_API_KEY", []string{"gpt-", "o3", "o4"}},
	{model.Gemini, "https://generativelanguage.googleapis.com", "GEMINI_API_KEY", []string{"gemini-"}},
	{model.OpenAI, "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", nil},
}

// Name is what a report calls the provider.
func (p Provider) Name() string {
	if p.Private() {
		return manifest.CustomEndpoint
	}
	return strings.TrimPrefix(p.BaseURL, "https://")
}

// Private reports whether the address is any but a vendor's.
func (p Provider) Private() bool {
	return !slices.ContainsFunc(vendors, func(v vendor) bool { return v.baseURL == p.BaseURL })
}

func (p *Provider) read(n yamlfile.Node, dir string) {
	n.Map(yamlfile.Keys{
		"api":      func(n yamlfile.Node) { p.API = readAPI(n) },
		"base_url": func(n yamlfile.Node) { p.BaseURL = readBaseURL(n) },
		"gate":     func(n yamlfile.Node) { p.Gate = readGate(n, dir, p.Gate) },
		"key_env": func(n yamlfile.Node) {
			// The value is not repeated, since it may be the key itself.
			p.KeyEnv = n.Text()
			if p.KeyEnv != "" && !sandbox.IsVariable(p.KeyEnv) {
				n.Fail("key_env must be the name of a variable, not the key or $NAME", "write one such as `key_env: ANTHROPIC_API_KEY`")
			}
		},
	})
}

var (
	allowedQuery = lazy.Regexp(`^(api-version=[\w.-]+)?$`)
	nativeCloud  = lazy.Regexp(`^bedrock-runtime[.-].*amazonaws\.com$|aiplatform\.googleapis\.com$`)
)

func readAPI(n yamlfile.Node) model.API {
	if name := strings.ToLower(n.Text()); strings.Contains(name, "bedrock") || strings.Contains(name, "vertex") {
		n.Fail(wire.NoCloudRoute, "see docs/providers.md")
		return ""
	}
	return yamlfile.Choice(n, model.Anthropic, model.OpenAI, model.Gemini)
}

func readBaseURL(n yamlfile.Node) string {
	address, err := url.Parse(n.Text())
	switch {
	case err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		n.Fail("base_url must be an http or https address", "write one such as https://api.anthropic.com")
		return ""
	case address.User != nil || !allowedQuery().MatchString(address.RawQuery) || address.Fragment != "":
		n.Fail("base_url cannot hold a password, a fragment, or a query other than api-version", "give the key through key_env")
	case nativeCloud().MatchString(address.Hostname()) && !strings.Contains(address.Path, "/open") && !strings.HasPrefix(address.Path, "/anthropic"):
		n.Fail(wire.NoCloudRoute, "see docs/providers.md")
	}
	return wire.TrimBase(address.String())
}

// complete fills in what the agent and the model imply. A vendor's key goes to that vendor's address only.
func (p Provider) complete(traits agent.Traits, settings agent.Settings) Provider {
	if p.API == "" {
		p.API = impliedAPI(traits, string(model.Family(label.Of(settings.Model))), p.BaseURL)
	}
	if p.KeyEnv == "" && settings.Login {
		p.KeyEnv = traits.LoginEnv
	} else if p.KeyEnv == "" && settings.Bearer {
		p.KeyEnv = traits.BearerEnv
	}
	for _, v := range vendors {
		if p.BaseURL == "" && p.API == v.api {
			p.BaseURL = v.baseURL
		}
		if p.KeyEnv == "" && p.BaseURL == v.baseURL {
			p.KeyEnv = v.keyEnv
		}
	}
	p.API = cmp.Or(p.API, traits.APIs[0])
	return p
}

func impliedAPI(traits agent.Traits, family, baseURL string) model.API {
	if len(traits.APIs) == 1 {
		return traits.APIs[0]
	}
	for _, v := range vendors {
		ownModel := slices.ContainsFunc(v.modelPrefixes, func(prefix string) bool { return strings.HasPrefix(family, prefix) })
		if (ownModel || baseURL == v.baseURL) && slices.Contains(traits.APIs, v.api) {
			return v.api
		}
	}
	return ""
}

func (a Arm) key(getenv func(string) string) (string, error) {
	if a.Provider.BaseURL == "" {
		return "", problem.At(a.Pos("model"), fmt.Sprintf("nothing says which provider serves %s", a.Settings.Model),
			"add `provider: {api: openai, base_url: URL}`, with key_env if it needs a key")
	}
	if a.Provider.KeyEnv == "" {
		return "", nil
	}
	pos := a.Pos("provider.key_env")
	if !a.lines.has("provider.key_env") {
		pos = a.Pos("agent")
	}
	key := strings.TrimSpace(getenv(a.Provider.KeyEnv))
	switch {
	case key == "" && a.Settings.Login:
		return "", problem.At(a.Pos("auth"), fmt.Sprintf("the login's variable %s is not set", a.Provider.KeyEnv),
			fmt.Sprintf("run `%s setup-token` and export the token as %s; a stored login is never used", a.Adapter.Traits().Executable, a.Provider.KeyEnv))
	case key == "":
		return "", problem.At(pos, fmt.Sprintf("the key variable %s is not set", a.Provider.KeyEnv),
			fmt.Sprintf("run `export %s=...`, or try the study for free with --rehearse", a.Provider.KeyEnv))
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", problem.At(pos, fmt.Sprintf("%s holds a line break or another character that no key has", a.Provider.KeyEnv), "copy the key again")
	}
	return key, nil
}

// KeyEnv returns the variable that holds the key or the login's token, if a study says no more.
func KeyEnv(traits agent.Traits, settings agent.Settings) string {
	return Provider{}.complete(traits, settings).KeyEnv
}
