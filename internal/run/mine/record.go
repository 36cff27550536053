package mine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
)

// Names that start with a dot are no tasks to a study.
const (
	stateFolder   = ".mined"
	tryingPrefix  = ".trying-"
	recordVersion = 1
)

// rawText lets a file's name or a test's output be any bytes.
var rawText = jsontext.AllowInvalidUTF8(true)

// stored is what a trial showed, kept so that the work can resume.
type stored struct {
	Version int `json:"version"`
	// Trial identifies what was tried. Another command, say, makes another trial.
	Trial   digest.Hash `json:"trial"`
	Outcome Outcome     `json:"outcome"`
}

func (m *miner) recordFile(d *draft) string {
	return filepath.Join(m.Out, stateFolder, cmp.Or(d.key, d.Commit)+".json")
}

func (m *miner) trial(d *draft) digest.Hash {
	return digest.Of(fmt.Appendf(checkScript(d.commands, d.deleted), "%q %q %q %d %d %s %s %q",
		d.commands.Setup, d.commands.SetupInputs, d.layout.Restore(), m.Timeout, m.Rounds, d.start, d.Tests, d.gaps))
}

func (m *miner) earlier(d *draft) (record stored, found bool) {
	text, err := os.ReadFile(m.recordFile(d))
	found = err == nil && json.Unmarshal(text, &record) == nil && record.Version == recordVersion
	record.Outcome.Earlier = true
	return record, found
}

// wasKept settles a draft of which an earlier run made a task. That belongs to the user, whatever today's rules say of it.
func (m *miner) wasKept(d *draft) bool {
	record, found := m.earlier(d)
	kept := found && record.Outcome.Dropped == ""
	outcome := d.Outcome
	if kept {
		outcome = record.Outcome
	}
	if !paths.IsFolder(filepath.Join(m.Out, outcome.Task)) {
		if !kept || m.Retry {
			return false
		}
		outcome.Dropped = Removed
	}
	d.Outcome, d.Earlier = outcome, true
	return true
}

// wasDropped settles a draft that an earlier run tried in the same way.
func (m *miner) wasDropped(d *draft) bool {
	record, found := m.earlier(d)
	// These two are more likely the machine's fault than the commit's, so try again.
	if dropped := record.Outcome.Dropped; !found || m.Retry || record.Trial != m.trial(d) || dropped == cannotJudge || dropped == CannotTry {
		return false
	}
	d.Outcome = record.Outcome
	return true
}

func (m *miner) remember(d *draft, trial digest.Hash) error {
	text, err := json.Marshal(stored{recordVersion, trial, d.Outcome}, rawText)
	if err != nil {
		return err
	}
	// A record that is cut short does not parse, and its candidate is tried again.
	return os.WriteFile(m.recordFile(d), append(text, '\n'), 0o644)
}
