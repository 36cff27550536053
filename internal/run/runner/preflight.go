package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/attempt"
)

// preflight starts each vendor's agent for free, before anything is frozen or paid for. It puts in the
// manifest the agent's version and what its aliases mean, and refuses an agent that rejects its flags.
func (p *Prepared) preflight(ctx context.Context) error {
	if err := p.pinImages(ctx); err != nil {
		return err
	}
	refusals, err := p.preflightArms(ctx)
	var problems problem.List
	for _, refusal := range append(refusals, err) {
		problems.Add(refusal)
	}
	return problems.Err()
}

// preflightArms returns each arm's refusal or nil, and what is wrong beyond one arm.
func (p *Prepared) preflightArms(ctx context.Context) (refusals []error, _ error) {
	refusals = p.probeVersions(ctx)
	if p.earlier != nil {
		return refusals, nil
	}
	machine, err := RehearseOn(p.host)
	if err != nil {
		return refusals, err
	}
	defer machine.Close()
	resolved := make([]map[label.Label]label.Label, len(p.Manifest.Arms))
	for arm := range refusals {
		if refusals[arm] == nil {
			resolved[arm], refusals[arm] = p.resolve(ctx, machine, arm)
		}
	}
	return refusals, p.study.CheckPrices(p.Manifest.Prices.Table(), func(arm int, model string) label.Label {
		if refusals[arm] != nil {
			return "" // a refused arm's aliases are not resolved
		}
		return cmp.Or(resolved[arm][label.Of(model)], label.Of(model))
	})
}

// resolve probes an arm once, and again for each alias. It returns what the agent asks for, by model.
func (p *Prepared) resolve(ctx context.Context, machine *Machine, arm int) (_ map[label.Label]label.Label, err error) {
	resolved, traits := map[label.Label]label.Label{}, p.study.Arms[arm].Adapter.Traits()
	for _, spec := range p.Manifest.SpecsOf(arm) {
		asked, probed := resolved[spec.Model]
		isAlias := agent.IsAlias(traits, string(spec.Model))
		if !probed && traits.Executable != "" && (isAlias || len(resolved) == 0) {
			asked, err = p.probe(ctx, machine, arm, *spec)
			if err != nil {
				return nil, err
			}
		}
		resolved[spec.Model] = asked
		if isAlias && asked != spec.Model {
			spec.Resolved = asked
		}
		if !isAlias {
			resolved[spec.Model] = spec.Model
		}
	}
	return resolved, nil
}

// probeVersions returns each arm's refusal or nil.
func (p *Prepared) probeVersions(ctx context.Context) []error {
	refusals, versions := make([]error, len(p.Manifest.Arms)), map[digest.Hash]label.Label{}
	for i := range p.Manifest.Arms {
		arm := &p.Manifest.Arms[i]
		found, probed := versions[arm.Program.Tree]
		if !probed && arm.Program.Tree != "" {
			var err error
			found, err = p.host.Version(ctx, arm.Program, &p.Manifest.Tasks[0])
			if err != nil {
				refusals[i] = problem.At(p.study.Arms[i].Pos("agent"), fmt.Sprintf("the agent of arm %q does not run in the sandbox: %v", arm.Name, err),
					"reinstall it with its install scripts allowed, or point `bin:` at the real executable rather than a wrapper")
				continue
			}
		}
		// This can happen only with a wrapper, which runs a program outside its snapshot.
		if p.earlier != nil && found != arm.Program.Version {
			refusals[i] = problem.At(p.study.Arms[i].Pos("agent"),
				fmt.Sprintf("the agent of arm %q was version %s and is now %s", arm.Name, arm.Program.Version, found),
				"put that version back to resume the run, or start a new one with another --out")
			continue
		}
		versions[arm.Program.Tree], arm.Program.Version = found, found
	}
	return refusals
}

// probe runs an arm's exact command against the rehearsal provider, and returns the model that its main loop asks for.
func (p *Prepared) probe(ctx context.Context, machine *Machine, arm int, spec manifest.Spec) (label.Label, error) {
	metered := p.Manifest.Arms[arm]
	metered.MeterOff = false
	spec.Limits.Requests, spec.Limits.USD = 3, manifest.Cap{}
	spec.Limits.Timeout = min(spec.Limits.Timeout, manifest.Duration(2*time.Minute))
	spec.Limits.Quiet = min(spec.Limits.Quiet, manifest.Duration(time.Second))
	trial := attempt.Spec{Spec: spec, ID: "probe", Task: &manifest.Task{Container: p.Manifest.Tasks[0].Container}, Arm: &metered, Git: p.Manifest.Git, Unjudged: true}
	seen := &memorySink{texts: map[digest.Hash]string{}}
	if err := cmp.Or(machine.Run(ctx, trial, seen, attempt.Link{}), ctx.Err()); err != nil {
		return "", err
	}
	if seen.receipt.Requests > 0 || seen.receipt.ExitCode.Or(0) == 0 {
		return seen.asked, nil
	}
	// A CLI that rejects a flag names it, or prints its help. Any other failure is left for the canary,
	// which meets the real provider, unless there is an alias to resolve first.
	source, complaint := p.study.Arms[arm], strings.TrimSpace(seen.texts[seen.receipt.Stderr])
	preview, err := p.host.Preview(trial, p.host.Inputs)
	namesFlag := slices.ContainsFunc(preview.Argv, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		name, isLong := strings.CutPrefix(flag, "--")
		return isLong && name != "" && strings.Contains(complaint, name) ||
			slices.Contains(source.Settings.Args, word) && strings.Contains(complaint, "'"+flag+"'")
	})
	if namesFlag || agent.IsAlias(source.Adapter.Traits(), string(spec.Model)) {
		cause := "does not start"
		if namesFlag {
			cause = "rejects its flags"
		}
		return "", problem.At(source.Pos("args"), fmt.Sprintf("the agent of arm %q %s: %.400s", metered.Name, cause, complaint),
			"correct `args`, or install a version that docs/agents.md lists")
	}
	return "", err
}

// memorySink is a sink for an attempt that is no part of the run.
type memorySink struct {
	mutex   sync.Mutex
	asked   label.Label
	receipt event.Receipt
	texts   map[digest.Hash]string
}

func (s *memorySink) Emit(e event.Event) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if e.Request != nil && e.Request.Role == event.Main {
		s.asked = cmp.Or(s.asked, e.Request.Model)
	} else if e.Receipt != nil {
		s.receipt = *e.Receipt
	}
	return nil
}

func (s *memorySink) Store(content io.Reader) (digest.Hash, error) {
	start, err := io.ReadAll(io.LimitReader(content, 4096))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.texts[digest.Of(start)] = string(start)
	return digest.Of(start), err
}
