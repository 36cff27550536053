package agentlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/test/testenv"
)

const sonnet = "claude-sonnet-4-6"

// claude writes a line of Claude Code's. A parent of "" starts a conversation.
func claude(uuid, parent, rest string) string {
	parent = `"` + parent + `"`
	if parent == `""` {
		parent = "null"
	}
	return fmt.Sprintf(`{"parentUuid":%s,"isSidechain":false,"cwd":"/app",%s,"uuid":%q,"timestamp":"2026-12-20T10:00:00.000Z"}`+"\n", parent, rest, uuid)
}

func user(uuid, parent, content string) string {
	return claude(uuid, parent, `"type":"user","message":{"role":"user","content":`+content+`}`)
}

func assistant(uuid, parent, id, block string, read, written, output int) string {
	return claude(uuid, parent, fmt.Sprintf(`"message":{"id":%q,"model":%q,"content":[%s],"stop_reason":"end_turn",`+
		`"usage":{"input_tokens":0,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":%d}},"type":"assistant"`, id, sonnet, block, read, written, output))
}

func text(bytes int) string { return `"` + strings.Repeat("w", bytes-2) + `"` }

func result(call string, bytes int) string {
	return `[{"type":"tool_result","tool_use_id":"` + call + `","content":` + text(bytes) + `}]`
}

func bash(call, command string) string {
	return `{"type":"tool_use","id":"` + call + `","name":"Bash","input":{"command":"` + command + `"}}`
}

const said = `{"type":"text","text":"That is done."}`

// session has a reply in three lines, with a result among them, and only the last has the whole output.
var session = user("u1", "", text(402)) +
	assistant("a1", "u1", "m1", said, 0, 10_100, 1) + assistant("a2", "a1", "m1", bash("c1", "make"), 0, 10_100, 1) + user("r1", "a2", result("c1", 4000)) +
	assistant("a3", "a2", "m1", bash("c2", "ls"), 0, 10_100, 20) + user("r2", "a3", result("c2", 400)) +
	`{"parentUuid":"r2","type":"progress","data":{"type":"bash_progress"},"uuid":"p1"}` + "\n" +
	assistant("a4", "p1", "m2", said, 10_100, 1120, 5)

const sessionTokens = 10_100 + 20 + 11_220 + 5

func read(t *testing.T, options Options, files map[string]string) Logs {
	t.Helper()
	folder := t.TempDir()
	testenv.WriteFiles(t, folder, 0o600, files)
	return Read([]string{folder}, options)
}

func tokensOf(arm profile.Arm, paths ...part.Path) string {
	var tokens []int64
	for _, path := range paths {
		tokens = append(tokens, arm.Within(path).Tokens)
	}
	return fmt.Sprint(tokens)
}

var made = part.Of(part.ToolResults, "Bash", "make")

func TestASessionOfClaudeCode(t *testing.T) {
	logs := read(t, Options{}, map[string]string{"s.jsonl": session})
	arm := logs.Arms[0]
	got := fmt.Sprint(arm.Name, " ", arm.Spend, arm.Units, arm.Requests, arm.Calls, tokensOf(arm, part.Opening, part.Of(part.Prompt), made, part.Of(part.History)), logs.Notes)
	if want := "claude {21345 $0.0455 false} 1 2 map[Bash:2][20000 200 1000 20][]"; got != want {
		t.Error(got)
	}
}

