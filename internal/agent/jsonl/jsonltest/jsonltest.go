// Package jsonltest plays an agent's output to its reader in tests.
package jsonltest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/agent"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
)

// The ways in which an agent's process ends.
var (
	Clean  = agent.End{Clean: true}
	Failed = agent.End{}
	Killed = agent.End{Killed: true}
)

// Exits is an end that paircheck did not bring about.
func Exits(status int) agent.End {
	return agent.End{Clean: status == 0, Killed: status > event.Signalled, Status: opt.Of(status)}
}

// Case is an output, line by line, and what it must come to.
type Case struct {
	Lines   []string
	End     agent.End
	Want    event.SelfReport
	Resting bool
}

// Play gives a reader the output from one buffer, which it clears after each line.
func Play(reader agent.Reader, output string) agent.Reader {
	var buffer []byte
	for line := range strings.Lines(output) {
		buffer = append(buffer[:0], line...)
		reader.Line(buffer)
		clear(buffer)
	}
	return reader
}

// Run checks each case with a new reader.
func Run(t *testing.T, newReader func() agent.Reader, cases map[string]Case) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			reader := Play(newReader(), strings.Join(c.Lines, "\n")+"\n")
			if diff := cmp.Diff(c.Want, reader.SelfReport(c.End)); diff != "" {
				t.Errorf("self-report (-want +got):\n%s", diff)
			}
			if got := reader.Resting(); got != c.Resting {
				t.Errorf("resting = %v, want %v", got, c.Resting)
			}
		})
	}
}
