package compare

import (
	"fmt"
	"slices"
	"testing"
)

func TestHookScripts(t *testing.T) {
	for command, want := range map[string]bool{
		"tools/check.py": true, "python3 ./tools/check.py --fast": true, "$CLAUDE_PROJECT_DIR/tools/check.py": true,
		`"${CLAUDE_PROJECT_DIR}"/tools/check.py`: true, "cd $(git rev-parse --show-toplevel)\n'tools/check.py'|cat": true,
		"/opt/tools/check.py": false, "cat tools/check.py.json": false,
	} {
		settings := fmt.Sprintf(`{"hooks": {"Stop": [], "PreToolUse": [{"hooks": []}, {"hooks": [{"command": "true"}, {"command": %q}]}]}}`, command)
		for _, mark := range []string{"", "\uFEFF"} {
			if got := hookScripts([]byte(mark + settings)); slices.Contains(got, "tools/check.py") != want {
				t.Errorf("%q: got %q", mark+settings, got)
			}
		}
	}
	if got := hookScripts([]byte(`{"permissions": {"allow": ["Bash(tools/check.py)"]}, "mcpServers": {"a": {"command": "tools/check.py"}}}`)); len(got) > 0 {
		t.Errorf("settings without hooks gave %q", got)
	}
}
