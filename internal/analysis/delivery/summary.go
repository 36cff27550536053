package delivery

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/part"
)

// Summary is how a candidate's requests differ from the control's, over all tasks.
type Summary struct {
	Parts []Part `json:"parts"`
	// Tasks counts those for which the arms were compared, and Untried the rest.
	Tasks   int `json:"tasks"`
	Untried int `json:"untried"`
	// Unchanged names the tasks on which no part differs.
	Unchanged []string `json:"unchanged"`
}

// Part is one part that differs, on so many tasks.
type Part struct {
	Part   string          `json:"part"`
	Change manifest.Change `json:"change"`
	Tasks  int             `json:"tasks"`
}

// Summarize returns nil unless preflight compared the arm with the control.
func Summarize(m *manifest.Manifest, arm int) *Summary {
	derived := m.Arms[arm].Delivery
	if arm == 0 || derived == nil || len(derived.Groups) == 0 {
		return nil
	}
	var s Summary
	for i := range m.Tasks {
		task := &m.Tasks[i]
		if task.Group == 0 {
			s.Untried++
			continue
		}
		s.Tasks++
		parts := derived.On(task).Parts
		if len(parts) == 0 {
			s.Unchanged = append(s.Unchanged, task.Name)
		}
		for _, changed := range parts {
			at := slices.IndexFunc(s.Parts, func(p Part) bool { return p.Part == changed.Part && p.Change == changed.Change })
			if at < 0 {
				at, s.Parts = len(s.Parts), append(s.Parts, Part{Part: changed.Part, Change: changed.Change})
			}
			s.Parts[at].Tasks++
		}
	}
	return &s
}

var changeWords = map[manifest.Change]string{manifest.Uncovered: "added", manifest.Hidden: "removed", manifest.Later: "after the first request"}

// Sentences says what differs, and then the surprises.
func (s *Summary) Sentences(arm string) []string { return append(s.Describe(arm), s.Surprises(arm)...) }

// Describe says in one sentence what differs, or in none if nothing does.
func (s *Summary) Describe(arm string) []string {
	if s == nil || len(s.Parts) == 0 {
		return nil
	}
	const shown = 8
	var parts []string
	for _, p := range s.Parts[:min(len(s.Parts), shown)] {
		how, reworded := changeWords[p.Change]
		if !reworded {
			how = string(p.Change)
		}
		parts = append(parts, fmt.Sprintf("%s (%s%s)", p.Part, how, phrase.When(p.Tasks < s.Tasks, fmt.Sprintf(", in %d of %d tasks", p.Tasks, s.Tasks))))
	}
	if len(s.Parts) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(s.Parts)-shown))
	}
	return []string{fmt.Sprintf("The requests of %s differ in: %s.", arm, strings.Join(parts, "; "))}
}

// Surprises says where the change is not quite the one that the study seems to make.
func (s *Summary) Surprises(arm string) (sentences []string) {
	if s == nil {
		return nil
	}
	for _, p := range s.Parts {
		file, tasks := strings.TrimPrefix(p.Part, string(part.Instructions)+" > "), phrase.Count(p.Tasks, "task")
		switch p.Change {
		case manifest.Uncovered:
			sentences = append(sentences, fmt.Sprintf("In %s, the change uncovers %s in %s: both arms have that file, and only this one's agent reads it.", arm, file, tasks))
		case manifest.Hidden:
			sentences = append(sentences, fmt.Sprintf("In %s, the change hides %s in %s: both arms have that file, and only the control's agent reads it.", arm, file, tasks))
		default:
		}
	}
	if len(s.Unchanged) > 0 && len(s.Unchanged) < s.Tasks {
		sentences = append(sentences, fmt.Sprintf("The change of %s shows in only %d of %d tasks. The others can only add noise: %s.",
			arm, s.Tasks-len(s.Unchanged), s.Tasks, problem.Some(s.Unchanged)))
	}
	if s.Untried > 0 {
		sentences = append(sentences, fmt.Sprintf("The tasks configure the agent in too many ways to try each, so the delivery of %s is not checked in %s.",
			arm, phrase.Count(s.Untried, "task")))
	}
	return sentences
}
