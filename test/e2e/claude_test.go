package e2e

import "github.com/rogpeppe/go-internal/testscript"

// fakeClaude runs its prompt as a script, between the first and last line of Claude Code's output.
// A prompt that starts with ": raw" prints its own first line, and one that exits, its own last.
// To the preflight's prompt and a canary's it answers with one request.
const fakeClaude = `#!/bin/sh
[ "$1" = --version ] && echo 1.0.0 && exit
while [ $# -gt 0 ]; do [ "$1" = --model ] && export PAIRCHECK_MODEL="$2"; shift; done
ask() { command ask -tools "$@" >&2; }
start() { echo '{"type":"system","subtype":"init","session_id":"ours"}'; }
prompt=$(cat)
case $prompt in ': raw'*) ;; *) start ;; esac
case $prompt in '' | *'connection test'*) ask "$prompt" ;; *) eval "$prompt" ;; esac
echo '{"type":"result","session_id":"ours"}'
`

// fake-claude FILE writes a shell script that passes for Claude Code. See [fakeClaude].
func writeFakeClaude(ts *testscript.TestScript, args []string) {
	writeFile(ts, ts.MkAbs(args[0]), fakeClaude, 0o755)
}
