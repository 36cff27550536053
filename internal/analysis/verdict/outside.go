package verdict

import (
	"fmt"
	"slices"

	"paircheck/internal/analysis/method"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// shiftedObjection looks at the candidate alone: what the control hides can only make a saving larger.
func (f *finding) shiftedObjection() string {
	if f.candidate.OwnEndpoint && f.candidate.Outside == "" && method.Of(f.Analysis).DistrustsProxies {
		return "the arm has its own base_url, which may spend behind the meter; declare its outside_spend"
	}
	if f.candidate.Outside != manifest.OutsideReported {
		return phrase.When(f.candidate.OpenNetwork && f.candidate.Outside != manifest.OutsideNone,
			"the arm has an open network, so it may spend where the meter cannot see; declare its outside_spend")
	}
	unmeasured := 0
	for i := range f.Cells {
		c := &f.Cells[i]
		if c.Arm == f.candidate.Name && c.Status == cell.Valid && !f.Analysis.Metric.Outside(c).Known() {
			unmeasured++
		}
	}
	return phrase.When(unmeasured > 0,
		fmt.Sprintf("the arm declares outside spend, and %s did not report it in %s", phrase.Count(unmeasured, "cell"), f.Analysis.Metric))
}

// meteredControl returns the study without the outside spend that the control reports, if it reports any.
func (s Study) meteredControl() (Study, bool) {
	if s.Arms[0].Outside != manifest.OutsideReported {
		return s, false
	}
	s.Cells = slices.Clone(s.Cells)
	for i := range s.Cells {
		if c := &s.Cells[i]; c.Arm == s.Arms[0].Name {
			c.Recorded.Tokens, c.Recorded.USD = c.Recorded.Tokens-c.Outside.Tokens.Or(0), c.Recorded.USD-c.Outside.USD.Or(0)
			c.Outside = usage.Amount{}
		}
	}
	return s, true
}
