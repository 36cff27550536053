package spending

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/money"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/usage"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func sample() *Profile {
	account, unpriced := profile.NewAccount(), profile.NewAccount()
	for path, cents := range map[part.Path]int64{
		part.Of(part.ToolResults, "Bash", "go"): 700, part.Of(part.ToolResults, "Bash"): 200, part.Opening: 2100, part.Of(part.Output): 800,
		part.Of(part.ToolResults, "Read", strings.Repeat("deep/", 20)+"file.go"): 30, part.Of(part.Instructions, "CLAUDE.md", "Test\x1b[2Jing"): 300,
		part.Of(part.Tools, "mcp__db", "mcp__db__query"): 400, part.Of(part.Tools, "Bash"): 90, part.Calls.Child("Bash"): 380,
	} {
		amount := profile.Amount{Tokens: 10_000 * cents, USD: money.USD(cents) * money.Cent}
		account.Parts[path], account.Spend = amount, account.Spend.Add(usage.Spend{Tokens: amount.Tokens, USD: amount.USD})
	}
	account.Units, account.Requests, account.Calls["Bash"], account.Classes = 12, 900, 700, profile.Classes{CacheRead: 42 * money.Dollar, Output: 8 * money.Dollar}
	account.Misses[profile.Cause{Code: event.Expired}] = profile.Missed{Requests: 3, Amount: profile.Amount{Tokens: 300_000, USD: 172 * money.Cent}}
	account.Misses[profile.Cause{Code: event.ContextChanged, Changed: part.Of(part.Tools, "mcp__db")}] = profile.Missed{Requests: 1, Amount: profile.Amount{Tokens: 9000, USD: 5 * money.Cent}}
	unpriced.Requests, unpriced.Spend = 1, usage.Spend{Tokens: 100, Unpriced: true}
	unpriced.Parts[part.Of(part.Prompt)], unpriced.Parts[part.Of(part.Output)] = profile.Amount{Tokens: 70}, profile.Amount{Tokens: 30}
	from := time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	return &Profile{Notes: []string{"A note."}, Arms: []profile.Arm{
		{Name: "claude", Unit: profile.Session, From: from, To: from.AddDate(0, 0, 9), Account: account}, {Name: "claude (no price)", Unit: profile.Session, Account: unpriced},
	}}
}

func TestViews(t *testing.T) {
	var text, encoded strings.Builder
	if err := errors.Join(sample().WriteText(&text, doc.Style{Width: 100}), sample().WriteJSON(&encoded)); err != nil {
		t.Fatal(err)
	}
	for path, got := range map[string]string{"testdata/profile.txt": text.String(), "testdata/profile.json": encoded.String()} {
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Error(path, err, diff)
		}
	}
}
