package e2e

import (
	_ "embed"
	"flag"

	"github.com/rogpeppe/go-internal/testscript"
)

var realClaude = flag.Bool("real-claude", false, "run the frozen studies with the pinned Claude Code, which takes minutes")

//go:embed testdata/bench_study.py
var frozenFixtures string

// frozen-studies [fake] writes the files of both frozen studies, and points bench at an agent and the provider.
// The agent is a stand-in, unless -real-claude is set and the script does not insist.
func writeFrozenStudies(ts *testscript.TestScript, args []string) {
	needs(ts, []string{"python3"})
	writeFile(ts, ts.MkAbs("fixtures.py"), frozenFixtures, 0o644)
	ts.Check(ts.Exec("python3", "fixtures.py"))
	ts.Setenv("CLAUDE_BIN", ts.MkAbs("agent/claude"))
	if *realClaude && len(args) == 0 {
		needs(ts, []string{"bwrap", "claude"})
		ts.Setenv("CLAUDE_BIN", ts.Getenv("CLAUDE"))
	}
	ts.Setenv("ANTHROPIC_BASE_URL", ts.Getenv("PROVIDER"))
	ts.Setenv("ANTHROPIC_API_KEY", realKey)
}
