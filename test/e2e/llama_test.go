package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"paircheck/test/testenv"
)

// llama [FLAG...] starts a real llama.cpp server at $LLAMA, in place of the script's last one.
func startLlama(ts *testscript.TestScript, flags []string) {
	running := ts.Value(llamaKey{}).(*testenv.LlamaServer)
	if running.Stop != nil {
		running.Stop()
	}
	*running = testenv.Llama(ts.Value(testKey{}).(testing.TB), append(flags, "--metrics")...)
	ts.Setenv("LLAMA", running.URL)
}

// llama-counts sets $PREFILLED and $GENERATED to the server's own totals of the tokens that it computed, and $COMPUTED to their sum.
func llamaCounts(ts *testscript.TestScript, _ []string) {
	response, err := http.Get(ts.Getenv("LLAMA") + "/metrics")
	ts.Check(err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	ts.Check(err)
	computed := 0
	for variable, metric := range map[string]string{"PREFILLED": "prompt_tokens_total", "GENERATED": "tokens_predicted_total"} {
		found := regexp.MustCompile(`(?m)^llamacpp:` + metric + ` (\d+)$`).FindSubmatch(metrics)
		if found == nil {
			ts.Fatalf("no %s in:\n%s", metric, metrics)
		}
		ts.Setenv(variable, string(found[1]))
		count, err := strconv.Atoi(string(found[1]))
		ts.Check(err)
		computed += count
	}
	ts.Setenv("COMPUTED", strconv.Itoa(computed))
}
