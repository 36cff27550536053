package verdict

import "paircheck/internal/base/phrase"

// Review is the outcome of a blinded review of one candidate against the control. The zero Review is none.
type Review struct {
	Done bool `json:"done"`
	// Passed says that the candidate's outputs were shown to be no worse.
	Passed bool `json:"passed"`
	// Summary gives the figures, or what is missing.
	Summary string `json:"summary"`
}

// reviewObjection also heeds a review that nobody asked for in advance, if it found the outputs worse.
func (f *finding) reviewObjection() string {
	review := f.candidate.Review
	switch {
	case review.Done:
		return phrase.When(!review.Passed, "the review does not show that the outputs are no worse: "+review.Summary)
	case f.Analysis.Review:
		return "the study asks for a review, which is not complete" + phrase.When(review.Summary != "", ": "+review.Summary)
	}
	return ""
}
