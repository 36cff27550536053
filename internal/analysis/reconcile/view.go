package reconcile

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/money"
)

// Result is what `paircheck reconcile` prints. Its JSON form is a public contract.
type Result struct {
	Schema    string       `json:"schema"`
	Matches   bool         `json:"matches"`
	Tolerance string       `json:"tolerance"`
	Billed    bool         `json:"billed"`
	NotBilled string       `json:"not_billed_because,omitzero"`
	Exports   []Comparison `json:"exports"`
}

const minute = "2006-01-02 15:04"

// Text returns a table for each export.
func (r Result) Text() string {
	page := doc.NewLines(0)
	for _, c := range r.Exports {
		var rows [][]string
		for _, row := range c.Rows {
			rows = append(rows, row.after(row.Start.Format(minute), row.End.Format(minute), string(row.Model), row.Measure))
		}
		page.Printf("%s.", c.headline())
		page.Gap()
		page.Grid("", doc.Columns("From (UTC)", "To", "Model", "Measure", "Ledger", "Provider", "Result"), append(rows, c.Total.after("Total", "", "", "")))
		page.Gap()
		for _, note := range c.Notes {
			page.Printf("%s", note)
		}
	}
	page.Printf("Tolerance: %s.", r.Tolerance)
	if r.Billed {
		page.Printf("The run's dollars count as billed.")
	} else {
		page.Printf("The run's dollars do not count as billed: %s.", r.NotBilled)
	}
	return page.String()
}

func (c Comparison) headline() string {
	finding := "matches"
	if c.early() {
		finding = "was saved too early to compare"
	} else if !c.Matches {
		finding = "does not match"
	}
	return fmt.Sprintf("The %s export from %s %s", c.Kind, c.Provider, finding)
}

// after returns a table's row: the first fields, and then the figures.
func (f Figures) after(first ...string) []string {
	gap := Quantity{f.Provider.count - f.Ledger.count, f.Ledger.dollars}
	result := "match"
	if !f.Matches && gap.count > 0 {
		result = "surplus of " + gap.String()
	} else if !f.Matches {
		result = "shortfall of " + Quantity{-gap.count, gap.dollars}.String()
	}
	return append(first, f.Ledger.String(), f.Provider.String(), result)
}

func (q Quantity) String() string {
	if q.dollars {
		return money.USD(q.count).String()
	}
	return humanize.Comma(q.count)
}
