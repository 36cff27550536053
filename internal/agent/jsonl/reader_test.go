package jsonl_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/agent"
	"paircheck/internal/agent/builtin"
	"paircheck/internal/agent/claude"
	"paircheck/internal/agent/codex"
	"paircheck/internal/agent/gemini"
	"paircheck/internal/agent/jsonl"
	"paircheck/internal/agent/jsonl/jsonltest"
	"paircheck/internal/agent/opencode"
	"paircheck/internal/base/label"
)

// agents has each one's shortest whole output, and a line from another session where it has sessions.
var agents = map[string]struct {
	reader                 func() agent.Reader
	start, result, foreign string
}{
	"claude": {
		claude.Adapter{}.Reader, `{"type":"system","subtype":"init","session_id":"a"}`,
		`{"session_id":"a","type":"result","modelUsage":{"m":{"inputTokens":3,"outputTokens":2}}}`, `{"type":"assistant","session_id":"b"}`,
	},
	"codex": {
		codex.Adapter{}.Reader, `{"type":"thread.started","thread_id":"a"}`,
		`{"type":"turn.completed","usage":{"input_tokens":3,"cached_input_tokens":1}}`, `{"type":"thread.started","thread_id":"b"}`,
	},
	"gemini": {
		gemini.Adapter{}.Reader, `{"type":"init","session_id":"a"}`,
		`{"type":"result","stats":{"total_tokens":5,"input_tokens":3,"cached":1}}`, `{"type":"init","session_id":"b"}`,
	},
	"opencode": {
		opencode.Adapter{}.Reader, `{"type":"step_start","sessionID":"a"}`,
		`{"type":"step_finish","sessionID":"a","part":{"reason":"stop","tokens":{"input":3}}}`, `{"type":"text","sessionID":"b"}`,
	},
	"builtin": {builtin.Adapter{}.Reader, `{"type":"start"}`, `{"type":"result","status":"done"}`, ""},
}

func TestContradictions(t *testing.T) {
	const binding = `{"type":"system","subtype":"iop_binding","session_id":"gateway","sessionID":"gateway","binding":{}}` + "\n"
	for name, a := range agents {
		start, result := a.start+"\n", a.result+"\n"
		around := func(line string) string { return start + line + "\n" + result }
		type row struct {
			output string
			end    agent.End
			want   label.Label
		}
		rows := map[string]row{
			"whole":                  {start + result, jsonltest.Clean, ""},
			"blank lines and CRLF":   {"\n" + a.start + "\r\n \t\r\n" + result + "\n", jsonltest.Clean, ""},
			"no last newline":        {start + a.result, jsonltest.Clean, ""},
			"new event":              {around(`{"type":"news","message":7,"item":[],"part":"x","usage":true,"n":1e999}`), jsonltest.Clean, ""},
			"new field":              {start + `{"news":{"a":[1]},` + result[1:], jsonltest.Clean, ""},
			"broken text":            {around("{\"type\":\"news\",\"text\":\"\\ud83d \xff\"}"), jsonltest.Clean, ""},
			"binding anywhere":       {binding + start + binding + result + binding, jsonltest.Clean, ""},
			"second turn":            {start + result + start + result, jsonltest.Clean, ""},
			"prose":                  {around("warning: hello"), jsonltest.Clean, jsonl.NotJSON},
			"prose before a kill":    {start + "hello\n", jsonltest.Killed, jsonl.NotJSON},
			"array":                  {around("[]"), jsonltest.Clean, jsonl.NotJSON},
			"null":                   {around("null"), jsonltest.Clean, jsonl.NotJSON},
			"two values":             {around("{}{}"), jsonltest.Clean, jsonl.NotJSON},
			"duplicate key":          {around(`{"type":"a","type":"b"}`), jsonltest.Clean, jsonl.DuplicateKey},
			"deep duplicate key":     {around(`{"x":[{"a":1,"\u0061":2}]}`), jsonltest.Clean, jsonl.DuplicateKey},
			"result first":           {result + start + result, jsonltest.Clean, jsonl.ResultBeforeStart},
			"the first one is named": {result + "hello\n", jsonltest.Clean, jsonl.ResultBeforeStart},
			"silent clean exit":      {"", jsonltest.Clean, jsonl.NoEnding},
			"no result":              {start, jsonltest.Clean, jsonl.NoEnding},
			"second turn left open":  {start + result + start, jsonltest.Clean, jsonl.NoEnding},
			"crash":                  {start, jsonltest.Failed, ""},
			"cut by a kill":          {start + result[:20], jsonltest.Killed, ""},
			"cut without a kill":     {start + result[:20], jsonltest.Clean, jsonl.NotJSON},
		}
		if a.foreign != "" {
			rows["foreign session"] = row{around(a.foreign), jsonltest.Clean, jsonl.ForeignSession}
		}
		for title, r := range rows {
			if got := jsonltest.Play(a.reader(), r.output).SelfReport(r.end).Contradiction; got != r.want {
				t.Errorf("%s, %s: got %q, want %q", name, title, got, r.want)
			}
		}
	}
}

func TestAKillAtAnyByteIsNoContradiction(t *testing.T) {
	for name, a := range agents {
		output := a.start + "\n" + a.result + "\n"
		for end := range len(output) {
			if got := jsonltest.Play(a.reader(), output[:end]).SelfReport(jsonltest.Killed).Contradiction; got != "" {
				t.Errorf("%s: %q gives %q", name, output[:end], got)
			}
		}
	}
}

func TestImpossibleCountsAreUnknown(t *testing.T) {
	for name, a := range agents {
		for _, count := range []string{"-3", "9223372036854775807", `"3"`, "3.5"} {
			output := a.start + "\n" + strings.Replace(a.result, ":3", ":"+count, 1)
			if got := jsonltest.Play(a.reader(), output).SelfReport(jsonltest.Clean); got.Usage != nil || got.Contradiction != "" {
				t.Errorf("%s, %s: got %+v", name, count, got)
			}
		}
	}
}

func FuzzReaders(f *testing.F) {
	for _, a := range agents {
		f.Add(a.start + "\n" + a.result + "\n" + a.foreign)
	}
	f.Add(`{"type":"system","subtype":"hook_response","hook_id":"h","hook_event":"a b","outcome":"success","stdout":"{}"}`)
	f.Add(`{"type":"assistant","message":{"id":"m","usage":{"output_tokens":1},"content":[{"type":"tool_use","name":"a b"}]}}`)
	f.Fuzz(func(t *testing.T, output string) {
		for name, a := range agents {
			reader := jsonltest.Play(a.reader(), output)
			killed, clean := reader.SelfReport(jsonltest.Killed), reader.SelfReport(jsonltest.Clean)
			if diff := cmp.Diff(killed, reader.SelfReport(jsonltest.Killed)); diff != "" {
				t.Errorf("%s: asking twice differs:\n%s", name, diff)
			}
			if killed.Contradiction != "" && killed.Contradiction != clean.Contradiction {
				t.Errorf("%s: %q when killed, but %q when clean", name, killed.Contradiction, clean.Contradiction)
			}
			for _, u := range clean.Usage {
				if min(u.Input, u.CacheRead, u.CacheWrite5m, u.CacheWrite1h, u.Output) < 0 || label.Of(string(u.Model)) != u.Model {
					t.Errorf("%s: impossible usage %+v", name, u)
				}
			}
			for tool := range clean.Tools {
				if label.Of(string(tool)) != tool {
					t.Errorf("%s: free text as a tool's name: %q", name, tool)
				}
			}
		}
	})
}