func TestEachReplyCountsOnce(t *testing.T) {
	sidechain := func(lines string) string {
		return strings.ReplaceAll(lines, `"isSidechain":false`, `"isSidechain":true`)
	}
	errand := sidechain(user("s1", "", text(40)) + assistant("s2", "s1", "m3", said, 0, 700, 7))
	echo := `{"type":"progress","data":{"message":` + strings.TrimSpace(assistant("s2", "s1", "m3", said, 0, 700, 7)) + "}}\n"
	for name, test := range map[string]struct {
		files map[string]string
		more  int64
	}{
		"a subagent and its echo": {map[string]string{"s.jsonl": session + echo, "s/subagents/agent-1.jsonl": errand}, 707},
		"only its echoes":         {map[string]string{"s.jsonl": session + echo + echo}, 707},
		"a fork that copies it":   {map[string]string{"a-fork.jsonl": session + user("u2", "a4", text(40)) + assistant("a5", "u2", "m3", said, 11_220, 15, 5)}, 11_240},
		"a fork that blanks it":   {map[string]string{"a-fork.jsonl": assistant("a4", "", "m2", said, 0, 0, 0)}, 0},
		"a subagent":              {map[string]string{"s/subagents/agent-1.jsonl": errand}, 707},
		"an aside that copies":    {map[string]string{"s/subagents/agent-1.jsonl": sidechain(session)}, 0},
		"a gateway with one id":   {map[string]string{"s.jsonl": strings.ReplaceAll(session, `"m2"`, `"m1"`)}, 0},
		"a subagent in its file":  {map[string]string{"s.jsonl": strings.Replace(session, `{"parentUuid":"r2"`, errand+`{"parentUuid":"r2"`, 1)}, 707},
		"an error":                {map[string]string{"s.jsonl": session + strings.Replace(assistant("a5", "a4", "m9", said, 5, 5, 5), sonnet, "<synthetic>", 1)}, 0},
		"other files":             {map[string]string{"history.jsonl": `{"display":"hi"}`, "notes.txt": session, "empty.jsonl": ""}, 0},
	} {
		if test.files["s.jsonl"] == "" {
			test.files["s.jsonl"] = session
		}
		logs := read(t, Options{}, test.files)
		if arm := logs.Arms[0]; len(logs.Arms) != 1 || arm.Spend.Tokens != sessionTokens+test.more || arm.Within(made).Tokens < 1000 || logs.Notes != nil {
			t.Errorf("%s: %d tokens, %s of make, %v", name, arm.Spend.Tokens, tokensOf(arm, made), logs.Notes)
		}
	}
}

func TestWhatARewindOrACompactionDropsIsNoLongerCarried(t *testing.T) {
	boundary := func(metadata string) string {
		return claude("b", "", `"type":"system","subtype":"compact_boundary","compactMetadata":{`+metadata+`}`) +
			user("u2", "b", `"This session is being continued from a previous conversation. `+strings.Repeat("w", 339)+`"`)
	}
	for name, test := range map[string]struct{ more, want string }{
		"going on":  {user("u2", "a4", text(402)) + assistant("a5", "u2", "m3", said, 11_220, 105, 5), "[30000 2000 0]"},
		"a rewind":  {user("u2", "u1", text(402)) + assistant("a5", "u2", "m3", said, 10_100, 100, 5), "[30000 1000 0]"},
		"a summary": {boundary("") + assistant("a5", "u2", "m3", said, 10_000, 100, 5), "[30000 1000 100]"},
		"a summary, and the last result": {
			boundary(`"preservedSegment":{"headUuid":"r1","tailUuid":"r1"}`) + assistant("a5", "u2", "m3", said, 10_000, 1100, 5), "[30000 2000 100]",
		},
	} {
		logs := read(t, Options{}, map[string]string{"s.jsonl": session + test.more})
		if got := tokensOf(logs.Arms[0], part.Opening, made, part.Summary); got != test.want || strings.Contains(name, "summary") != (len(logs.Notes) == 1) {
			t.Errorf("%s: %s, %v", name, got, logs.Notes)
		}
	}
}

