package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/agent"
	"paircheck/internal/analysis/delivery"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/attempt"
)

// ArmPreflight is what an arm's free attempts came to.
type ArmPreflight struct {
	// Refusal is why a run would refuse the arm.
	Refusal error
	event.AddonWork

	// first is the attempt on the first task, if there was one, and hooks are as in agent.Launch.
	first *probed
	hooks map[string][]string
}

func (a *ArmPreflight) note(seen probed, refusal error) {
	a.Refusal, a.hooks = cmp.Or(a.Refusal, refusal), seen.hooks
	a.Add(&seen.receipt)
}

// Unproven returns a warning if nothing so far shows that a candidate's change reaches the model.
func Unproven(m *manifest.Manifest, arms []ArmPreflight, index int) (warning string, unproven bool) {
	arm := m.Arms[index]
	if !arm.NeedsProof() || arm.ProvenBeforehand(m.Arms[0]) || arms[index].Acted() != arms[0].Acted() {
		return "", false
	}
	return fmt.Sprintf("nothing proves that the change of arm %q reaches the model, so no saving could be claimed unless a hook or proxy of its own acts on the tasks: "+
		"put the change where the agent reads it, give the arm an `expect`, or declare `side_effects: true`", arm.Name), true
}

// Untried returns a warning for each event at which an arm adds a hook, and none ran.
func Untried(arm manifest.Arm, seen ArmPreflight) (warnings []string) {
	for _, event := range arm.Delivery.Hooks {
		if seen.Hooks[event].Fired() == 0 && !slices.Contains(arm.Expect.Hooks, event) {
			warnings = append(warnings, fmt.Sprintf("the %s hook of arm %q never ran, since a rehearsal only runs a few shell commands. "+
				"Check its matcher, and run it by hand: one that fails costs cells", event, arm.Name))
		}
	}
	return warnings
}

// preflight starts each agent for free, before anything is frozen or paid for. It puts in the manifest the agent's
// version, what its aliases mean and how the arms' requests differ. It refuses an agent that rejects its flags or an add-on.
func (p *Prepared) preflight(ctx context.Context) error {
	if err := p.pinImages(ctx); err != nil {
		return err
	}
	if err := p.checkRewards(ctx); err != nil {
		return err
	}
	arms, err := p.preflightArms(ctx)
	var problems problem.List
	for _, arm := range arms {
		problems.Add(arm.Refusal)
	}
	problems.Add(err)
	for i := 1; i < len(arms) && problems.Err() == nil && p.earlier == nil; i++ {
		for _, sentence := range delivery.Summarize(&p.Manifest, i).Sentences(p.Manifest.Arms[i].Name) {
			p.notice(sentence)
		}
		if warning, unproven := Unproven(&p.Manifest, arms, i); unproven {
			p.notice("warning: " + warning)
		}
		for _, warning := range Untried(p.Manifest.Arms[i], arms[i]) {
			p.notice("warning: " + warning)
		}
	}
	return problems.Err()
}

func (p *Prepared) notice(text string) {
	if p.options.Notice != nil {
		p.options.Notice(text)
	}
}

// parallel is how many things are done at once before a run.
func (p *Prepared) parallel() int { return max(p.options.Parallel, 2) }

// preflightArms returns what each arm came to, and what is wrong beyond one arm.
func (p *Prepared) preflightArms(ctx context.Context) ([]ArmPreflight, error) {
	arms := make([]ArmPreflight, len(p.Manifest.Arms))
	for i, refusal := range p.probeVersions(ctx) {
		arms[i].Refusal = refusal
	}
	if p.earlier != nil {
		return arms, nil
	}
	machine, err := RehearseOn(p.host)
	if err != nil {
		return arms, err
	}
	defer machine.Close()
	resolved := make([]map[label.Label]label.Label, len(arms))
	var running errgroup.Group
	running.SetLimit(p.parallel())
	for i := range arms {
		p.Manifest.Arms[i].Delivery = &manifest.Delivery{}
	}
	for i := range arms {
		running.Go(func() error {
			resolved[i] = p.resolve(ctx, machine, i, &arms[i])
			return nil
		})
	}
	_ = running.Wait() // none fails
	unpriced := p.study.CheckPrices(p.Manifest.Prices.Table(), func(arm int, model string) label.Label {
		if arms[arm].Refusal != nil {
			return "" // a refused arm's aliases are not resolved
		}
		return cmp.Or(resolved[arm][label.Of(model)], label.Of(model))
	})
	return arms, cmp.Or(unpriced, p.derive(ctx, machine, arms))
}

// resolve probes an arm once, and again for each alias. It returns what the agent asks for, by model.
func (p *Prepared) resolve(ctx context.Context, machine *Machine, arm int, found *ArmPreflight) map[label.Label]label.Label {
	resolved, source := map[label.Label]label.Label{}, p.study.Arms[arm]
	traits := source.Adapter.Traits()
	for i, spec := range p.Manifest.SpecsOf(arm) {
		asked, known := resolved[spec.Model]
		isAlias := agent.IsAlias(traits, string(spec.Model))
		mayFail := traits.Executable != "" || p.Manifest.Arms[arm].Proxy && p.canProbe(arm)
		if !known && found.Refusal == nil && mayFail && (isAlias || i == 0) {
			seen, refusal := p.probe(ctx, machine, arm, 0, *spec, true)
			found.note(seen, refusal)
			found.first, asked = cmp.Or(found.first, &seen), seen.asked
		}
		resolved[spec.Model] = asked
		if isAlias && asked != spec.Model {
			spec.Resolved = asked
		}
		if !isAlias {
			resolved[spec.Model] = spec.Model
		}
	}
	return resolved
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
			if errors.Is(err, attempt.ErrDamaged) {
				refusals[i] = err
				continue
			} else if err != nil {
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
