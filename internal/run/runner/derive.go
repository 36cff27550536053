package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/analysis/delivery"
	"paircheck/internal/base/label"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/manifest"
)

// derive puts in the manifest how each candidate's requests differ from the control's.
func (p *Prepared) derive(ctx context.Context, machine *Machine, arms []ArmPreflight) error {
	m := &p.Manifest
	var compared []int
	for i := range arms {
		if (i == 0 || m.Arms[i].NeedsProof()) && p.canProbe(i) && arms[i].Refusal == nil {
			compared = append(compared, i)
		}
	}
	if len(compared) < 2 || compared[0] != 0 {
		return nil
	}
	armFiles, err := p.armFiles()
	if err != nil {
		return err
	}
	groups, err := p.groupTasks(armFiles)
	if err != nil {
		return err
	}
	p.notice(fmt.Sprintf("Comparing the arms' requests, for free, on %s.", phrase.Count(len(groups), "kind")+" of task"))
	samples := p.sample(ctx, machine, arms, compared, groups)
	for _, arm := range compared {
		m.Arms[arm].Delivery.Groups = make([]manifest.Derived, len(groups))
		m.Arms[arm].Delivery.Hooks = ownHooks(arms[0].hooks, arms[arm].hooks)
	}
	for g, group := range groups {
		for _, task := range group.tasks {
			m.Tasks[task].Group = g + 1
		}
		for _, arm := range compared[1:] {
			derived := delivery.Derive(delivery.Pair{
				Control: samples[0][g], Candidate: samples[arm][g], Arm: &m.Arms[arm],
				Shared: p.sharedFile(group, armFiles, arm), Varying: p.varying(group, armFiles, arm),
				Rewritten: rewrites(m.Arms[0], arms[0]) || rewrites(m.Arms[arm], arms[arm]),
			})
			m.Arms[arm].Delivery.Groups[g] = derived
			delivery.Mirror(&m.Arms[0].Delivery.Groups[g], derived)
		}
	}
	return ctx.Err()
}

// rewrites reports whether an arm has a proxy, or one of the hooks by which Gemini CLI lets a request be edited.
func rewrites(arm manifest.Arm, seen ArmPreflight) bool {
	return arm.Proxy || slices.ContainsFunc([]label.Label{"BeforeModel", "BeforeToolSelection"}, func(event label.Label) bool { return seen.Hooks[event].Fired() > 0 })
}

// canProbe is false for a user's own program that could spend elsewhere, since a probe gives it a real task.
func (p *Prepared) canProbe(arm int) bool {
	return p.Manifest.Arms[arm].Program.Tree != "" || !p.Manifest.Arms[arm].OpenNetwork
}

// sample probes each arm on the first and the last task of each group. It returns the samples by arm and group.
func (p *Prepared) sample(ctx context.Context, machine *Machine, arms []ArmPreflight, compared []int, groups []*taskGroup) map[int][]delivery.Samples {
	type result struct {
		arm     int
		sample  *delivery.Samples
		side    int
		seen    probed
		refusal error
	}
	var results []*result
	samples := map[int][]delivery.Samples{}
	var running errgroup.Group
	running.SetLimit(p.parallel())
	for _, arm := range compared {
		samples[arm] = make([]delivery.Samples, len(groups))
		for g, group := range groups {
			for side, task := range []int{group.tasks[0], group.tasks[len(group.tasks)-1]} {
				// What a user's own program does with another prompt is not known.
				ownPrompt := side == 0 && p.Manifest.Arms[arm].Program.Tree != ""
				if first := arms[arm].first; first != nil && ownPrompt && task == 0 {
					samples[arm][g][side] = first.Sample
					continue
				}
				r := &result{arm: arm, sample: &samples[arm][g], side: side}
				results = append(results, r)
				running.Go(func() error {
					r.seen, r.refusal = p.probe(ctx, machine, arm, task, p.Manifest.Tasks[task].Specs[arm], ownPrompt)
					return nil
				})
			}
		}
	}
	_ = running.Wait() // none fails
	for _, r := range results {
		r.sample[r.side] = r.seen.Sample
		arms[r.arm].note(r.seen, r.refusal)
	}
	return samples
}

// ownHooks returns the events for which an arm has a hook that the control does not.
func ownHooks(control, arm map[string][]string) (events []label.Label) {
	for _, event := range slices.Sorted(maps.Keys(arm)) {
		if slices.ContainsFunc(arm[event], func(hook string) bool { return !slices.Contains(control[event], hook) }) {
			events = append(events, label.Of(event))
		}
	}
	return events
}
