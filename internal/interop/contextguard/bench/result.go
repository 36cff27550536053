package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/files/blob"
	"paircheck/internal/interop/contextguard"
)

type state int

const (
	unsettled state = iota
	// faulted reports a cell without an outcome. The CSV cannot express that, so it gets no row.
	faulted
	judged
)

// resultOf turns a cell into a row. Of a faulted one it gives only the notes.
func resultOf(run *history.Run, evidence blob.Store, recorded *history.Cell, p pair) (contextguard.Result, state, error) {
	c, done := validity.Judge(run, recorded)
	if !done {
		return contextguard.Result{}, unsettled, nil
	}
	var notes []string
	for _, reason := range c.Reasons {
		notes = append(notes, string(reason))
	}
	if c.Status == cell.Invalid {
		return contextguard.Result{Notes: strings.Join(notes, "; ")}, faulted, nil
	}
	last := recorded.Attempts[len(recorded.Attempts)-1]
	if p.Hosted && !c.Solved.Or(false) {
		printed, err := readBlob(evidence, last.Receipt.Check.Output)
		if err != nil {
			return contextguard.Result{}, unsettled, err
		}
		if lack := missingResource(printed); lack != "" {
			return contextguard.Result{Notes: string(cell.CheckerFault) + ": the success_command " + lack}, faulted, nil
		}
	}
	transcript, err := readBlob(evidence, last.Receipt.Transcript)
	if err != nil {
		return contextguard.Result{}, unsettled, err
	}
	result := contextguard.Result{
		Key: p.Key, Model: p.Model, Effort: p.Effort, AgentVersion: cmp.Or(string(recorded.Arm.Program.Version), "unknown"),
		Success: c.Solved.Or(false), WallSeconds: float64(last.Receipt.Millis+last.Receipt.Check.Millis) / 1000,
		TokensMeasured: c.Tokens.Total.Known(),
	}
	if result.TokensMeasured {
		t := c.Tokens
		result.Tokens = contextguard.Tokens{Output: t.Output.Or(0), CacheRead: t.CacheRead.Or(0), CacheCreation: t.CacheWrite.Or(0)}
		// Where a server gives no cache details, all that is not output is input.
		result.Tokens.Input = t.Total.Or(0) - result.Tokens.Total()
	} else {
		notes = append(notes, fmt.Sprintf("tokens unknown, at least %d", c.Recorded.Tokens))
	}
	if cost, known := c.USD.Get(); known {
		result.Cost, result.CostProvenance = cost, contextguard.ClientEstimate
	}
	for _, exchange := range last.Exchanges {
		if exchange.Request.Role == event.Main && exchange.Request.Generates && exchange.Reply != nil && exchange.Reply.Outcome == event.Answered {
			result.Turns++
		}
	}
	for _, runs := range last.Receipt.SelfReport.Hooks {
		result.HookTriggers += int64(runs.Fired() + runs.Broken)
	}
	final := finalResult(transcript)
	result.AddTelemetry(final)
	if denied := deniedTools(final); len(denied) > 0 {
		// The user's own settings may have allowed these, and the sandbox has none of them.
		notes = append(notes, "permission denied: "+strings.Join(denied, ", "))
	}
	result.Notes = strings.Join(append(endings(last), notes...), "; ")
	return result, judged, nil
}

func readBlob(evidence blob.Store, hash digest.Hash) ([]byte, error) {
	if hash == "" {
		return nil, nil
	}
	return evidence.Read(hash)
}

// finalResult returns the last result in the agent's output, if there is one.
func finalResult(transcript []byte) (final gjson.Result) {
	for line := range bytes.Lines(transcript) {
		if gjson.GetBytes(line, "type").Str == "result" && gjson.ValidBytes(line) {
			final = gjson.ParseBytes(line)
		}
	}
	return final
}

func deniedTools(final gjson.Result) (tools []string) {
	for _, name := range final.Get("permission_denials.#.tool_name").Array() {
		if !slices.Contains(tools, name.Str) {
			tools = append(tools, name.Str)
		}
	}
	return tools
}

// endings says how the checker ended, and then what was out of the ordinary about the agent.
func endings(attempt *history.Attempt) []string {
	notes := []string{"success_command timed out"}
	if code, ended := attempt.Receipt.Check.ExitCode.Get(); ended {
		notes[0] = fmt.Sprintf("exit=%d", code)
	}
	if ending := validity.Ending(attempt.Receipt); ending != "" {
		notes = append(notes, "agent: "+ending)
	}
	for _, hook := range attempt.Cell.Expect().Hooks {
		if _, ran := attempt.Receipt.SelfReport.Hooks[hook]; !ran {
			notes = append(notes, "missing_required_hook_event_class:"+string(hook))
		}
	}
	return notes
}
