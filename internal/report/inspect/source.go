package inspect

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
)

// Blobs is ledger.Stored.Evidence or Inputs.
type Blobs func(wanted map[digest.Hash]bool, visit func(digest.Hash, io.Reader) error) error

// Source is a run and its texts.
type Source struct {
	Run *history.Run
	// Path is how the user names the run. It is empty if the run is not kept.
	Path string
	// Inputs reads the frozen inputs. It may be nil.
	Inputs Blobs
	blobs  Blobs
	cells  map[place]*history.Cell
}

type place struct {
	task, arm  string
	repetition int
}

func New(run *history.Run, path string, blobs Blobs) *Source {
	source := &Source{Run: run, Path: path, blobs: blobs, cells: map[place]*history.Cell{}}
	for _, recorded := range run.Cells {
		source.cells[place{recorded.Task.Name, recorded.Arm.Name, recorded.Repetition}] = recorded
	}
	return source
}

// Command returns the shell command that shows a cell. It is empty if the run is not kept.
func (s *Source) Command(c cell.Cell, flags ...string) string {
	if s.Path == "" {
		return ""
	}
	names := []string{s.Path, c.Task, c.Arm}
	flags = append([]string{"--repetition", strconv.Itoa(c.Repetition)}, flags...)
	words := slices.Concat(names, flags)
	if strings.HasPrefix(s.Path, "-") || strings.HasPrefix(c.Task, "-") || strings.HasPrefix(c.Arm, "-") {
		words = slices.Concat(flags, []string{"--"}, names)
	}
	return "paircheck show " + shellescape.QuoteCommand(words)
}

// Remark says what the reader does not see of a text, and how to get it. It is empty if all is there.
func (s *Source) Remark(c cell.Cell, attempt int, text Text) string {
	switch {
	case text.State != Held:
		return text.State.Meaning()
	case text.Bytes == 0:
		return "Empty."
	}
	redacted := phrase.When(s.Run.Manifest.Transcripts != manifest.Full, "Only its structure was kept: the study has `transcripts: redacted`. ")
	if text.Omitted == 0 {
		return strings.TrimSpace(redacted)
	}
	end := "first"
	if text.Part.endMatters() {
		end = "last"
	}
	remark := redacted + fmt.Sprintf("Cut: these are the %s %s of %s bytes.", end, report.Whole(text.Bytes-text.Omitted), report.Whole(text.Bytes))
	if command := s.Command(c, "--attempt", strconv.Itoa(attempt), "--part", string(text.Part)); command != "" {
		remark += " For all of it: " + command
	}
	return remark
}