func TestNewerLogsHaveThePromptAndTheSideCalls(t *testing.T) {
	total := func(read, written, output int) string {
		return fmt.Sprintf(`{"type":"cost-state","startTime":1797760800000,"modelUsage":{"%s[1m]":{"cacheReadInputTokens":%d,"cacheCreationInputTokens":%d,"outputTokens":%d}}}`+"\n",
			sonnet, read, written, output)
	}
	shape := `{"type":"api-request-shape","shape":{"system":[{"type":"text","text":` + text(8002) + `}],"tools":[{"name":"Idle","description":` + text(3970) + `}]}}` + "\n"
	rules := claude("t1", "u1", `"attachment":{},"type":"attachment","rendered":[{"content":"<system-reminder>\nContents of /app/CLAUDE.md:\n## Testing\n`+strings.Repeat("w", 3968)+`\n</system-reminder>"}]`)
	main := user("u1", "", text(402)) + rules + shape + assistant("a1", "t1", "m1", said, 0, 4111, 4)
	side := claude("k1", "", `"attachment":{"type":"model_call","sent":{"model":"`+sonnet+`","from":{"runs":[{"last":"a1"}]}}},"type":"attachment"`) +
		claude("k2", "k1", `"attachment":{"type":"model_call","came":{"usage":{"input_tokens":4,"cache_read_input_tokens":4111,"output_tokens":50}}},"type":"attachment"`)
	files := map[string]string{"s.jsonl": main + total(0, 4111, 4), "s/subagents/model-calls/calls.jsonl.record": side}
	arm := read(t, Options{}, files).Arms[0]
	paths := []part.Path{part.Of(part.System), part.Of(part.Tools, "Idle"), part.Of(part.Instructions, "CLAUDE.md", "Testing"), part.Of(part.Output), part.Of(part.Unattributed)}
	if got := fmt.Sprint(tokensOf(arm, paths...), arm.Unused()); got != "[3998 2000 1990 54 0][tools > Idle]" {
		t.Error(got)
	}
	for name, test := range map[string]struct {
		log  string
		want int64
	}{
		"a call that is only in the total":      {main + total(0, 4111, 4) + total(300, 4111, 9), 4420},
		"a total that is behind":                {main + total(300, 4000, 9), 4115},
		"a fork whose original is not there":    {assistant("a0", "", "m0", said, 0, 0, 0) + main + total(90_000, 9000, 99), 4115},
		"a total under another name of a model": {main + strings.Replace(total(300, 4111, 9), sonnet, "sonnet", 1), 4115},
	} {
		if logs := read(t, Options{}, map[string]string{"s.jsonl": test.log}); len(logs.Arms) != 1 || logs.Arms[0].Spend.Tokens != test.want {
			t.Errorf("%s: %+v", name, logs.Arms[0].Spend)
		}
	}
}

func TestASessionIsTheSameHoweverItsFilesAreNamed(t *testing.T) {
	total := fmt.Sprintf(`{"type":"cost-state","sessionId":"s","startTime":1797760800000,"modelUsage":{%q:{"cacheCreationInputTokens":1700,"outputTokens":9}}}`, sonnet)
	own := strings.NewReplacer(`"cwd"`, `"sessionId":"s","cwd"`)
	main, errand := own.Replace(assistant("a", "", "m1", said, 0, 1000, 2))+total, own.Replace(assistant("b", "", "m2", said, 0, 700, 7))
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", 0o600, map[string]string{
		"p/s.jsonl": main, "p/s/subagents/agent-1.jsonl": errand, "flat/agent-1.jsonl": errand, "flat/s.jsonl": main,
		"packed/s.jsonl.zst": string(zstd.EncodeTo(nil, []byte(main))), "packed/s/subagents/agent-1.jsonl": errand,
	})
	if err := os.Symlink("p", "link"); err != nil {
		t.Fatal(err)
	}
	for _, sources := range []string{"p", "p/s p/s.jsonl", "p/s.jsonl", "link/s.jsonl p", "flat", "packed", "p flat"} {
		if arm := Read(strings.Fields(sources), Options{}).Arms[0]; arm.Spend.Tokens != 1709 || arm.Within(part.Of(part.Unattributed)).Tokens != 0 {
			t.Errorf("%s: %+v", sources, arm.Parts)
		}
	}
}

func TestCodexsPromptCountsOnceIfItIsAlsoAMessage(t *testing.T) {
	log := codex("session_meta", `"id":"a","base_instructions":{"text":`+text(4002)+`}`) + codex("turn_context", `"model":"gpt-5-codex"`) +
		codex("response_item", `"type":"message","role":"developer","content":[{"type":"input_text","text":`+text(4002)+`}]`) + tokenCount(counts(3000, 0, 1), "null")
	arm := read(t, Options{}, map[string]string{"rollout-1.jsonl": log}).Arms[0]
	if got := tokensOf(arm, part.Of(part.System), part.Of(part.Instructions), part.Unlogged); got != "[1000 0 2000]" || arm.Spend.Unpriced {
		t.Error(got, arm.Spend)
	}
}

func codex(kind, payload string) string {
	return `{"timestamp":"2026-12-20T10:00:00.000Z","type":"` + kind + `","payload":{` + payload + "}}\n"
}

func counts(input, cached, output int) string {
	return fmt.Sprintf(`{"input_tokens":%d,"cached_input_tokens":%d,"output_tokens":%d,"reasoning_output_tokens":1}`, input, cached, output)
}

