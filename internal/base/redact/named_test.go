package redact

import "testing"

func TestValuesAreHiddenByTheirNames(t *testing.T) {
	for text, want := range map[string]string{
		`{"env": {"GITHUB_TOKEN": "a b", "GH_PAT": "c", "again_key": "a b"}}`: `{"env": {"GITHUB_TOKEN": "[hidden 1]", "GH_PAT": "[hidden 2]", "again_key": "[hidden 1]"}}`,
		`"PIN_PASSWORD": 4829, "Cookie": "sid=1; b=2"`:                        `"PIN_PASSWORD": [hidden 1], "Cookie": "[hidden 2]"`,
		"[\n  \"--api-key\",\n  \"abc\"\n]":                                   "[\n  \"--api-key\",\n  \"[hidden 1]\"\n]",
		`"url": "https://h/mcp?a=1&api_key=abc&b=2"`:                          `"url": "https://h/mcp?a=1&api_key=[hidden 1]&b=2"`,
		`"command": "DB_PASS=\"a\" run --token b --auth --fast"`:              `"command": "DB_PASS=\"[hidden 1]\" run --token [hidden 2] --auth --fast"`,
		"export HOOK_URL='https://h/x'\nAuthorization: Bearer abc":            "export HOOK_URL='[hidden 1]'\nAuthorization: [hidden 2]",
		`"MAX_THINKING_TOKENS": "1024", "token_limit": 200, "oauth": false`:   "",
		`"API_KEY": "${MY_KEY}", "PATH": "/bin", "auth": {"a": 1}`:            "",
	} {
		if got := (Named{}).Hide(text); got != want && (want != "" || got != text) {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
}

func TestFilesOfCredentials(t *testing.T) {
	for file, want := range map[string]bool{"~/.netrc": true, "~/.ssh/id": true, "~/.claude/.credentials.json": true, "app/.env.local": true, "CLAUDE.md": false} {
		if IsCredentials(file) != want {
			t.Error(file)
		}
	}
}
