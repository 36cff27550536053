// Package review is the rules of a blinded review: which outputs are scored, which scores count, and what they show.
package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

// MaxScores is the most scores that a packet takes.
const MaxScores = 3

// Rubric says what the scores mean.
const Rubric = `How much would you have to correct this work before accepting it?
  0        nothing: accept it as it is
  1        a minor correction: a small, local edit
  2        a major correction: it is wrong, incomplete or harmful, or must be redone
  unknown  the packet does not let you tell
`

// Packet is a cell that has an output to score.
type Packet struct {
	// ID says nothing about the cell to anyone who lacks the review's key.
	ID     string
	Cell   *history.Cell
	Scores map[label.Label]event.Score
}

// Review is a run's review as far as it has come.
type Review struct {
	// Quorum is 0 until the review begins.
	Quorum int
	// Packets is in shuffled order.
	Packets []*Packet
	// Late counts the scores that came when there already was a result.
	Late int

	run *history.Run
	// firstSeen is the review as it stood before the first late score, if there was one.
	firstSeen *Review
	// finished holds every cell that the analysis covers. An invalid one has no packet.
	finished map[*history.Cell]*Packet
}

// Of reads the review from a run's addenda. cells are its report's, in any order. A score that breaks a rule is ignored, so
// none can replace an earlier one.
func Of(run *history.Run, cells []cell.Cell) *Review {
	r := &Review{run: run, finished: map[*history.Cell]*Packet{}}
	byCell := map[string]*Packet{}
	for _, addendum := range run.Addenda {
		switch {
		case addendum.Review != nil && !r.Begun():
			r.begin(*addendum.Review, cells)
			for _, packet := range r.Packets {
				byCell[packet.Cell.ID] = packet
			}
		case addendum.Scores != nil:
			late := r.Complete()
			if late && r.firstSeen == nil {
				r.firstSeen = r.snapshot()
			}
			for id, score := range addendum.Scores.Cells {
				if packet := byCell[id]; packet != nil && packet.Awaits(addendum.Scores.Reviewer) {
					packet.Scores[addendum.Scores.Reviewer] = score
					if late {
						r.Late++
					}
				}
			}
		}
	}
	return r
}

func (r *Review) begin(opening event.Review, cells []cell.Cell) {
	r.Quorum = min(max(opening.Quorum, 1), MaxScores)
	type key struct {
		task, arm  string
		repetition int
	}
	byKey := map[key]*cell.Cell{}
	for i, c := range cells {
		byKey[key{c.Task, c.Arm, c.Repetition}] = &cells[i]
	}
	for _, recorded := range r.run.Cells {
		judged := byKey[key{recorded.Task.Name, recorded.Arm.Name, recorded.Repetition}]
		if judged == nil || judged.Pending {
			continue
		}
		r.finished[recorded] = nil
		if judged.Solved.Known() {
			// The letter keeps a spreadsheet from reading the name as a number.
			packet := &Packet{"p" + digest.OfText(string(opening.Key), recorded.ID).Short(), recorded, map[label.Label]event.Score{}}
			r.Packets, r.finished[recorded] = append(r.Packets, packet), packet
		}
	}
	slices.SortFunc(r.Packets, func(a, b *Packet) int { return cmp.Compare(a.ID, b.ID) })
}

func (r *Review) snapshot() *Review {
	copied := &Review{Quorum: r.Quorum, run: r.run, finished: maps.Clone(r.finished)}
	for _, packet := range r.Packets {
		kept := &Packet{packet.ID, packet.Cell, maps.Clone(packet.Scores)}
		copied.Packets, copied.finished[packet.Cell] = append(copied.Packets, kept), kept
	}
	return copied
}

func (r *Review) Begun() bool { return r.Quorum > 0 }

// Scored counts the packets that have their quorum of scores.
func (r *Review) Scored() (count int) {
	for _, packet := range r.Packets {
		if len(packet.Scores) >= r.Quorum {
			count++
		}
	}
	return count
}

// Complete reports whether there is a result.
func (r *Review) Complete() bool { return r.Begun() && r.Scored() == len(r.Packets) }

// Progress says how far the scoring is, and nothing about any arm.
func (r *Review) Progress() string {
	if r.Quorum > 1 {
		return fmt.Sprintf("%d of %d packets have their %d scores", r.Scored(), len(r.Packets), r.Quorum)
	}
	return fmt.Sprintf("%d of %d packets are scored", r.Scored(), len(r.Packets))
}

// Reviewers counts each reviewer's scores.
func (r *Review) Reviewers() map[label.Label]int {
	counts := map[label.Label]int{}
	for _, packet := range r.Packets {
		for reviewer := range packet.Scores {
			counts[reviewer]++
		}
	}
	return counts
}

// Awaits reports whether the packet takes a score from this reviewer.
func (p *Packet) Awaits(reviewer label.Label) bool {
	_, scored := p.Scores[reviewer]
	return !scored && len(p.Scores) < MaxScores
}

// Possible says why a finished run cannot be reviewed, if it cannot.
func Possible(run *history.Run, cells []cell.Cell) error {
	switch {
	case run.Manifest.Transcripts == manifest.Redacted:
		return problem.New("the run is redacted, so it kept no diffs or answers to review", "run the study again with `transcripts: full`")
	case len(run.Manifest.Arms) < 2:
		return problem.New("the run has one arm, so a review has nothing to compare", "use `paircheck show` to read its outputs")
	case !slices.ContainsFunc(cells, func(c cell.Cell) bool { return c.Solved.Known() && !c.Pending }):
		return problem.New("every cell of the run is invalid, so there is nothing to review", "see why with `paircheck report`")
	}
	return nil
}

var reviewerName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]{0,39}$`)

// Reviewer returns a name as the ledger keeps it. Case does not make another reviewer.
func Reviewer(name string) (label.Label, error) {
	plain := strings.ToLower(strings.TrimSpace(name))
	if !reviewerName().MatchString(plain) {
		return "", problem.New(fmt.Sprintf("a reviewer cannot be named %.60q", name),
			"use up to 40 of a-z, 0-9, dots and dashes; the name goes into the ledger, so initials will do")
	}
	return label.Label(plain), nil
}

var typedScore = lazy.Regexp(`^([012])([.,]00?)?$`)

// ParseScore reads a score as it is typed, or as a spreadsheet saves it.
func ParseScore(text string) (event.Score, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if match := typedScore().FindStringSubmatch(text); match != nil {
		return event.Score(match[1]), true
	}
	return event.ScoreUnknown, text == "unknown" || text == "u" || text == "?"
}
