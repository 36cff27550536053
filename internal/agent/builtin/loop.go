package builtin

import (
	"fmt"

	"paircheck/internal/base/problem"
)

type status string

const (
	done       status = "done"
	outOfTurns status = "max_turns"
	failed     status = "error"
)

// maxTruncations bounds replies in a row that run out of tokens before any command is whole. A model
// that rambles, or a full context, would otherwise spend until some other limit stops it.
const maxTruncations = 3

const (
	truncatedNote = "Your reply reached the output limit and was cut off. Continue from there, more briefly."
	truncatedCall = "Not run: your reply reached the output limit, so this call may be incomplete. Use shorter commands."
)

type loop struct {
	server   client
	dialogue dialogue
	shell    shell
	log      *transcript
	options
}

// run returns the number of replies and how the work ended. The last allowed reply's commands still run.
func (l loop) run() (turns int, ending status, err error) {
	truncations := 0
	for l.maxTurns == 0 || uint(turns) < l.maxTurns {
		said, err := l.server.ask(l.dialogue)
		if err != nil {
			return turns, failed, err
		}
		turns++
		l.log.assistant(turns, said)
		if len(said.calls) == 0 && !said.truncated {
			return turns, done, nil
		}
		l.respond(said)

		truncations++
		if !said.truncated || len(said.calls) > 1 {
			truncations = 0
		} else if truncations == maxTruncations {
			return turns, failed, problem.New(fmt.Sprintf("%d replies in a row ran out of tokens", maxTruncations),
				"raise --max-tokens, or the server's context size")
		}
	}
	return turns, outOfTurns, nil
}

func (l loop) respond(said reply) {
	if len(said.calls) == 0 {
		l.dialogue.answer(nil, truncatedNote)
		return
	}
	results := make([]result, len(said.calls))
	for i, call := range said.calls {
		// Half a command can do harm, and servers close the JSON around one so that it looks whole.
		output, ok := truncatedCall, false
		if !said.truncated || i < len(said.calls)-1 {
			output, ok = l.perform(call)
		}
		results[i] = result{call.ID, output, !ok}
		l.log.tool(results[i])
	}
	l.dialogue.answer(results, "")
}

func (l loop) perform(c call) (output string, ok bool) {
	if l.noTools {
		return "There are no tools. Answer in text.", false
	}
	if c.Name != shellName {
		return fmt.Sprintf("There is no tool %q. The only tool is %q.", c.Name, shellName), false
	}
	arguments, err := decode[shellArguments]([]byte(c.Arguments))
	if err != nil || blank(arguments.Command) {
		return `The arguments must be a JSON object with a string "command", such as {"command": "ls"}.`, false
	}
	return l.shell.run(arguments.Command)
}
