package rehearsal

import (
	"encoding/base64"
	"fmt"
	"strings"
)

// chunkBytes is 64 KiB in base64. Linux allows 128 KiB in one argument, and agents add quoting.
const chunkBytes = 48 << 10

// The folder must be the same for every step, yet differ between attempts that share /tmp, and the
// command must be the same bytes for all of them. So the shell names it, after the workspace.
const openFolder = `d=${TMPDIR:-/tmp}/solution-$(pwd -P | cksum | tr -dc 0-9); ` +
	`mkdir -p -m 700 "$d" && [ -O "$d" ] || exit`

// steps counts the commands that the script takes.
func (s Script) steps() int {
	if s.Commands != nil {
		return len(s.Commands)
	}
	return stepsFor(s.Solution)
}

// command leaves a plain command as it is, since a hook may match on its first word.
func (s Script) command(step int, mark string) string {
	if s.Commands != nil {
		return s.Commands[step]
	}
	return command(s.Solution, step, mark)
}

func (s Script) words(step int, usual string) string {
	if step < len(s.Words) {
		return s.Words[step]
	}
	return usual
}

func stepsFor(solution []byte) int { return (len(solution) + chunkBytes - 1) / chunkBytes }

// command returns the shell command for a step, counted from 0. Each step stores one chunk. The last
// joins them, which fails if one is missing, and runs the result.
//
// It runs in a shell of its own, so the agent's may be of any kind and keeps its state. That shell
// also interprets a solution that has no #! line. It deletes nothing, which an agent may refuse to do:
// the folder goes with the attempt's.
func command(solution []byte, step int, mark string) string {
	chunk := solution[step*chunkBytes : min(len(solution), (step+1)*chunkBytes)]
	var script strings.Builder
	fmt.Fprintf(&script, `: %s; %s; echo %s | base64 -d >"$d/%d"`,
		mark, openFolder, base64.StdEncoding.EncodeToString(chunk), step)
	if step == stepsFor(solution)-1 {
		script.WriteString(` && (cd "$d" && cat`)
		for stored := range step + 1 {
			fmt.Fprintf(&script, " %d", stored)
		}
		script.WriteString(` >run && chmod +x run) && "$d/run" </dev/null`)
	}
	return "sh -c '" + script.String() + "'"
}
