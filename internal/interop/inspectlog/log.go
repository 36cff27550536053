// Package inspectlog reads the logs of Inspect (inspect-ai), as .eval archives or as JSON.
package inspectlog

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/interop/batch"
)

// Tool names the harness.
const Tool = "Inspect"

// Limits on a log, far above real use.
const (
	maxJSONBytes     = 512 << 20 // a JSON log, or one file of an archive
	maxUnpackedBytes = 16 << 30
	maxSamples       = 1_000_000
)

// header is a log without its samples.
type header struct {
	Status string `json:"status"`
	Eval   spec   `json:"eval"`
	Plan   plan   `json:"plan"`
}

// id is a sample's number or name.
type id string

func (i *id) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err == nil && token.Kind() != '"' && token.Kind() != '0' {
		return errors.New("a sample's id is neither a number nor a text")
	}
	*i = id(token.String())
	return err
}

// IsArchive reports whether a file's name is that of a .eval log.
func IsArchive(path string) bool { return strings.EqualFold(filepath.Ext(path), ".eval") }

var jsonStart = lazy.Regexp(`^\s*\{(?:\s*"(?:version|status|error|invalidated|config_updates)"\s*:\s*[^,{}]*,)*\s*"eval"\s*:\s*\{`)

// StartsJSON reports whether a file that begins with this text is a log in JSON.
func StartsJSON(start []byte) bool { return jsonStart().Match(start) }

// ErrNeverBegan says that a log ended, or has still to end, without a sample.
var ErrNeverBegan = errors.New("this Inspect log did not get as far as its first sample")

// Read reads one log.
func Read(path string) (batch.Batch, error) {
	read := readJSONLog
	if IsArchive(path) {
		read = readArchive
	}
	h, samples, err := read(path)
	if _, worded := errors.AsType[*problem.Error](err); worded {
		return batch.Batch{}, err
	}
	if err == nil {
		err = h.validate()
	}
	if err != nil {
		return batch.Batch{}, problem.At(problem.Pos{File: path}, "this Inspect log cannot be read: "+err.Error(),
			"copy it again once Inspect has ended, or leave it out")
	}
	b := h.batch(path, samples)
	if len(b.Attempts) == 0 && h.Status != "success" {
		return b, fmt.Errorf("%s: %w", path, ErrNeverBegan)
	} else if len(b.Attempts) == 0 {
		return b, problem.At(problem.Pos{File: path}, "this Inspect log holds no samples", "leave it out, or run it again without --no-log-samples")
	}
	return b, nil
}

func readJSONLog(path string) (header, []attempt, error) {
	text, err := textfile.Read(path, maxJSONBytes)
	if err != nil {
		return header{}, nil, err
	}
	var log struct {
		header
		Samples []sample `json:"samples"`
	}
	if err := decode(text, &log); err != nil {
		return header{}, nil, err
	}
	var attempts []attempt
	for _, s := range log.Samples {
		attempts = append(attempts, s.attempt(log.Eval.writesForAnHour()))
	}
	return log.header, attempts, nil
}

func (h *header) validate() error {
	switch {
	case h.Eval.Task == "":
		return errors.New("it names no task")
	case h.epochs() > maxSamples || len(h.Eval.Dataset.IDs)*h.epochs() > maxSamples:
		return fmt.Errorf("it has more than %d samples", maxSamples)
	}
	return nil
}

func (h *header) epochs() int {
	epochs, _ := strconv.Atoi(string(h.Eval.Config["epochs"]))
	return max(1, epochs)
}

func (h *header) batch(path string, attempts []attempt) batch.Batch {
	provider, model, prefixed := strings.Cut(h.Eval.Model, "/")
	if !prefixed {
		provider, model = "", h.Eval.Model
	}
	b := batch.Batch{
		Tool: Tool, Path: path, Run: cmp.Or(h.Eval.TaskID, paths.Real(path)), Suite: h.Eval.Task,
		Agent: cmp.Or(h.Eval.Solver, "inspect"), Model: model, Provider: provider, Settings: h.settings(),
	}
	b.Started, _ = time.Parse(time.RFC3339, h.Eval.Created) // the oldest logs give no zone, and so no time
	if len(h.Eval.Scorers) > 0 {
		b.Headline = cmp.Or(h.Eval.Scorers[0].ScoreName, h.Eval.Scorers[0].Name)
	}
	if chosen := h.Eval.Headline; chosen.Scorer != "" {
		b.Headline = chosen.Scorer + phrase.When(chosen.Score != "" && chosen.Score != chosen.Scorer, "."+chosen.Score)
	}
	b.Headline = b.Headline[strings.LastIndexByte(b.Headline, '/')+1:]
	// A log that ended well lacks only what it meant to skip. Of two records of one sample, the later counts.
	places := map[slot]int{}
	var all []attempt
	if h.Status != "success" {
		for epoch := 1; epoch <= h.epochs(); epoch++ {
			for _, name := range h.Eval.Dataset.IDs {
				all = append(all, attempt{slot{name, epoch}, batch.Attempt{Absent: true}})
			}
		}
		b.Unfinished = len(all) == 0
	}
	var distinct []attempt
	for _, a := range append(all, attempts...) {
		if at, seen := places[a.slot]; seen {
			distinct[at] = a
		} else {
			places[a.slot], distinct = len(distinct), append(distinct, a)
		}
	}
	slices.SortFunc(distinct, func(x, y attempt) int {
		return cmp.Or(cmp.Compare(x.epoch, y.epoch), cmp.Compare(len(x.id), len(y.id)), cmp.Compare(x.id, y.id))
	})
	for _, a := range distinct {
		// In a log that ended well, a cancelled sample was stopped alone, and will not run again.
		a.Absent = a.Absent && (h.Status != "success" || len(a.Faults) == 0)
		a.Task, a.Key, a.File = string(a.id), fmt.Sprintf("%s epoch %d", a.id, a.epoch), path
		b.Attempts = append(b.Attempts, a.Attempt)
	}
	return b
}