func tokenCount(total, last string) string {
	return codex("event_msg", `"type":"token_count","info":{"total_token_usage":`+total+`,"last_token_usage":`+last+`}`)
}

func TestEveryFormOfCodexsLogsGivesTheSameProfile(t *testing.T) {
	meta := func(id, more string) string {
		return codex("session_meta", `"id":"`+id+`","cwd":"/app"`+more) + codex("turn_context", `"model":"gpt-5.5"`)
	}
	prompt := codex("response_item", `"type":"message","role":"user","content":[{"type":"input_text","text":`+text(402)+`}]`)
	call := codex("response_item", `"type":"function_call","name":"shell","call_id":"c","arguments":"{\"command\":[\"bash\",\"-lc\",\"make\"]}"`)
	output := codex("response_item", `"type":"function_call_output","call_id":"c","output":`+text(4000))
	answer := codex("response_item", `"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]`)
	first, second, both := counts(5100, 0, 20), counts(6120, 5100, 3), counts(11_220, 5100, 23)
	record := func(id, own, total string) string {
		return codex("token_usage_record", `"response_id":"`+id+`","usage":`+own+`,"thread_token_usage":`+total)
	}
	turn := prompt + call + output + tokenCount(first, first) + codex("event_msg", `"type":"token_count","info":null`)
	rest := tokenCount(first, first) + answer + tokenCount(both, second)
	recorded := meta("a", "") + prompt + call + record("1", first, first) + output + tokenCount(first, first)
	base := fmt.Sprintf(`,"forked_from_id":"a","history_base":{"thread_id":"a","end_byte_offset":%d}`, len(recorded))
	for name, files := range map[string][]string{
		"running totals":     {meta("a", "") + turn + rest},
		"only totals":        {meta("a", "") + prompt + call + tokenCount(first, "null") + output + answer + tokenCount(both, "null")},
		"usage first":        {meta("a", "") + prompt + tokenCount(first, first) + call + output + tokenCount(both, second) + answer},
		"records":            {recorded + answer + record("2", second, both) + tokenCount(both, second)},
		"a copying fork":     {meta("a", "") + turn, meta("b", `,"forked_from_id":"a"`) + turn + rest},
		"an older fork":      {meta("a", "") + turn, meta("b", "") + meta("a", "") + turn + rest},
		"a fork that refers": {recorded + prompt, meta("b", base) + answer + record("2", second, both)},
	} {
		named := map[string]string{}
		for i, file := range files {
			named[fmt.Sprintf("%c/rollout-%d-%c.jsonl", 'z'-i, i, 'a'+i)] = file
		}
		arm := read(t, Options{}, named).Arms[0]
		got := fmt.Sprint(arm.Name, " ", arm.Spend, arm.Requests, tokensOf(arm, part.Opening, part.Of(part.ToolResults, "shell", "make"), part.Of(part.History)))
		if got != "codex {11243 $0.0338 false} 2[10000 1000 20]" {
			t.Errorf("%s: %s", name, got)
		}
	}
	twins := read(t, Options{}, map[string]string{"rollout-1.jsonl": meta("a", "") + turn, "rollout-2.jsonl": meta("b", "") + turn}).Arms[0]
	if twins.Requests != 2 || twins.Units != 2 {
		t.Errorf("two sessions with equal counts have %d requests", twins.Requests)
	}
}

