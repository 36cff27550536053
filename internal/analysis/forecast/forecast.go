// Package forecast says, before a study is paid for, what it may cost and what its size can show.
package forecast

import (
	"slices"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
)

// Design is all that a forecast needs of a study.
type Design struct {
	Name     string
	Analysis manifest.Analysis
	// Arms has the control first.
	Arms []string
	// Unmetered names the arms that no cap on spend holds.
	Unmetered []string
	// Limits has one entry for each task.
	Limits      []manifest.Limits
	Repetitions int
	Retries     int
	Canary      bool
	Budget      event.Budget
}

func (d Design) size() verdict.Size {
	return verdict.Size{Tasks: len(d.Limits), Repetitions: d.Repetitions}
}

// Forecast is what to expect of a study. Its JSON form is a public contract.
type Forecast struct {
	Schema   string            `json:"schema"`
	Study    string            `json:"study"`
	Analysis manifest.Analysis `json:"analysis"`
	Arms     []string          `json:"arms"`
	Size     verdict.Size      `json:"size"`
	// Looks says after how many tasks each look comes.
	Looks    []int    `json:"looks"`
	Attempts Attempts `json:"attempts"`
	Cost     Cost     `json:"cost"`
	Noise    Source   `json:"noise"`
	// Power is nil for a study with one arm.
	Power    *Power   `json:"power"`
	Warnings []string `json:"warnings"`
}

// Make forecasts a study whose author hopes for this saving, between 0 and 1.
func Make(d Design, noise Noise, saving float64) Forecast {
	f := Forecast{
		Schema: "paircheck.plan.v1", Study: d.Name, Analysis: d.Analysis, Arms: d.Arms, Size: d.size(),
		Attempts: attemptsOf(d), Cost: costOf(d, noise), Noise: noise.Source, Warnings: slices.Clone(noise.warnings),
	}
	if d.Analysis.Looks {
		f.Looks = verdict.LookSizes(d.Analysis, f.Size.Tasks)
	}
	if len(d.Arms) > 1 {
		f.Power = powerOf(d, noise, saving)
	}
	f.Warnings = append(f.Warnings, budgetWarnings(d, f.Cost)...)
	return f
}
