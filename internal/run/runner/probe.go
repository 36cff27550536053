package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"paircheck/internal/agent"
	"paircheck/internal/agent/outline"
	"paircheck/internal/analysis/delivery"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/rehearsal"
	"paircheck/internal/provider/wire"
	"paircheck/internal/run/attempt"
	"paircheck/internal/study"
)

// probePrompt stands in for a task's, to show what an agent sends whatever it is asked.
const probePrompt = "This is a connection test."

// probeCommands give a hook, a proxy or a limit on output something to act on. They print the same in every workspace.
var probeCommands = []string{
	"git status",
	"seq -f 'INFO worker served request %g in 12 ms' 400",
	"seq -f 'INFO worker served request %g in 12 ms' 4000",
}

// probed is what came of a free attempt that is no part of the run.
type probed struct {
	delivery.Sample
	// asked is the model that the main loop asked for.
	asked   label.Label
	receipt event.Receipt
	hooks   map[string][]string
}

// probe runs an arm's exact command against the rehearsal provider, in a task's workspace. Its error refuses the arm.
func (p *Prepared) probe(ctx context.Context, machine *Machine, arm, task int, spec manifest.Spec, ownPrompt bool) (seen probed, _ error) {
	source, metered := p.study.Arms[arm], p.Manifest.Arms[arm]
	metered.MeterOff, metered.Delivery = false, nil
	spec.Limits.Requests, spec.Limits.USD, spec.Limits.Tokens = 4*len(probeCommands), manifest.Cap{}, opt.Value[int64]{}
	spec.Limits.Timeout = min(spec.Limits.Timeout, manifest.Duration(2*time.Minute))
	spec.Limits.Quiet = min(spec.Limits.Quiet, manifest.Duration(time.Second))
	trial := attempt.Spec{
		Spec: spec, ID: event.IDOf("probe", int(p.probes.Add(1))), Task: &p.Manifest.Tasks[task], Arm: &metered, Git: p.Manifest.Git,
		Unjudged: true, Verbose: true,
	}
	if ownPrompt {
		trial.OtherPrompt = source.Prefixed(probePrompt)
	}
	var unlisted []string
	sink, link := &MemorySink{}, attempt.Link{Opened: func(request wire.Request, phrases []part.Phrase) {
		seen.Phrases, unlisted = phrases, unlistedSkills(source, request)
	}}
	if err := cmp.Or(machine.Play(ctx, trial, rehearsal.Script{Commands: probeCommands}, sink, link), ctx.Err()); err != nil {
		return seen, err
	}
	preview, err := p.host.Preview(trial, p.host.Inputs)
	// The study's own settings have been checked, so these are what its setup wrote.
	if refused, is := errors.AsType[*agent.SettingError](err); is {
		return seen, problem.At(source.Pos("setup"), fmt.Sprintf("after the setup of arm %q, %s", source.Name, strings.ReplaceAll(refused.Cause, "`home`", "HOME")), refused.Fix)
	}
	seen.receipt, seen.hooks = sink.Receipt, preview.Hooks
	seen.readRequests(sink)
	if len(unlisted) > 0 {
		err = &AddonError{cell.ArmNotDelivered, problem.At(source.Pos("skills"),
			fmt.Sprintf("the agent of arm %q does not offer its model the skill %s", source.Name, problem.Some(unlisted)),
			"give its "+study.SkillFile+" front matter with a name and a description, and allow the agent's tool for skills; put one that is meant to be hidden in `home`")}
	}
	return seen, cmp.Or(addonRefusal(source, sink), startRefusal(source, spec, preview.Argv, sink), err)
}

func (seen *probed) readRequests(sink *MemorySink) {
	for _, request := range sink.Requests {
		if request.Role == event.Main {
			seen.asked = cmp.Or(seen.asked, request.Model)
		}
		if request.Generates {
			seen.Requests++
		}
	}
	read, _ := trace.Read(bytes.NewReader(sink.Text(sink.Receipt.Trace))) // without it there are no results
	var said []int
	for _, step := range read.Steps {
		if sink.Requests[step.Number-1].Role != event.Main {
			continue
		}
		seen.Results, said = nil, append(said, 0)
		for _, block := range step.Blocks {
			if block.Path.Kind == part.ToolResults {
				seen.Results = append(seen.Results, block.Bytes)
			} else if part.Of(block.Path.Kind, block.Path.Name) == part.Hooks {
				said[len(said)-1] += block.Bytes
			}
		}
		seen.Added = said[len(said)-1] - said[0]
	}
}

// AddonError refuses an arm for what it adds to its agent. Code is the reason that a cell would have.
type AddonError struct {
	Code cell.Reason
	error
}

func (e *AddonError) Unwrap() error { return e.error }

func addonRefusal(arm study.Arm, sink *MemorySink) error {
	code := cell.AddonFailed
	switch receipt := sink.Receipt; {
	case len(receipt.SelfReport.Failed) > 0:
	case receipt.Error == "" || receipt.Ending == event.LaunchFailed || receipt.Ending == event.Interrupted:
		return nil
	default:
		code = cell.HookFault
	}
	return &AddonError{code, problem.At(arm.Pos("name"),
		fmt.Sprintf("in arm %q, %s", arm.Name, strings.ReplaceAll(string(sink.Text(sink.Receipt.Error)), "\n", "\n    and ")),
		"put that right. An attempt has no network and none of your files, so what is needed must come from `setup` or `mounts`. "+
			"If the failure is in a task's own configuration, take that out with `remove`, or out of a git ref's `paths`")}
}

// unlistedSkills returns the arm's skills that a request does not list. A proxy may take any of them out.
func unlistedSkills(arm study.Arm, request wire.Request) (names []string) {
	if len(arm.Skills) == 0 || len(arm.Proxy.Command) > 0 {
		return nil
	}
	blocks := outline.Of(request, outline.Place{}).Blocks
	for _, skill := range arm.Skills {
		listed := slices.ContainsFunc(blocks, func(block part.Block) bool {
			return block.Path == part.Skills.Child(skill.Name) || block.Path == part.Skills.Child(cmp.Or(skill.Title, skill.Name))
		})
		if !listed && !skill.Unlisted && !request.Contains("/"+skill.Name+"/"+study.SkillFile) {
			names = append(names, skill.Name)
		}
	}
	return names
}

// startRefusal refuses a vendor's agent that rejects a flag, which it then names or answers with its help. Any other
// failure is left for the canary, which meets the real provider, unless there is an alias to resolve first.
func startRefusal(arm study.Arm, spec manifest.Spec, argv []string, sink *MemorySink) error {
	if arm.Adapter.Traits().Executable == "" || sink.Receipt.Requests > 0 || sink.Receipt.ExitCode.Or(0) == 0 {
		return nil
	}
	complaint := strings.TrimSpace(string(sink.Text(sink.Receipt.Stderr)))
	namesFlag := slices.ContainsFunc(argv, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		name, isLong := strings.CutPrefix(flag, "--")
		return isLong && name != "" && strings.Contains(complaint, name) ||
			slices.Contains(arm.Settings.Args, word) && strings.Contains(complaint, "'"+flag+"'")
	})
	cause := "rejects its flags"
	if !namesFlag && !agent.IsAlias(arm.Adapter.Traits(), string(spec.Model)) {
		return nil
	} else if !namesFlag {
		cause = "does not start"
	}
	return problem.At(arm.Pos("args"), fmt.Sprintf("the agent of arm %q %s: %.400s", arm.Name, cause, complaint),
		"correct `args`, or install a version that docs/agents.md lists")
}
