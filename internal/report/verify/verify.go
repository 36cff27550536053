// Package verify checks that a run folder or a bundle is whole and follows the rules, and exports one that is.
package verify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
)

// Failure is the first thing that does not hold. Any other error means that nothing could be judged.
type Failure struct {
	Source string
	Cause  error
}

func (f *Failure) Error() string { return f.Source + " does not verify: " + f.Cause.Error() }

// Result describes evidence in which everything held.
type Result struct {
	Study    string      `json:"study"`
	Complete bool        `json:"complete"`
	Manifest digest.Hash `json:"manifest"`
	// Head is the hash of the seal, or in an unfinished run of the last event.
	Head       digest.Hash `json:"head"`
	Events     int64       `json:"events"`
	Attempts   int         `json:"attempts"`
	Withheld   int         `json:"withheld"`
	Decisions  []Decision  `json:"decisions"`
	Sentences  []string    `json:"sentences"`
	Checked    []string    `json:"checked"`
	NotChecked []string    `json:"not_checked"`

	*ledger.Stored `json:"-"`
	report         report.Report
}

// Decision is what the evidence says to do with a candidate.
type Decision struct {
	Candidate string           `json:"candidate"`
	Decision  verdict.Decision `json:"decision"`
	Text      string           `json:"text"`
}

// check opens a run, shows each event to inspect, and checks all that is stored with it.
func check(path string, inspect history.Inspector) (*Result, error) {
	var trees treeKeeper
	stored, err := ledger.Open(path, ledger.Visitor{Event: inspect, Blob: trees.visit})
	if err != nil {
		return nil, err
	}
	result := newResult(stored)
	if stored.Bundle != nil {
		return result, result.checkBundle(&trees)
	}
	return result, result.checkFolder()
}

func newResult(stored *ledger.Stored) *Result {
	run := stored.Run
	r := &Result{
		Study: run.Manifest.Study, Complete: run.Sealed, Manifest: run.ManifestHash, Head: cmp.Or(run.SealHash, run.Head),
		Events: run.Events, Attempts: len(run.Attempts), Stored: stored, report: report.Build(report.FromRun(run)),
	}
	for _, comparison := range r.report.Comparisons {
		r.Sentences = append(r.Sentences, comparison.Sentence)
		r.Decisions = append(r.Decisions, Decision{comparison.Candidate, comparison.Decision, comparison.Advice.String()})
	}
	r.checked("the chain of %s, from the manifest's hash", phrase.Count(int(run.Events), "event"))
	order := "it follows from the seed"
	if plan := run.Manifest.FixedOrder; plan != "" {
		order = "it was frozen with every cell once"
		r.notChecked("how the order was drawn: it was given by the plan with the hash %s", label.Of(string(plan)))
	}
	r.checked("the order of %s: %s, and attempts began in it", phrase.Count(len(run.Manifest.Blocks), "block"), order)
	r.checked("%s: the rules called for each, and each receipt matches its requests", phrase.Count(len(run.Attempts), "attempt"))
	if run.Sealed {
		r.checked("the seal: it matches the whole, and the run went on for as long as its rules say")
	}
	return r
}

func (r *Result) checked(format string, args ...any) {
	r.Checked = append(r.Checked, fmt.Sprintf(format, args...))
}

func (r *Result) notChecked(format string, args ...any) {
	r.NotChecked = append(r.NotChecked, fmt.Sprintf(format, args...))
}

var headForm = lazy.Regexp(`^[0-9a-f]{16,64}$`)

// Source checks a run folder or a bundle. Unless head is nil, its seal or its last event must have that hash.
func Source(path string, head *string) (*Result, error) {
	if head != nil && !headForm().MatchString(strings.ToLower(*head)) {
		return nil, problem.New(fmt.Sprintf("--head cannot be %.80q", *head), "give the published head: all 64 hexadecimal digits, or at least the first 16")
	}
	if _, err := os.Stat(path); err != nil {
		return nil, problem.At(problem.Pos{File: path}, "cannot be read: "+errors.Unwrap(err).Error(), nameASource)
	}
	result, err := check(path, newAudit().inspect)
	switch {
	case err != nil:
		return nil, Explain(path, err)
	case head == nil:
		result.notChecked("that this is the run that was published: give its hash with --head")
	case strings.HasPrefix(string(result.Run.Head), strings.ToLower(*head)):
		result.checked("the head: it is the one given")
	case strings.HasPrefix(string(result.Head), strings.ToLower(*head)):
		result.checked("the head: it is the one given")
		result.notChecked("that what was added after the seal is what was published: its own hash is %s", result.Run.Head)
	default:
		return nil, &Failure{path, fmt.Errorf("its head is %s, not %s", result.Head, *head)}
	}
	result.notChecked("that a provider really sent these replies, or that this was the only run of the study")
	return result, nil
}

const nameASource = "name a run folder, by default .paircheck/<name> beside the study, or a file that `paircheck export` wrote"

// Explain tells evidence that does not hold, which is a Failure, from what cannot be judged at all.
func Explain(path string, err error) error {
	pos := problem.Pos{File: path}
	switch {
	case errors.Is(err, ledger.ErrNoRun):
		return problem.At(pos, "there is no run in this folder", nameASource)
	case errors.Is(err, ledger.ErrNotBundle):
		return problem.At(pos, err.Error(), nameASource)
	case errors.Is(err, manifest.ErrTooNew):
		return problem.At(pos, "the run cannot be read: "+err.Error(), "upgrade paircheck")
	case errors.Is(err, fs.ErrPermission):
		return problem.At(pos, "the run cannot be read: "+err.Error(), "run as the user who owns it")
	}
	return &Failure{path, err}
}
