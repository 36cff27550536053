package rehearsal

import (
	"fmt"
	"strconv"

	"paircheck/internal/base/lazy"

	"github.com/go-json-experiment/json/jsontext"
)

// conversation is a request without its protocol.
type conversation struct {
	model string
	// tools are those that the model may call now.
	tools []tool
	// parts are the prompt, in the order in which a provider caches it.
	parts []part
	// result is the text of the latest tool result, in protocols whose agents return from work that is still running.
	result string
	// answerSchema is the schema of the answer, if the request wants JSON.
	answerSchema jsontext.Value
}

// part is a tool's definition, a message or a block of one.
type part struct {
	// raw is the part as it was sent.
	raw       []byte
	fromModel bool
	// cache asks for the prompt up to and including this part to be cached.
	cache caching
}

// move is what the provider says: some text, and then its calls.
type move struct {
	text       string
	calls      []call
	toSubagent bool
}

type call struct {
	tool
	// id is empty unless the call was recorded with one.
	id string
	// arguments are an object, or a string for a freeform tool.
	arguments jsontext.Value
}

// role is the part that a conversation plays in a script.
type role string

const (
	solo     role = "main"
	lead     role = "lead" // has handed the job to a subagent
	subagent role = "subagent"
)

// progress is how far a conversation has come. It travels as a mark in each text and call that the
// provider sends, so it outlives an agent that drops old turns or replaces them with a summary.
type progress struct {
	role role
	// done counts the commands that the agent has been through.
	done int
}

// Marks are found in the raw request, so they hold no character that JSON might escape.
var markPattern = lazy.Regexp(`rehearsal-(main|lead|subagent)-(\d{1,9})`)

func (p progress) mark() string { return fmt.Sprintf("rehearsal-%s-%d", p.role, p.done) }

func progressOf(parts []part) progress {
	var now progress
	for _, part := range parts {
		for _, match := range markPattern().FindAllSubmatch(part.raw, -1) {
			seen := role(match[1])
			done, _ := strconv.Atoi(string(match[2])) // the pattern admits only small numbers
			// A subagent is given its mark; a lead has said the subagent's mark itself.
			if seen == subagent && now.role != subagent && (part.fromModel || now.role != "") {
				seen = lead
			}
			if seen == lead {
				return progress{role: lead}
			}
			now = progress{seen, max(now.done, done)}
		}
	}
	if now.role == "" {
		now.role = solo
	}
	return now
}

// next decides what to say. It never looks at what a command did: only the checker judges that.
func next(script Script, talk conversation) move {
	now := progressOf(talk.parts)
	say := func(text string, made *call) move {
		said := move{text: fmt.Sprintf("%s [%s]", text, now.mark()), toSubagent: now.role == subagent}
		if made != nil {
			said.calls = []call{*made}
		}
		return said
	}
	if talk.answerSchema != nil {
		return move{text: string(placeholderValue("", parameterOf(talk.answerSchema)))}
	}
	if call := commandWait(talk); call != nil {
		return say("Waiting for the command.", call)
	}
	steps := script.steps()
	switch {
	case steps == 0:
		return say("There is no solution to run.", nil)
	case now.role == lead:
		return say("A subagent was given the job.", subagentWait(talk))
	case now.done >= steps:
		return say(script.words(steps, "The solution was sent."), closingCall(talk.tools))
	}
	if script.Subagent && now == (progress{role: solo}) {
		job := fmt.Sprintf("Run the solution. [%s]", progress{role: subagent}.mark())
		if call := subagentCall(talk.tools, job); call != nil {
			return say("Starting a subagent.", call)
		}
		if call := subagentSearch(talk.tools); call != nil {
			return say("Looking for a subagent.", call)
		}
	}
	after := progress{now.role, now.done + 1}
	if call := shellCall(talk.tools, script.command(now.done, after.mark())); call != nil {
		words := script.words(now.done, "Sending the solution.")
		if script.Commands != nil {
			now = after // a plain command carries no mark
		}
		return say(words, call)
	}
	return say("There is no shell tool to run the solution with.", closingCall(talk.tools))
}
