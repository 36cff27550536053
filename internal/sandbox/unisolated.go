package sandbox

import (
	"errors"
	"slices"
	"strings"
)

const risk = "the agent runs with approvals off, and can read and write your files, your keys and the checks"

// Stake says what is at risk in a command that goes on without isolation.
type Stake string

const (
	// Paid is for a run in which a real model chooses the commands.
	Paid Stake = "Nothing is hidden: " + risk + "."
	// Planned is for a command that writes a study and runs nothing.
	Planned Stake = "In a paid run, " + risk + "."
	// Rehearsed is for a command in which no real model takes part. Scripted adds what a paid run of the study would risk,
	// and Refused why there would be none.
	Rehearsed Stake = "For now only the study's own scripts run."
	Scripted  Stake = Rehearsed + " " + Planned
	Refused   Stake = Rehearsed + " A paid run is refused, because " + risk + "."
	// Mining is for a command that runs a repository's tests and writes a study.
	Mining Stake = "The repository's tests run with your files and network in reach. " + Planned
)

// Unisolated is the warning of every command that uses the Process level.
type Unisolated struct {
	// Obstacle is the error from Bwrap.Probe, or nil where bubblewrap works.
	Obstacle error
	Stake    Stake
	// Step is what else isolation takes, such as "remove `sandbox: process` from study.yaml". It may be empty if there is an Obstacle.
	Step string
}

// RemoveLine is the Step for a study file that chooses the Process level.
func RemoveLine(file string) string { return "remove `sandbox: process` from " + file }

func (u Unisolated) String() string {
	if u.Obstacle == nil {
		return indent("no isolation, although bubblewrap works here.", string(u.Stake), "To get isolation, "+u.Step+".")
	}
	lines := slices.Concat([]string{"no isolation: " + u.Obstacle.Error() + ".", string(u.Stake)}, howToIsolate(u.Obstacle))
	if u.Step != "" {
		lines = append(lines, "Then "+u.Step+".")
	}
	return indent(lines...)
}

// Warn gives the warning to notice, a line at a time.
func (u Unisolated) Warn(notice func(line string)) {
	for line := range strings.SplitSeq("warning: "+u.String(), "\n") {
		notice(line)
	}
}

// Fix returns the next steps after an error from Bwrap.Probe, ending with the sentence that says how to do without.
func Fix(err error, otherwise string) string { return indent(append(howToIsolate(err), otherwise)...) }

func howToIsolate(err error) []string {
	o, diagnosed := errors.AsType[obstacle](err)
	if !diagnosed {
		return nil
	}
	if len(o.commands) == 0 {
		return []string{"To get isolation, " + o.remedy + "."}
	}
	lines := []string{"To get isolation, " + o.remedy + ":"}
	for _, command := range o.commands {
		lines = append(lines, "  "+command)
	}
	return lines
}

func indent(lines ...string) string { return strings.Join(lines, "\n  ") }
