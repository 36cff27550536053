package frozen

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/tidwall/gjson"

	"paircheck/internal/base/lazy"
	"paircheck/internal/run/runner"
)

// canaryPrompt asks for a command that ContextGuard's hook allows, and whose output is long enough to become a reference.
func canaryPrompt(hook string) string {
	command := "head -n 500 " + shellescape.Quote(modulesFolder+"/.bin/"+hook)
	return "This is a test of your shell. Run `" + command + "` with the Bash tool, exactly as written, and then reply with the one word OK."
}

// ownRules are the candidate's reasons for trimming an output that the reference arm is not meant to keep.
var ownRules = []string{
	"receipt_output_below_reference_threshold", "receipt_capture_overflow", "receipt_command_incomplete", "receipt_reference_exceeds_digest_budget",
}

// routes is what became of an attempt's commands, by the candidate's own account.
type routes struct {
	// succeeded counts the tool calls that ended well, and references the outputs that were replaced by one.
	succeeded, references int
	// fallback is the reason for the first output that should have been replaced, and was trimmed.
	fallback string
}

var exitLine = lazy.Regexp(`^Exit code \d+\n`)

// readRoutes reads Claude Code's output. In the reference arm, a rewritten command's whole result is the candidate's JSON.
func readRoutes(transcript []byte) (r routes) {
	for line := range bytes.Lines(transcript) {
		for _, result := range gjson.GetBytes(line, `message.content.#(type=="tool_result")#`).Array() {
			if !result.Get("is_error").Bool() {
				r.succeeded++
			}
			content := result.Get("content")
			if content.IsArray() {
				content = content.Get("0.text")
			}
			text := exitLine().ReplaceAllString(content.Str, "")
			if !strings.HasPrefix(text, "{") {
				continue
			}
			said := gjson.Get(text, "bash_reference")
			switch route, reason := said.Get("route").Str, said.Get("reason_code").Str; {
			case route == "reference":
				r.references++
			case route != "" && r.fallback == "" && !slices.Contains(ownRules, reason):
				r.fallback = fmt.Sprintf("route %.80q, for the reason %.80q", route, reason)
			}
		}
	}
	return r
}

// fault says how an attempt was not its arm's, if it was not. With mustShow, it has to prove that it was.
func (r routes) fault(arm string, rewrote, mustShow bool) string {
	switch {
	case arm == Reference && r.fallback != "":
		return "the candidate fell back to " + r.fallback
	case mustShow && (!rewrote || r.succeeded == 0):
		return "no command was rewritten by the hook and then ran to its end"
	case mustShow && arm == Reference && r.references == 0:
		return "no output came back as a reference"
	}
	return ""
}

// canaryFilter keeps back the engine's word that a canary passed, since the plan asks for more.
type canaryFilter struct{ runner.Observer }

func (f canaryFilter) Finished(result runner.Result, status runner.Status) {
	if !result.Canary || len(result.Reasons) > 0 {
		f.Observer.Finished(result, status)
	}
}

// announceCanaries names those that have just passed.
func (s Step) announceCanaries(before, after attemptTally) {
	for _, c := range after.canaries {
		if c.status != solved || slices.ContainsFunc(before.canaries, func(earlier slot) bool { return earlier.id == c.id }) {
			continue
		}
		text := "Canary of " + c.Arm + ": passed"
		if c.routes.references > 0 {
			text += ", and its output came back as a reference"
		}
		s.Progress.Notice(text)
	}
}