func TestALogAsItMayBeSavedGivesTheSameProfile(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(session)
	if err != nil {
		t.Fatal(err)
	}
	long := `{"type":"progress","data":` + text(3*batchBytes) + "}\n"
	want := read(t, Options{}, map[string]string{"s.jsonl": session}).Arms
	for name, content := range map[string]string{
		"crlf.jsonl": strings.ReplaceAll(session, "\n", "\r\n\r\n"), "bom.jsonl": "\uFEFF" + session, "wide.jsonl": wide, "open.jsonl": strings.TrimSpace(session),
		"zeros.jsonl": "\x00\x00" + session, "long.jsonl": long + long + session, "packed.jsonl.zst": string(zstd.EncodeTo(nil, []byte(session))),
		"straddling.jsonl": `{"type":"progress","data":` + text(batchBytes-3000) + "}\n" + session,
	} {
		logs := read(t, Options{}, map[string]string{name: content})
		if diff := cmp.Diff(want, logs.Arms); diff != "" || logs.Notes != nil {
			t.Errorf("%s: %v %s", name, logs.Notes, diff)
		}
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	packed := zstd.EncodeTo(nil, []byte(session))
	for want, files := range map[string]map[string]string{
		"1 line cut off":           {"s.jsonl": session + session[:90]},
		"2 lines cut off":          {"s.jsonl": session + "not JSON\n" + assistant("a5", "a4", "m3", said, -5, 0, 0)},
		"more than 64 MiB":         {"s.jsonl": session, "huge.jsonl": strings.Repeat("x", maxLine+2)},
		"cut.jsonl.zst":            {"s.jsonl": session, "cut.jsonl.zst": string(packed[:len(packed)/2])},
		"no price for claude-2.1,": {"s.jsonl": session, "old.jsonl": strings.NewReplacer(sonnet, "claude-2.1", `"m1"`, `"x"`, `"m2"`, `"y"`).Replace(session)},
		"real output is higher":    {"s.jsonl": strings.NewReplacer(`"end_turn"`, "null", "That is done.", strings.Repeat("w", 900)).Replace(session)},
	} {
		logs := read(t, Options{}, files)
		if !strings.Contains(strings.Join(logs.Notes, " "), want) || logs.Arms[0].Spend.Tokens != sessionTokens || logs.Arms[0].Spend.Unpriced {
			t.Errorf("%s: %+v, %q", want, logs.Arms[0].Spend, logs.Notes)
		}
	}
}

func TestSinceAndPrices(t *testing.T) {
	later := strings.Replace(assistant("a5", "a4", "m3", said, 11_220, 5, 5), "2026-12-20", "2026-12-22", 1)
	logs := read(t, Options{
		Since: time.Date(2026, 12, 21, 0, 0, 0, 0, time.UTC), Prices: price.Table{sonnet: {Input: opt.Of[money.USD](0), Output: opt.Of(money.Dollar), CacheRead: opt.Of[money.USD](0), CacheWrite5m: opt.Of[money.USD](0)}},
	}, map[string]string{"s.jsonl": session + later})
	// What came earlier is still carried by the request that counts.
	if arm := logs.Arms[0]; logs.Earlier != 2 || arm.Spend.Tokens != 11_230 || arm.Spend.USD != 5000 || arm.Within(made).Tokens != 1000 {
		t.Errorf("%+v, %s", arm.Spend, tokensOf(arm, made))
	}
}

func TestTheUsualPlacesFollowTheAgentsVariables(t *testing.T) {
	env := map[string]string{"CLAUDE_CONFIG_DIR": "/c", "CODEX_HOME": "/x"}
	if got := UsualPlaces("/home", func(name string) string { return env[name] }); !slices.Equal(got, []string{"/c/projects", "/x/sessions", "/x/archived_sessions"}) {
		t.Error(got)
	}
}

func FuzzAnyLogAddsUp(f *testing.F) {
	f.Add([]byte(session + claude("b", "", `"type":"system","subtype":"compact_boundary","compactMetadata":{"preservedSegment":{"headUuid":"r1","tailUuid":"a4"}}`) + session))
	f.Add([]byte(user("u", "", `"a"`) + `{"type":"api-request-shape","shape":{"tools":[{}]}}` + "\n" + claude("k", "u", `"attachment":{"type":"model_call","came":{}},"type":"attachment"`)))
	f.Add([]byte(codex("session_meta", `"id":"s","history_base":{"thread_id":"s","end_byte_offset":99}`) + tokenCount(counts(9, 1, 1), "null") + codex("compacted", `"message":"x"`)))
	f.Fuzz(func(t *testing.T, log []byte) {
		path := filepath.Join(t.TempDir(), "s.jsonl")
		if err := os.WriteFile(path, log, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, arm := range Read([]string{path}, Options{}).Arms {
			var sum profile.Amount
			for _, leaf := range profile.Leaves(arm.Tree()) {
				sum = sum.Add(leaf.Amount)
			}
			if sum != (profile.Amount{Tokens: arm.Spend.Tokens, USD: arm.Spend.USD}) {
				t.Errorf("%+v for %+v", sum, arm.Spend)
			}
		}
	})
}
