package study

import (
	"fmt"
	"slices"
	"time"

	"paircheck/internal/agent"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/price"
)

// Today is the clock that chooses list prices. Tests of whole commands stop it.
var Today = time.Now

// PriceWarnings says where the list prices of the study's models are old, about to change, or for a retired model.
func (s *Study) PriceWarnings(now time.Time) []string {
	list := price.BuiltinList()
	return list.Warnings(s.listPriced(list.Models, nil), now)
}

// Repriced names each of the study's models whose list price is no longer what a run froze, and says how it changed.
func (s *Study) Repriced(run manifest.Manifest, now time.Time) (changes []string) {
	var resolved []label.Label
	for arm := range run.Arms {
		for _, spec := range run.SpecsOf(arm) {
			resolved = append(resolved, spec.Resolved)
		}
	}
	list, frozen := price.BuiltinList(), run.Prices.Table()
	current, _ := list.On(now)
	for _, name := range s.listPriced(list.Models, resolved) {
		if change, changed := frozen.RatesOf(name).ChangeTo(current.RatesOf(name)); changed {
			changes = append(changes, fmt.Sprintf("%s (%s)", name, change))
		}
	}
	return changes
}

// listPriced returns the models, the study's and more, that take their price from the built-in list.
// An alias counts, since it is still to be resolved.
func (s *Study) listPriced(list price.Table, more []label.Label) []label.Label {
	var models []label.Label
	add := func(name label.Label, isAlias bool) {
		if name != "" && (isAlias || list.Has(name)) && !s.Prices.Has(name) && !slices.Contains(models, name) {
			models = append(models, name)
		}
	}
	for _, arm := range s.Arms {
		names := slices.Clone(arm.AlsoModels)
		for _, task := range s.Tasks {
			names = append(names, arm.SettingsFor(task).Model)
		}
		if arm.Route != nil {
			for _, stage := range arm.Route.Stages {
				names = append(names, stage.Model)
			}
		}
		for _, name := range slices.Compact(names) {
			add(label.Of(name), agent.IsAlias(arm.Adapter.Traits(), name))
		}
	}
	for _, name := range more {
		add(name, false)
	}
	return models
}
