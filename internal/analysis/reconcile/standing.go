package reconcile

import (
	"fmt"
	"slices"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// Standing is what a run's exports show together.
type Standing struct {
	// Comparisons has the latest export of each provider and kind.
	Comparisons []Comparison
	// Replaced counts the earlier exports that did not match.
	Replaced int
	// NotBilled says why the run's dollars cannot be called billed. It is empty if they can.
	NotBilled string
}

// Recorded returns the exports in a run's addenda, in order.
func Recorded(run *history.Run) (exports []event.Export) {
	for _, addendum := range run.Addenda {
		if addendum.Export != nil {
			exports = append(exports, *addendum.Export)
		}
	}
	return exports
}

// IsCurrent reports whether the run's latest export of this provider and kind came from the same files.
func IsCurrent(run *history.Run, export event.Export) bool {
	for _, recorded := range slices.Backward(Recorded(run)) {
		if recorded.Provider == export.Provider && recorded.Kind == export.Kind {
			return slices.Equal(recorded.Files, export.Files)
		}
	}
	return false
}

// Judge compares the exports with the ledger. A later one replaces an earlier one, since providers' figures lag.
func Judge(run *history.Run, exports []event.Export) (s Standing) {
	for _, export := range exports {
		if at := s.find(export.Provider, export.Kind); at >= 0 {
			if !s.Comparisons[at].Matches {
				s.Replaced++
			}
			s.Comparisons = slices.Delete(s.Comparisons, at, at+1)
		}
		s.Comparisons = append(s.Comparisons, Compare(run, export))
	}
	s.NotBilled = s.obstacle(run)
	return s
}

func (s Standing) find(provider label.Label, kind event.ExportKind) int {
	return slices.IndexFunc(s.Comparisons, func(c Comparison) bool { return c.Provider == provider && c.Kind == kind })
}

func (s Standing) obstacle(run *history.Run) string {
	if run.Manifest.Rehearsal {
		return "a rehearsal is on no bill"
	}
	for _, arm := range run.Manifest.Arms {
		provider := label.Label(arm.Provider.API)
		switch at := s.find(provider, event.CostExport); {
		case arm.Login != "":
			return "a subscription paid for arm " + arm.Name
		case arm.MeterOff:
			return "the meter was off for arm " + arm.Name
		case at < 0:
			return noCostExport(provider)
		case !s.Comparisons[at].Matches:
			return fmt.Sprintf("the cost export from %s does not match the ledger", provider)
		case !s.Comparisons[at].ByModel && len(modelsOf(requestsTo(provider, run))) > 1:
			return fmt.Sprintf("the cost export from %s does not tell the run's models apart", provider)
		}
	}
	for _, recorded := range run.Cells {
		if judged, _ := validity.Judge(run, recorded); judged.Outside.USD.Or(0) > 0 {
			return "arm " + judged.Arm + " reports spend of its own, which no export confirms"
		}
	}
	return ""
}

func noCostExport(provider label.Label) string {
	return "there is no cost export from " + string(provider)
}

// Notes tells the reader of a report what was compared.
func (s Standing) Notes() (notes []string) {
	for _, c := range s.Comparisons {
		note := fmt.Sprintf("%s: %s against the ledger's %s", c.headline(), c.Total.Provider, c.Total.Ledger)
		if c.Kind == event.UsageExport {
			note += " tokens"
		}
		if c.Uncovered > 0 {
			note += fmt.Sprintf(", with %d of the requests not covered", c.Uncovered)
		}
		notes = append(notes, note+".")
	}
	if s.Replaced > 0 {
		notes = append(notes, fmt.Sprintf("Earlier exports that did not match, and were replaced: %d.", s.Replaced))
	}
	return notes
}
