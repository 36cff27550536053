package study

import (
	"math"
	"time"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/evidence/manifest"
)

var defaultLimits = manifest.Limits{
	USD:      manifest.CapOf(2 * money.Dollar),
	Requests: 200,
	Timeout:  manifest.Duration(15 * time.Minute),
	Stall:    manifest.Duration(5 * time.Minute),
	Quiet:    manifest.Duration(30 * time.Second),
}

// limits holds the limits on an attempt that a study or a task sets.
type limits struct {
	usd                   opt.Value[manifest.Cap]
	tokens                opt.Value[int64]
	requests              opt.Value[int]
	timeout, stall, quiet opt.Value[manifest.Duration]
}

const maxTokens = 1e15

func (l *limits) keys() yamlfile.Keys {
	duration := func(target *opt.Value[manifest.Duration]) func(yamlfile.Node) {
		return func(n yamlfile.Node) { *target = opt.Of(manifest.Duration(n.Duration())) }
	}
	return yamlfile.Keys{
		"attempt_usd":    func(n yamlfile.Node) { l.usd = opt.Of(manifest.CapOf(n.Dollars())) },
		"attempt_tokens": func(n yamlfile.Node) { l.tokens = opt.Of(n.Int(1, maxTokens)) },
		"requests":       func(n yamlfile.Node) { l.requests = opt.Of(int(n.Int(1, math.MaxInt32))) },
		"timeout":        duration(&l.timeout),
		"stall":          duration(&l.stall),
		"quiet":          duration(&l.quiet),
	}
}

func (l limits) over(base manifest.Limits) manifest.Limits {
	if l.tokens.Known() {
		base.Tokens = l.tokens
	}
	return manifest.Limits{
		USD: l.usd.Or(base.USD), Tokens: base.Tokens, Requests: l.requests.Or(base.Requests),
		Timeout: l.timeout.Or(base.Timeout), Stall: l.stall.Or(base.Stall), Quiet: l.quiet.Or(base.Quiet),
	}
}

func (s *Study) readLimits(n yamlfile.Node) {
	keys := s.limits.keys()
	keys["total_usd"] = func(n yamlfile.Node) { s.Budget.USD = opt.Of(n.Dollars()) }
	keys["total_tokens"] = func(n yamlfile.Node) { s.Budget.Tokens = opt.Of(n.Int(1, maxTokens)) }
	keys["outage"] = func(n yamlfile.Node) { s.Outage = n.Duration() }
	n.Map(keys)
}
