package mine

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/internal/run/check"
	"paircheck/internal/run/testrun"
)

// run is one run of a task's tests, by a check that asked only for an exit status.
type run struct {
	check.Trial
	measured
}

// evidence is what the runs on the two sides of a solution show.
type evidence struct {
	before, after []run
	// ownTests is the patch by which a commit changed its tests. It is empty for a made task.
	ownTests string
}

func always(runs []run, name string, outcome testrun.Outcome) bool {
	return !slices.ContainsFunc(runs, func(r run) bool { return r.results[name] != outcome })
}

func ever(runs []run, name string, outcome testrun.Outcome) bool {
	return slices.ContainsFunc(runs, func(r run) bool { return r.results[name] == outcome })
}

// names returns the tests that ran after the solution.
func (e evidence) names() []string {
	all := testrun.Results{}
	for _, r := range e.after {
		maps.Copy(all, r.results)
	}
	return slices.Sorted(maps.Keys(all))
}

// lasting leaves out the tests that are named after today, which would have another name tomorrow.
func lasting(results testrun.Results, now time.Time) testrun.Results {
	now = now.UTC()
	marks := []string{now.Format(time.DateOnly), now.Format("2006/01/02"), now.Format("20060102"), now.Format("Jan 02 2006"), strconv.FormatInt(now.Unix()/1e4, 10)}
	maps.DeleteFunc(results, func(name string, _ testrun.Outcome) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(name, mark) })
	})
	return results
}

// isOwn reports whether the commit wrote or changed a test. A Python file that cannot be loaded is named as its module.
func (e evidence) isOwn(name string) bool {
	name = testCase().ReplaceAllString(name, "$1$2")
	for _, separator := range []string{testrun.Level, "::"} {
		if at := strings.LastIndex(name, separator); at >= 0 {
			name = name[at+len(separator):]
		}
	}
	return name != "" && (strings.Contains(e.ownTests, name) || strings.Contains(e.ownTests, strings.ReplaceAll(name, ".", "/")+".py"))
}

// required returns the tests that always pass after the solution. Others may fail, as those that need the network do,
// unless the commit wrote them or broke them.
func (e evidence) required() (required testrun.Required) {
	required.ExitZero = !slices.ContainsFunc(e.after, func(r run) bool { return r.Checker != opt.Of(0) })
	for _, name := range e.names() {
		switch {
		case !always(e.after, name, testrun.Passed):
			blamed := e.isOwn(name) || e.ownTests != "" && always(e.before, name, testrun.Passed)
			required.ExitZero = required.ExitZero || blamed && ever(e.after, name, testrun.Failed)
		case ever(e.before, name, testrun.Passed):
			required.StayGreen = append(required.StayGreen, name)
		default:
			required.TurnGreen = append(required.TurnGreen, name)
		}
	}
	// With nothing else to go by, a failure after the solution must count.
	required.ExitZero = required.ExitZero || len(required.TurnGreen)+len(required.StayGreen) == 0
	return required
}

// judge applies the rules of `check` to the runs, as if the finished check had made them.
func (e evidence) judge() (Reason, check.Soundness) {
	required := e.required()
	trials := func(runs []run) (judged []check.Trial) {
		for _, r := range runs {
			if status, ended := r.Checker.Get(); ended && status <= 1 {
				r.Checker = opt.Of(required.Status(status, r.results))
			}
			judged = append(judged, r.Trial)
		}
		return judged
	}
	soundness, judged := check.Judge(trials(e.before), trials(e.after)), e.names()
	if own := slices.DeleteFunc(e.names(), func(name string) bool { return !e.isOwn(name) }); len(own) > 0 {
		judged = own
	}
	if len(judged) > 0 && !slices.ContainsFunc(judged, func(name string) bool { return !always(e.after, name, testrun.Skipped) }) {
		return Skipped, check.Soundness{Cause: "the tests are skipped, even after the solution", Output: e.after[0].Output()}
	}
	// Whatever merely compiles might solve such a task.
	failed := func(name string) bool { return ever(e.before, name, testrun.Failed) }
	if soundness.Flaw == "" && e.ownTests == "" && len(judged) > 0 && !slices.ContainsFunc(required.TurnGreen, failed) {
		return NoneFails, check.Soundness{Cause: "no test runs and fails before the change", Output: e.before[0].Output()}
	}
	return Reason(soundness.Flaw), soundness
}

// excuse says why tests that pass before the change may still cover a function: others do not work even after it.
func (e evidence) excuse(function string) string {
	function = strings.ToLower(function[strings.LastIndexAny(function, ".:")+1:])
	for _, name := range e.names() {
		if ever(e.after, name, testrun.Failed) {
			return "others fail even after it"
		}
		if function != "" && always(e.after, name, testrun.Skipped) && strings.Contains(strings.ToLower(name), function) {
			return "its own are skipped"
		}
	}
	return ""
}

// failing returns the tests to name in a prompt: those that fail, or where none can even start, the commit's own.
func (e evidence) failing() []string {
	turned := e.required().TurnGreen
	for _, test := range []func(string) bool{func(name string) bool { return ever(e.before, name, testrun.Failed) }, e.isOwn} {
		if chosen := slices.DeleteFunc(slices.Clone(turned), func(name string) bool { return !test(name) }); len(chosen) > 0 {
			return chosen
		}
	}
	return turned
}
