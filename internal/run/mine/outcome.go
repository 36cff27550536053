package mine

import (
	"cmp"

	"paircheck/internal/run/check"
)

// Reason is why a commit gave no task. Each [check.Flaw] is one too.
type Reason string

const (
	NoParent    Reason = "no_parent"
	Merge       Reason = "merge"
	NoTests     Reason = "no_tests"
	NoCode      Reason = "no_code"
	TooLarge    Reason = "too_large"
	Duplicate   Reason = "duplicate"
	NoPrompt    Reason = "no_prompt"
	NoCommand   Reason = "no_command"
	Unreadable  Reason = "unreadable"
	Flagged     Reason = "flagged"
	Removed     Reason = "removed"
	CannotTry   Reason = "cannot_try"
	cannotJudge        = Reason(check.CannotJudge)
)

var explanations = map[Reason]string{
	NoParent:    "no parent commit to start from",
	Merge:       "a merge whose commits are tried on their own",
	NoTests:     "no test added or changed",
	NoCode:      "no code changed",
	TooLarge:    "too large for one task",
	Duplicate:   "the same change as a newer commit",
	NoPrompt:    "nothing left of the message once cleaned",
	NoCommand:   "no test command could be guessed",
	Unreadable:  "git cannot read it, as in a partial clone",
	Flagged:     "the prompt is flagged",
	Removed:     "its task was deleted from the folder",
	CannotTry:   "it could not be tried",
	cannotJudge: "the test command cannot start",

	Reason(check.PassesUntouched):    "the tests pass before the change",
	Reason(check.FailsAfterSolution): "the tests fail after the change",
	Reason(check.SolutionFailed):     "the change does not apply",
	Reason(check.Flaky):              "the tests are flaky",
}

// Explain returns the reason in words.
func (r Reason) Explain() string { return cmp.Or(explanations[r], string(r)) }

// Outcome is what became of one commit.
type Outcome struct {
	Commit string `json:"commit"`
	// Task is the name that its task has, or would have had.
	Task string `json:"task,omitempty"`
	// Dropped is empty if the task was kept.
	Dropped Reason `json:"dropped,omitempty"`
	// Detail says what went wrong, and ends with what the tests printed. It is raw text.
	Detail string `json:"detail,omitempty"`
	Test   string `json:"test,omitempty"`

	ThinPrompt   bool     `json:"thin_prompt,omitzero"`
	UngivenNames []string `json:"ungiven_names,omitempty"`
	// Earlier says that it was settled before this run.
	Earlier bool `json:"earlier,omitzero"`
}

// Result is what mining found.
type Result struct {
	// Commits counts the whole history, and Outcomes holds those looked at, the newest first.
	Commits  int
	Outcomes []Outcome
}

// Progress is how far mining is.
type Progress struct{ Commits, Seen, Kept, Running int }

// Observer is told of the work, from one goroutine.
type Observer interface {
	Update(Progress)
	// Tried is told of each commit whose tests were run.
	Tried(Outcome, Progress)
}
