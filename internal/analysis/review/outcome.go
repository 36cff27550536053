package review

import (
	"fmt"
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// The severities, which are the scores as numbers.
const (
	none = iota
	minor
	major
)

// resolved is the range that a packet's severity lies in. It is one value unless scores are unknown or two disagree.
type resolved struct{ least, most int }

// resolve takes the median, which among three is also the majority. An unknown score could be any.
func resolve(packet *Packet) resolved {
	if packet == nil {
		return resolved{none, major}
	}
	var lows, highs []int
	for _, score := range packet.Scores {
		low, high := none, major
		if known := slices.Index([]event.Score{event.ScoreNone, event.ScoreMinor, event.ScoreMajor}, score); known >= 0 {
			low, high = known, known
		}
		lows, highs = append(lows, low), append(highs, high)
	}
	slices.Sort(lows)
	slices.Sort(highs)
	return resolved{lows[(len(lows)-1)/2], highs[len(highs)/2]}
}

// Severity is what a packet's scores come to, from 0 to 2, if they leave no doubt.
func (p *Packet) Severity() opt.Value[int] {
	if len(p.Scores) == 0 {
		return opt.Value[int]{}
	}
	if severity := resolve(p); severity.least == severity.most {
		return opt.Of(severity.least)
	}
	return opt.Value[int]{}
}

// pair is the severities of one task and repetition, with every doubt decided against the candidate.
type pair struct {
	task               int
	control, candidate int
	doubtful           bool
}

// Outcome compares an arm with the control. look is the one at which the arm stopped, or 0.
func (r *Review) Outcome(arm, look int) verdict.Review {
	if !r.Begun() {
		return verdict.Review{}
	}
	if !r.Complete() {
		return verdict.Review{Summary: r.Progress()}
	}
	m := &r.run.Manifest
	return compare(r.pairs(arm), m.TaskNames(), m.Units(), m.Analysis, method.Level(m.Analysis, look, len(m.Arms)-1).Success)
}

func (r *Review) pairs(arm int) (pairs []pair) {
	m := &r.run.Manifest
	controls := map[int]*history.Cell{}
	for recorded := range r.finished {
		if recorded.Arm.Name == m.Arms[0].Name {
			controls[recorded.Block] = recorded
		}
	}
	for _, recorded := range r.run.Cells {
		packet, finished := r.finished[recorded]
		if other := controls[recorded.Block]; finished && other != nil && recorded.Arm.Name == m.Arms[arm].Name {
			control, candidate := resolve(r.finished[other]), resolve(packet)
			doubtful := control.least != control.most || candidate.least != candidate.most
			pairs = append(pairs, pair{m.Blocks[recorded.Block].Task, control.least, candidate.most, doubtful})
		}
	}
	return pairs
}

// compare holds both incidence and severity to the success condition. Both must pass, so they need not share alpha.
func compare(pairs []pair, tasks []string, units manifest.Units, analysis manifest.Analysis, alpha float64) verdict.Review {
	if len(pairs) == 0 {
		return verdict.Review{Done: true, Summary: "no pair of outputs could be compared"}
	}
	passed := true
	condition := func(severity int) string {
		byTask := make([]stats.Task, len(tasks))
		var controls, candidates int
		for _, p := range pairs {
			byTask[p.task] = append(byTask[p.task], stats.Pair{
				Control: stats.Run{Solved: p.control < severity}, Candidate: stats.Run{Solved: p.candidate < severity}, OutcomeOnly: true,
			})
			if p.control >= severity {
				controls++
			}
			if p.candidate >= severity {
				candidates++
			}
		}
		rise := -method.Of(analysis).Estimate(analysis.Scope, byTask, units.Group(tasks), stats.Unguarded(alpha)).Success.Lower
		passed = passed && rise < analysis.Margin
		return fmt.Sprintf("%d of %d outputs against the control's %d (at most %s points more)",
			candidates, len(pairs), controls, verdict.Percent(max(rise, 0), verdict.Up))
	}
	summary := fmt.Sprintf("a correction was needed in %s, and a major one in %s; the margin is %s points",
		condition(minor), condition(major), verdict.Percent(analysis.Margin, verdict.Exact))
	if doubtful := len(slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.doubtful })); doubtful > 0 {
		summary += fmt.Sprintf("; unknown scores, split scores or invalid cells were counted against the candidate in %d of the pairs", doubtful)
	}
	return verdict.Review{Done: true, Passed: passed, Summary: summary}
}

// Notes gives the reader of a report the outcome for each candidate.
func (r *Review) Notes(arms []verdict.Arm) (notes []string) {
	if !r.Begun() {
		return nil
	}
	if !r.Complete() {
		return []string{"A blinded review is under way: " + r.Progress() + "."}
	}
	for i, arm := range arms[1:] {
		outcome, finding := r.Outcome(i+1, arm.Look), "passed"
		if !outcome.Passed {
			finding = "did not pass"
		} else if r.Rescued(i+1, arm.Look) {
			finding = Rescue
		}
		notes = append(notes, fmt.Sprintf("The blinded review of %s %s: %s.", arm.Name, finding, outcome.Summary))
	}
	if r.Late > 0 {
		notes = append(notes, fmt.Sprintf("Scores added after the review's result could be seen: %d.", r.Late))
	}
	return notes
}

// Rescue is the warning for a review that is Rescued.
const Rescue = "passed only with scores that were added after it had failed"

// Rescued reports whether an arm passes now, but did not when the result could first be seen.
func (r *Review) Rescued(arm, look int) bool {
	return r.firstSeen != nil && r.Outcome(arm, look).Passed && !r.firstSeen.Outcome(arm, look).Passed
}
