package mine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/run/check"
)

// Names that start with a dot are no tasks to a study.
const (
	stateFolder   = ".mined"
	tryingPrefix  = ".trying-"
	recordVersion = 1
)

// record is what a trial showed, kept so that mining can resume.
type record struct {
	Version int `json:"version"`
	// Trial identifies what was tried. Another command, say, makes another trial.
	Trial   digest.Hash `json:"trial"`
	Outcome Outcome     `json:"outcome"`
}

func (m *miner) recordFile(c commit) string {
	return filepath.Join(m.Out, stateFolder, c.Commit+".json")
}

func (m *miner) trial(c commit) digest.Hash {
	return digest.Of(fmt.Appendf(Check(c.commands, c.deleted),
		"%q %q %q %d %d", c.commands.Setup, c.commands.SetupInputs, c.layout.Restore(), m.Timeout, m.Rounds))
}

// earlierOutcome returns what an earlier run settled. An existing task belongs to the user, and is never written again.
func (m *miner) earlierOutcome(c commit) (_ Outcome, settled bool) {
	var earlier record
	text, err := os.ReadFile(m.recordFile(c))
	recorded := err == nil && json.Unmarshal(text, &earlier) == nil && earlier.Version == recordVersion
	kept := recorded && earlier.Outcome.Dropped == ""
	if kept {
		c.Outcome = earlier.Outcome
	}
	c.Earlier, earlier.Outcome.Earlier = true, true
	switch {
	case paths.IsFolder(filepath.Join(m.Out, c.Task)):
		return c.Outcome, true
	case m.Retry || !recorded || earlier.Trial != m.trial(c):
		return Outcome{}, false
	case kept:
		c.Dropped = Removed
		return c.Outcome, true
	}
	// These two are more likely the machine's fault than the commit's, so try again.
	return earlier.Outcome, earlier.Outcome.Dropped != cannotJudge && earlier.Outcome.Dropped != CannotTry
}

// try writes a task under a hidden name, and gives it its own only once it is proved sound.
func (m *miner) try(ctx context.Context, c commit) (_ Outcome, err error) {
	folder := filepath.Join(m.Out, tryingPrefix+c.Task)
	defer func() { err = errors.Join(err, paths.Remove(folder)) }()
	var result check.Soundness
	err = m.write(ctx, c, folder)
	if err == nil {
		result, err = check.ProveFolder(ctx, folder, check.TaskOptions{Rounds: m.Rounds})
	}
	switch {
	case ctx.Err() != nil:
		return Outcome{}, ctx.Err()
	case err != nil:
		c.Dropped, c.Detail = CannotTry, err.Error()
		if !m.Setup.Known() && c.commands.Setup != "" {
			c.Detail += "\nThe setup was guessed; --setup replaces it: " + c.commands.Setup
		}
	case !result.Sound():
		c.Dropped, c.Detail = Reason(result.Flaw), strings.TrimSpace(result.Cause+"\n"+result.Output)
	default:
		if err := os.Rename(folder, filepath.Join(m.Out, c.Task)); err != nil {
			return Outcome{}, err
		}
	}
	c.Detail, c.Test = strings.ToValidUTF8(c.Detail, "\uFFFD"), strings.ToValidUTF8(c.Test, "\uFFFD")
	text, err := json.Marshal(record{recordVersion, m.trial(c), c.Outcome})
	if err != nil {
		return Outcome{}, err
	}
	// A record that is cut short does not parse, and its commit is tried again.
	return c.Outcome, os.WriteFile(m.recordFile(c), append(text, '\n'), 0o644)
}
