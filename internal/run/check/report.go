package check

import (
	"errors"
	"slices"

	"paircheck/internal/analysis/delivery"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
)

// Schema names the JSON form of a Report.
const Schema = "paircheck.check.v1"

type Report struct {
	Schema string `json:"schema"`
	Study  string `json:"study"`
	// OK says that there is no problem. Warnings do not count.
	OK bool `json:"ok"`
	// Sandbox is unknown if nothing could be tried.
	Sandbox  opt.Value[string] `json:"sandbox"`
	Rounds   int               `json:"rounds"`
	Tasks    []Task            `json:"tasks"`
	Arms     []Arm             `json:"arms"`
	Problems []Problem         `json:"problems"`
	Warnings []string          `json:"warnings"`
}

// Status is how a task or an arm fared.
type Status string

const (
	Sound Status = "sound"
	// Unproven is a task without a solution, whose checker does fail on the untouched workspace.
	Unproven Status = "unproven"
	Unsound  Status = "unsound"
	Passed   Status = "passed"
	Failed   Status = "failed"
	NotTried Status = "not_tried"
)

// Task is one task's outcome.
type Task struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Doubts say why it may be unfair, or its check weak. They are no problem.
	Doubts []string `json:"doubts"`
}

// Arm is one arm's rehearsal.
type Arm struct {
	Name    string            `json:"name"`
	Status  Status            `json:"status"`
	Task    opt.Value[string] `json:"task"`
	Solved  opt.Value[bool]   `json:"solved"`
	Reasons []cell.Reason     `json:"reasons"`
	// Delivery is how its requests differ from the control's. Hooks and Proxy are what those did in its free attempts.
	Delivery *delivery.Summary              `json:"delivery,omitzero"`
	Hooks    map[label.Label]event.HookRuns `json:"hooks,omitempty"`
	Proxy    *event.ProxyWork               `json:"proxy,omitzero"`
}

const (
	codeInvalid   = "invalid"
	codeNotRun    = "not_run"
	codeRefused   = "agent_refused"
	codeNotSolved = "not_solved"
)

// Problem is something to put right before a paid run.
type Problem struct {
	Code  string `json:"code"`
	Task  string `json:"task,omitempty"`
	Arm   string `json:"arm,omitempty"`
	Place string `json:"place,omitempty"`
	Cause string `json:"cause"`
	Fix   string `json:"fix,omitempty"`
	// Output is the end of what the checker or the solution printed.
	Output string `json:"output,omitempty"`
}

// problemsOf takes a joined error apart.
func problemsOf(code string, err error) []Problem {
	if joined, is := err.(interface{ Unwrap() []error }); is {
		var problems []Problem
		for _, part := range joined.Unwrap() {
			problems = append(problems, problemsOf(code, part)...)
		}
		return problems
	}
	if placed, is := errors.AsType[*problem.Error](err); is {
		return []Problem{{Code: code, Place: placed.Pos.String(), Cause: placed.Cause, Fix: placed.Fix}}
	} else if err != nil {
		return []Problem{{Code: code, Cause: err.Error()}}
	}
	return nil
}

func (r *Report) add(problems ...Problem) {
	for _, found := range problems {
		if !slices.Contains(r.Problems, found) {
			r.Problems = append(r.Problems, found)
		}
	}
}
