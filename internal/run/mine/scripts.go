package mine

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/run/testrun"
)

const shebang = "#!/bin/sh\n"

// applying returns a command that applies a patch.
func applying(patch []byte) []byte {
	const apply, end = "git apply --whitespace=nowarn", "END OF PATCH" // no line of a patch starts so
	if utf8.Valid(patch) && !bytes.ContainsAny(patch, "\r\x00") {
		return fmt.Appendf(nil, "%s <<'%s'\n%s%[2]s\n", apply, end, patch)
	}
	// A solution is read as text, which these bytes would not survive.
	return decoding(patch, "| "+apply)
}

// decoding returns a command that sends bytes to a pipe or a file.
func decoding(content []byte, to string) []byte {
	script := fmt.Appendf(nil, "base64 -d <<'END OF PATCH' %s\n", to)
	for line := range slices.Chunk(content, 57) {
		script = append(base64.StdEncoding.AppendEncode(script, line), '\n')
	}
	return append(script, "END OF PATCH\n"...)
}

// withPrograms returns a command that finds what setup installed.
func (c Commands) withPrograms(command string) string {
	if len(c.Programs) == 0 {
		return command
	}
	var path string
	for _, folder := range c.Programs {
		path += `"$PWD"/` + shellescape.Quote(folder) + ":"
	}
	return "export PATH=" + path + `"$PATH"` + "\n" + command
}

// checkScript deletes the tests that a commit deleted, and runs the test command.
func checkScript(commands Commands, deleted []string) []byte {
	var script strings.Builder
	script.WriteString(shebang)
	for _, file := range deleted {
		// hidden/ may have put a folder there.
		fmt.Fprintf(&script, "[ -d %s ] || rm -f %[1]s\n", shellescape.Quote("./"+file))
	}
	command := commands.Test
	if commands.Recorded != "" {
		command = fmt.Sprintf(`exec "${PAIRCHECK:-paircheck}" %s "${0%%/*}/%s" %s`, testrun.Command, testrun.RequiredFile, shellescape.Quote(commands.Recorded))
	}
	return []byte(script.String() + commands.withPrograms(command) + "\n")
}
