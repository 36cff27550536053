package model

import (
	"testing"

	"paircheck/internal/base/label"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		asked, served label.Label
		want          bool
	}{
		{"claude-sonnet-4-6", "claude-sonnet-4-6", true},
		{"claude-sonnet-4-5", "claude-sonnet-4-5-20250929", true},
		{"claude-sonnet-4-5", "claude-sonnet-4-5@20250929", true},
		{"claude-sonnet-4-5-20250929", "claude-sonnet-4-5@20250929", true},
		{"gpt-5", "gpt-5-2025-08-07", true},
		{"gemini-2.0-flash", "gemini-2.0-flash-001", true},
		{"claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", true},
		{"llama3", "llama3:latest", true},
		{"anthropic/claude-haiku-4-5", "claude-haiku-4-5-20251001", true},
		{"gpt-5", "openai/gpt-5", true},
		{"gemini-2.5-pro", "models/gemini-2.5-pro", true},
		{"router/openai/gpt-5", "openai/gpt-5", true},

		{"gpt-5", "gpt-5-mini", false},
		{"gpt-5", "gpt-5-mini-2025-08-07", false},
		{"gpt-5-mini", "gpt-5", false},
		{"gpt-5", "gpt-5.1", false},
		{"claude-sonnet-4", "claude-sonnet-4-6", false},
		{"claude-sonnet-4", "claude-sonnet-4-5-20250929", false},
		{"gpt-4o-2024-05-13", "gpt-4o-2024-08-06", false},
		{"gpt-4o-2024-05-13", "gpt-4o", false},
		{"gemini-1.5-pro-001", "gemini-1.5-pro-002", false},
		{"llama-3", "llama-3-405", false},
		{"model", "model-20251399", false},
		{"one/coder", "another/coder", false},
		{"ai/coder", "openai/coder", false},
		{"gpt-5", "", false},
		{"", "vendor/", false},
	} {
		if got := Matches(c.asked, c.served); got != c.want {
			t.Errorf("Matches(%q, %q) = %v", c.asked, c.served, got)
		}
	}
}
