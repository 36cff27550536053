package mine

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// Solution returns an executable that applies a patch.
func Solution(patch []byte) []byte {
	const apply, end = "git apply --whitespace=nowarn", "END OF PATCH" // no line of a patch starts so
	if utf8.Valid(patch) && !bytes.ContainsAny(patch, "\r\x00") {
		return fmt.Appendf(nil, "#!/bin/sh\n%s <<'%s'\n%s%[2]s\n", apply, end, patch)
	}
	// A solution is read as text, which these bytes would not survive.
	script := fmt.Appendf(nil, "#!/bin/sh\nbase64 -d <<'%s' | %s\n", end, apply)
	for line := range slices.Chunk(patch, 57) {
		script = append(base64.StdEncoding.AppendEncode(script, line), '\n')
	}
	return append(script, end+"\n"...)
}

// Check returns an executable that deletes the tests that the commit deleted, and runs the test command.
func Check(commands Commands, deleted []string) []byte {
	var script strings.Builder
	script.WriteString("#!/bin/sh\n")
	for _, file := range deleted {
		// hidden/ may have put a folder there.
		fmt.Fprintf(&script, "[ -d %s ] || rm -f %[1]s\n", shellescape.Quote("./"+file))
	}
	if commands.Programs != "" {
		fmt.Fprintf(&script, "export PATH=\"$PWD/%s:$PATH\"\n", commands.Programs)
	}
	return []byte(script.String() + commands.Test + "\n")
}
