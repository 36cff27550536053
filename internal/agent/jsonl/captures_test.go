package jsonl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/test/testenv"
)

// truth is what a mock provider served while a capture was made.
type truth struct {
	ExitCode int      `json:"exit_code"`
	Served   []served `json:"served"`
}

type served struct {
	Path   string `json:"path"`
	Role   string `json:"role"`
	Cut    string `json:"cut"`
	Stream bool   `json:"stream"`
	Usage  struct {
		Input      int64 `json:"input_tokens"`
		Read       int64 `json:"cache_read_input_tokens"`
		Written    int64 `json:"cache_creation_input_tokens"`
		Output     int64 `json:"output_tokens"`
		Details    cache `json:"input_tokens_details"`
		Prompt     int64 `json:"prompt_tokens"`
		Chat       cache `json:"prompt_tokens_details"`
		Completion int64 `json:"completion_tokens"`
		Content    int64 `json:"promptTokenCount"`
		Cached     int64 `json:"cachedContentTokenCount"`
		Candidates int64 `json:"candidatesTokenCount"`
		Thoughts   int64 `json:"thoughtsTokenCount"`
	} `json:"usage"`
}

type cache struct {
	Read    int64 `json:"cached_tokens"`
	Written int64 `json:"cache_write_tokens"`
}

type classes struct{ input, read, written, output int64 }

func (c classes) plus(o classes) classes {
	return classes{c.input + o.input, c.read + o.read, c.written + o.written, c.output + o.output}
}

// classes covers all four protocols at once, as each leaves the others' fields at zero.
func (s served) classes() classes {
	u := s.Usage
	readInside := u.Details.Read + u.Chat.Read + u.Cached
	return classes{
		u.Input + u.Prompt + u.Content - readInside - u.Details.Written, u.Read + readInside,
		u.Written + u.Details.Written, u.Output + u.Completion + u.Candidates + u.Thoughts,
	}
}

var contradictions = map[string]label.Label{
	// These three are indented JSON from other commands and formats.
	"claude/auth_status_api_key": jsonl.NotJSON, "claude/auth_status_logged_out": jsonl.NotJSON, "gemini/json_output": jsonl.NotJSON,
	// The agent lost the end of its piped output.
	"gemini/large_output": jsonl.NotJSON,
}

// expectedReport is what was served, less what each agent is known to leave out.
func expectedReport(cli, name, output string, requests []served) (want classes) {
	for i, request := range requests {
		counts := request.classes()
		switch cli {
		case "claude":
			hasResult := strings.Contains(output, `"type":"result"`)
			switch {
			case strings.Contains(request.Path, "count_tokens"), !hasResult && request.Cut != "":
				continue
			case !hasResult:
				// Only each message's opening usage was printed.
				counts.output = min(counts.output, 1)
			case request.Cut != "" && request.Stream:
				counts.output++
			}
		case "codex":
			if !strings.Contains(output, `"turn.completed"`) || request.Role == "sub" {
				continue
			}
			if name == "resume" {
				// The count includes the thread's earlier run, which was served the same.
				counts = counts.plus(counts)
			}
		case "gemini":
			if !strings.Contains(output, `{"type":"result"`) || request.Cut == "reset" {
				continue
			}
		case "opencode":
			unfinished := strings.HasPrefix(name, "sig") && i == len(requests)-1
			if request.Role != "main" || request.Cut != "" || unfinished {
				continue
			}
		}
		want = want.plus(counts)
	}
	return want
}

func TestCaptures(t *testing.T) {
	for _, cli := range []string{"claude", "codex", "gemini", "opencode"} {
		paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "agents", cli), "*.jsonl"))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no captures of %s: %v", cli, err)
		}
		for _, path := range paths {
			name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
			t.Run(cli+"/"+name, func(t *testing.T) { checkCapture(t, cli, name, path) })
		}
	}
}

func checkCapture(t *testing.T, cli, name, path string) {
	output, facts := read(t, path), truth{}
	if err := json.Unmarshal([]byte(read(t, strings.TrimSuffix(path, "jsonl")+"truth.json")), &facts); err != nil {
		t.Fatal(err)
	}
	killed := facts.ExitCode < 0 || strings.Contains(name, "sig")
	status := facts.ExitCode
	if status < 0 {
		status = event.Signalled - status
	}
	reader := jsonltest.Play(agents[cli].reader(), output)
	said := reader.SelfReport(agent.End{Clean: facts.ExitCode == 0 && !killed, Killed: killed, Status: opt.Of(status)})
	// These were killed once the turn had ended, since a command was still running.
	if said.Interrupted != (killed && !strings.HasPrefix(name, "background_task")) {
		t.Errorf("interrupted = %v after status %d", said.Interrupted, status)
	}

	if want := contradictions[cli+"/"+name]; said.Contradiction != want {
		t.Errorf("contradiction = %q, want %q", said.Contradiction, want)
	}
	var got classes
	for _, u := range said.Usage {
		got = got.plus(classes{u.Input, u.CacheRead, u.CacheWrite5m + u.CacheWrite1h, u.Output})
	}
	if want := expectedReport(cli, name, output, facts.Served); got != want {
		t.Errorf("usage = %+v, want %+v", got, want)
	}
	var all classes
	for _, request := range facts.Served {
		all = all.plus(request.classes())
	}
	if got.input > all.input || got.read > all.read || got.written > all.written || got.output > all.output {
		t.Logf("reports more than was served: %+v against %+v", got, all)
	}

	// OpenCode left this run on a refused tool call, which looks like any step that goes on.
	if facts.ExitCode == 0 && said.Contradiction == "" && !reader.Resting() && cli+"/"+name != "opencode/config_surface" {
		t.Error("not resting after a clean exit")
	}
	if want := name == "max_turns" || name == "background_task_max_turns"; said.TurnLimit != want {
		t.Errorf("turn limit = %v, want %v", said.TurnLimit, want)
	}
	ended := 0
	for hook, runs := range said.Hooks {
		ended += runs.Passed + runs.Blocked
		if runs.Broken > 0 || (runs.Blocked > 0) != (name == "hook_block") {
			t.Errorf("%s hooks = %+v", hook, runs)
		}
	}
	if want := strings.Count(output, `"subtype":"hook_started"`); ended != want {
		t.Errorf("%d hooks ended, want %d", ended, want)
	}
	if name == "success" && len(said.Tools) == 0 {
		t.Error("no tool calls")
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
