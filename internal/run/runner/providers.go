package runner

import (
	"paircheck/internal/files/blob"
	"paircheck/internal/provider/meter"
	"paircheck/internal/provider/rehearsal"
	"paircheck/internal/run/attempt"
)

// providers says where each attempt's requests go: to its arm's provider, or to the rehearsal's.
type providers struct {
	upstream func(attempt.Spec) (upstream meter.Upstream, release func(), err error)
	close    func()
}

func (p *Prepared) connect() (providers, error) {
	if p.options.Rehearse {
		return p.rehearse()
	}
	upstreams := map[string]meter.Upstream{}
	for i, arm := range p.study.Arms {
		upstreams[arm.Name] = meter.Upstream{API: arm.Provider.API, BaseURL: arm.Provider.BaseURL, Key: p.keys[i]}
	}
	return paidProviders(upstreams), nil
}

// paidProviders takes each arm's upstream by the arm's name.
func paidProviders(upstreams map[string]meter.Upstream) providers {
	return providers{
		upstream: func(spec attempt.Spec) (meter.Upstream, func(), error) {
			return upstreams[spec.Arm.Name], func() {}, nil
		},
		close: func() {},
	}
}

func (p *Prepared) rehearse() (providers, error) { return rehearsalOf(p.host.Inputs) }

func rehearsalOf(inputs blob.Store) (providers, error) {
	provider := rehearsal.New()
	baseURL, stop, err := rehearsal.Listen(provider)
	upstream := func(spec attempt.Spec) (_ meter.Upstream, _ func(), err error) {
		var script rehearsal.Script
		if spec.Task.Solution != "" {
			script.Solution, err = inputs.Read(spec.Task.Solution)
		}
		prefix := provider.Add(string(spec.ID), script)
		return meter.Upstream{API: spec.Arm.Provider.API, BaseURL: baseURL + prefix}, func() { provider.Remove(string(spec.ID)) }, err
	}
	return providers{upstream, stop}, err
}
