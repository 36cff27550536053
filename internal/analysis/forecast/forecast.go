// Package forecast says, before a study is paid for, what it may cost and what its size can show.
package forecast

import (
	"slices"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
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
	Limits []manifest.Limits
	// Siblings counts the tasks that share a unit with an earlier one.
	Siblings    int
	Repetitions int
	// OpenEnded says that Repetitions is only a ceiling.
	OpenEnded bool
	Retries   int
	Canary    bool
	Budget    event.Budget
	// Price is what the user says that an attempt costs.
	Price opt.Value[money.USD]
}

// Plain is the design of someone who has a budget and no study yet. Its tasks do not run out.
func Plain(budget opt.Value[money.USD]) Design {
	d := Design{
		Analysis: manifest.DefaultAnalysis(), Arms: []string{"control", "candidate"}, Limits: make([]manifest.Limits, stats.LargestSize),
		Repetitions: 1, OpenEnded: true, Budget: event.Budget{USD: budget},
	}
	d.Analysis.Design = manifest.Sequential
	return d
}

func (d Design) size() verdict.Size {
	return verdict.Size{Tasks: len(d.Limits), Repetitions: d.Repetitions}
}

// unitsIn is how many units so many tasks make, if they share units as the design's do.
func (d Design) unitsIn(tasks int) int {
	if d.Siblings == 0 || d.Analysis.Scope == manifest.ScopeSuite {
		return tasks
	}
	return max(1, tasks*(len(d.Limits)-d.Siblings)/len(d.Limits))
}

// Forecast is what to expect of a study. Its JSON form is a public contract.
type Forecast struct {
	Schema   string            `json:"schema"`
	Study    string            `json:"study"`
	Analysis manifest.Analysis `json:"analysis"`
	Arms     []string          `json:"arms"`
	Size     verdict.Size      `json:"size"`
	// Units is how many of the tasks count as independent. In a suite all do.
	Units int `json:"units"`
	// OpenEnded says that the size is only a ceiling.
	OpenEnded bool `json:"open_ended"`
	// Looks says after how many tasks each look comes, with `looks: true`.
	Looks    []int    `json:"looks"`
	Attempts Attempts `json:"attempts"`
	Cost     Cost     `json:"cost"`
	Noise    Source   `json:"noise"`
	// Power is nil for a study with one arm.
	Power *Power `json:"power"`
	// Budget is set for a sequential design with a total in dollars.
	Budget   *Purchase `json:"budget"`
	Warnings []string  `json:"warnings"`
}

// PowerOf is the Power of the whole schedule, whatever it costs.
func PowerOf(d Design, noise Noise, saving float64) *Power {
	return powerOf(d, d.scheduleAt(d.size()), noise, saving)
}

// Make forecasts a study whose author hopes for this saving, between 0 and 1.
func Make(d Design, noise Noise, saving float64) Forecast {
	d.Analysis.Question = verdict.GoalOf(d.Analysis).Question
	f := Forecast{
		Schema: "paircheck.plan.v1", Study: d.Name, Analysis: d.Analysis, Arms: d.Arms, Size: d.size(), Units: d.unitsIn(len(d.Limits)), OpenEnded: d.OpenEnded,
		Attempts: attemptsOf(d), Cost: costOf(d, noise), Noise: noise.Source, Warnings: slices.Clone(noise.warnings),
	}
	if d.Analysis.Looks {
		f.Looks = verdict.LookSizes(d.Analysis, verdict.Size{Tasks: f.Size.Tasks, Repetitions: 1})
	}
	if len(d.Arms) > 1 {
		planned := d.scheduleAt(f.Size)
		if total, capped := d.Budget.USD.Get(); capped && d.Analysis.Design == manifest.Sequential {
			prices := shopFor(d, noise)
			planned, f.Budget = prices.schedule(d.Analysis.Question, float64(total)), prices.purchase(total, saving)
			if f.Cost.Expected.Known() {
				f.Cost.Expected = opt.Of(f.ownAnswer().Expected)
			}
		}
		f.Power = powerOf(d, planned, noise, saving)
	}
	if f.Units < f.Size.Tasks {
		f.Warnings = append(f.Warnings, "These are "+verdict.CountTasks(f.Size.Tasks, f.Units)+
			". The plan pays for every task and counts on one from each unit, so it errs towards more tasks.")
	}
	f.Warnings = append(f.Warnings, budgetWarnings(d, f.Cost)...)
	return f
}
