package mine

import (
	"cmp"

	"paircheck/internal/base/lazy"
	"paircheck/internal/run/check"
)

// Reason is why a candidate gave no task. Each [check.Flaw] is one too.
type Reason string

const (
	NoParent    Reason = "no_parent"
	Merge       Reason = "merge"
	NoTests     Reason = "no_tests"
	NoCode      Reason = "no_code"
	TooLarge    Reason = "too_large"
	Duplicate   Reason = "duplicate"
	NoPrompt    Reason = "no_prompt"
	SpelledOut  Reason = "spelled_out"
	NoCommand   Reason = "no_command"
	Unreadable  Reason = "unreadable"
	Flagged     Reason = "flagged"
	Removed     Reason = "removed"
	CannotTry   Reason = "cannot_try"
	Skipped     Reason = "tests_skipped"
	Slow        Reason = "slow"
	Hangs       Reason = "hangs"
	NoneFails   Reason = "no_test_fails"
	NotCovered  Reason = "not_covered"
	CopyInReach Reason = "copy_in_reach"
	cannotJudge        = Reason(check.CannotJudge)
)

var explanations = map[Reason]string{
	NoParent:    "no parent commit to start from",
	Merge:       "a merge whose commits are tried on their own",
	NoTests:     "no test added or changed",
	NoCode:      "no code changed",
	TooLarge:    "too large for one attempt",
	Duplicate:   "the same change as another task",
	NoPrompt:    "nothing left of the message once cleaned",
	SpelledOut:  "the message spells out the patch",
	NoCommand:   "no test command could be guessed",
	Unreadable:  "git cannot read it, as in a partial clone",
	Flagged:     "the prompt is flagged",
	Removed:     "its task was deleted from the folder",
	CannotTry:   "it could not be tried",
	Skipped:     "its tests are skipped",
	Slow:        "put off because its tests are slow, and not reached",
	Hangs:       "the tests hang or fill the memory before the change",
	NoneFails:   "without the code the tests cannot start, so nothing shows that they cover it",
	NotCovered:  "no test leads to it",
	CopyInReach: "an agent could find a copy of the original",
	cannotJudge: "the test command cannot start",

	Reason(check.PassesUntouched):    "the tests pass before the change",
	Reason(check.FailsAfterSolution): "the tests fail after the change",
	Reason(check.SolutionFailed):     "the change does not apply",
	Reason(check.Flaky):              "the tests are flaky",
}

// Visibility says whether an agent sees a task's tests.
type Visibility string

const (
	// Auto hides them only where that is fair.
	Auto    Visibility = "auto"
	Hidden  Visibility = "hidden"
	Visible Visibility = "visible"
)

// Outcome is what became of one candidate.
type Outcome struct {
	// Commit is the one that was mined or reversed, or from which Function's body was taken out.
	Commit   string `json:"commit"`
	Function string `json:"function,omitempty"`
	// Task is the name that its task has, or would have had.
	Task string `json:"task,omitempty"`
	// Dropped is empty if the task was kept. Cause narrows it down, where that is known.
	Dropped Reason `json:"dropped,omitempty"`
	Cause   string `json:"cause,omitempty"`
	// Detail says what went wrong, and ends with what the tests printed. It is raw text.
	Detail string     `json:"detail,omitempty"`
	Test   string     `json:"test,omitempty"`
	Tests  Visibility `json:"tests,omitempty"`

	ThinPrompt   bool     `json:"thin_prompt,omitzero"`
	UngivenNames []string `json:"ungiven_names,omitempty"`
	// Doubts say why hidden tests may be unfair.
	Doubts         []string `json:"doubts,omitempty"`
	ExitStatusOnly bool     `json:"exit_status_only,omitzero"`
	// Earlier says that it was settled before this run.
	Earlier bool `json:"earlier,omitzero"`
}

// Explain says in words why it was dropped.
func (o Outcome) Explain() string {
	reason := cmp.Or(explanations[o.Dropped], string(o.Dropped))
	if o.Cause != "" {
		return reason + ": " + o.Cause
	}
	return reason
}

var (
	missingModule = lazy.Regexp(`(?:No module named|No package metadata was found for|Cannot find (?:module|package)|Failed to resolve import|` +
		`no required module provides package|cannot find module providing package) ['"]?([\w@./-]+)`)
	newerToolchain = lazy.Regexp(`requires go >= [\d.]+|[Rr]equires[ -](?:a different )?Python:? [^\n;]+`)
	noNetwork      = lazy.Regexp(`(?i)network is unreachable|temporary failure in name resolution|EAI_AGAIN|ENOTFOUND|dial (?:tcp|udp).*lookup|dial udp`)
)

// causeIn returns what a failure's output shows to be lacking, or "".
func causeIn(output string) string {
	switch module, toolchain := firstGroup(missingModule(), output), newerToolchain().FindString(output); {
	case toolchain != "":
		return "it " + toolchain
	case module != "":
		return module + " cannot be imported"
	case noNetwork().MatchString(output):
		return "it needs the network"
	}
	return ""
}

// Result is what was found.
type Result struct {
	// Made says that the tasks are made from Revision, and not mined from its history.
	Made     bool
	Revision string
	// Candidates counts them all, and Outcomes holds those looked at, in order.
	Candidates int
	Outcomes   []Outcome
	// OutOfTime says that the budget ended the work.
	OutOfTime bool
}

// Phase is what is being done with a candidate.
type Phase string

const (
	SettingUp     Phase = "running the setup"
	TestingAfter  Phase = "testing after the change"
	TestingBefore Phase = "testing before the change"
)

// Step is a candidate in a phase.
type Step struct {
	Task  string
	Phase Phase
}

// Progress is how far the work is.
type Progress struct {
	Candidates, Seen, Kept int
	Running                []Step
}

// Observer is told of the work, from one goroutine.
type Observer interface {
	Notice(string)
	Update(Progress)
	// Began is told when a candidate first enters a phase, and Tried of each whose tests were run.
	Began(Step, Progress)
	Tried(Outcome, Progress)
}
