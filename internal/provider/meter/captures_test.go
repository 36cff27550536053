package meter

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/evidence/price"
	"paircheck/test/testenv"
)

// Claude Code prices its own usage from its own table, which makes it a second check on ours.
func TestSpendAgreesWithClaudeCode(t *testing.T) {
	for _, name := range []string{"success", "effort_haiku", "fallback_model", "permission_default_alias", "session_persisted", "subagent_foreground"} {
		t.Run(name, func(t *testing.T) {
			capture := filepath.Join(testenv.Shared(t, "agents", "claude"), name)
			var truth struct {
				Served []struct {
					Model string         `json:"model"`
					Usage jsontext.Value `json:"usage"`
				} `json:"served"`
			}
			var result struct {
				USD float64 `json:"total_cost_usd"`
			}
			served, _ := os.ReadFile(capture + ".truth.json")
			output, _ := os.ReadFile(capture + ".jsonl")
			if err := json.Unmarshal(served, &truth); err != nil {
				t.Fatal(err)
			}
			for line := range bytes.Lines(output) {
				if err := json.Unmarshal(line, &result); err != nil {
					t.Fatal(err)
				}
			}

			r := newRig(t, echo, func(c *Config) { c.Prices = price.Builtin() })
			for _, request := range truth.Served {
				body, _ := json.Marshal(request)
				if got := r.post(messages, string(body)); !strings.Contains(got.body, request.Model) {
					t.Fatalf("got %+v", got)
				}
			}
			if spend := r.Close(patience).Spend; spend.Unpriced || spend.USD == 0 || math.Abs(spend.USD.Dollars()-result.USD) > 1e-8 {
				t.Errorf("the meter has %+v, Claude Code $%v", spend, result.USD)
			}
		})
	}
}
