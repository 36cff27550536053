package harborjob

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"paircheck/internal/base/phrase"
	"paircheck/internal/report/board"
	"paircheck/test/testenv"
)

func jobsOf(t *testing.T, files map[string]string) []board.Entry {
	root := t.TempDir()
	testenv.WriteFiles(t, root, 0o644, files)
	entries, err := ReadJobs(root)
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestTrials(t *testing.T) {
	const (
		won   = `"verifier_result":{"rewards":{"reward":1.0}}`
		spent = `"agent_result":{"n_input_tokens":100,"n_cache_tokens":40,"n_output_tokens":10,"cost_usd":0.5}`
	)
	thrown := func(name string) string { return `"exception_info":{"exception_type":"` + name + `"}` }
	for members, want := range map[string]string{
		won + "," + spent: "valid [] true 110 $0.50",
		`"verifier_result":{"rewards":{"score":0.9}},` + spent:                        "valid [] false 110 $0.50",
		`"verifier_result":{"rewards":{"a":1,"b":0}},` + spent:                        "invalid [no_reward]",
		won + "," + spent + "," + thrown("AgentTimeoutError"):                         "valid [] true 110 $0.50",
		won + "," + spent + "," + thrown("ApiRateLimitError"):                         "invalid [provider_unavailable:ApiRateLimitError]",
		won + "," + spent + `,"reward_valid":false`:                                   "invalid [reward_invalid]",
		won + "," + spent + `,"reward_valid":true,` + thrown("ApiError"):              "valid [] true 110 $0.50",
		`"verifier_result":null,` + thrown("RuntimeError"):                            "invalid [no_reward:RuntimeError]",
		won + `,"agent_result":null`:                                                  "cost_invalid [usage_missing] true 0 unpriced",
		won + `,"agent_result":{"n_input_tokens":5,"n_output_tokens":1,"cost_usd":0}`: "valid [] true 6 unpriced",
		won + `,"agent_result":{"n_input_tokens":-5}`:                                 "invalid [malformed_payload]",
		won + `,"agent_result":{"cost_usd":"1"}`:                                      "invalid [malformed_payload]",
		won + `,"step_results":[{` + spent + `},{` + spent + `}]`:                     "valid [] true 220 $1.00",
		won + `,"step_results":[{` + spent + `},{}]`:                                  "cost_invalid [usage_missing] true 0 unpriced",
		won + `,"step_results":[{` + thrown("VerifierTimeoutError") + `}]`:            "invalid [checker_fault:VerifierTimeoutError]",
	} {
		c := jobsOf(t, map[string]string{"t__1/result.json": `{"task_name":"t",` + members + "}"})[0].Cells[0]
		got := fmt.Sprint(c.Status, " ", c.Reasons)
		if !strings.HasPrefix(got, "invalid") {
			got += fmt.Sprint(" ", c.Solved.Or(false), " ", c.Tokens.Total.Or(0), " ", cmp.Or(phrase.When(c.USD.Known(), c.USD.Or(0).String()), "unpriced"))
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", members, got, want)
		}
	}
}

func TestJobsAreSplitBySetup(t *testing.T) {
	config := func(kwargs string) string {
		return `{"trial_name":"x","task":{"path":"/tasks/t"},"agent":{"name":"a","model_name":"m","kwargs":` + kwargs + `}}`
	}
	result := func(kwargs string) string {
		return `{"task_name":"org/t","verifier_result":{"rewards":{"reward":1}},"config":` + config(kwargs) + "}"
	}
	var got []string
	for _, entry := range jobsOf(t, map[string]string{
		"job/result.json": `{"n_total_trials":5}`, "job/config.json": `{"job_name":"job"}`,
		"job/t__1/result.json": result(`{"x":1,"y":2}`), "job/t__2/result.json": result(`{"y":2,"x":1}`), "job/t__3/result.json": result(`{}`),
		"job/t__4/config.json": config(`{}`), "job/t__5/config.json": config(`{}`), "job/t__5/result.json": `{"task_na`,
	}) {
		for _, c := range entry.Cells {
			got = append(got, fmt.Sprint(entry.Name, " ", c.Task, " ", c.Repetition, " ", c.Status))
		}
	}
	if want := "a/m as in t__1 org/t 0 cost_invalid; a/m as in t__1 org/t 1 cost_invalid; " +
		"a/m as in t__3 org/t 0 cost_invalid; a/m as in t__3 org/t 1 absent; a/m as in t__3 org/t 2 invalid"; strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

func TestARecordedTrial(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "formats", "harbor-result", "trial-result-timeout.json"))
	if err != nil {
		t.Fatal(err)
	}
	entry := jobsOf(t, map[string]string{"result.json": string(data)})[0]
	if c := entry.Cells[0]; !entry.Scripted || c.Status != "cost_invalid" || c.Solved.Or(true) || c.Task != "harbor/injected-runtime-error" {
		t.Errorf("got %+v", entry)
	}
}

func TestVersionsOfAgentsAndTasksStayApart(t *testing.T) {
	result := func(version, checksum string) string {
		return fmt.Sprintf(`{"task_name":"t","task_checksum":%q,"agent_info":{"name":"a","version":%q},"verifier_result":{"rewards":{"reward":1}}}`, checksum, version)
	}
	e := jobsOf(t, map[string]string{"t__1/result.json": result("1.0", "old"), "t__2/result.json": result("1.0", "new"), "t__3/result.json": result("2.0", "new")})
	if len(e) != 2 || e[0].Name != "a 1.0" || e[1].Name != "a 2.0" || e[0].Versions["t"] == e[1].Versions["t"] {
		t.Errorf("got %+v", e)
	}
}
