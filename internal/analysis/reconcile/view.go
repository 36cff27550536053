package reconcile

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/money"
	"paircheck/internal/base/termtext"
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

// Result returns the view of the last so many exports, which are those just given.
func (s Standing) Result(given int) Result {
	r := Result{"paircheck.reconcile.v1", true, Tolerance, s.NotBilled == "", s.NotBilled, s.Comparisons[len(s.Comparisons)-given:]}
	for _, c := range r.Exports {
		r.Matches = r.Matches && c.Matches
	}
	return r
}

// Text returns a table for each export.
func (r Result) Text() string {
	var text strings.Builder
	for _, c := range r.Exports {
		fmt.Fprintf(&text, "%s.\n\n", c.headline())
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "From (UTC)\tTo\tModel\tMeasure\tLedger\tProvider\tResult")
		const minute = "2006-01-02 15:04"
		for _, row := range c.Rows {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", row.Start.Format(minute), row.End.Format(minute), row.Model, row.Measure, row.columns())
		}
		fmt.Fprintf(table, "Total\t\t\t\t%s\n", c.Total.columns())
		_ = table.Flush() // a Builder cannot fail
		text.WriteString("\n")
		for _, note := range c.Notes {
			text.WriteString(note + "\n")
		}
	}
	fmt.Fprintf(&text, "Tolerance: %s.\n", r.Tolerance)
	if r.Billed {
		text.WriteString("The run's dollars count as billed.\n")
	} else {
		fmt.Fprintf(&text, "The run's dollars do not count as billed: %s.\n", r.NotBilled)
	}
	return termtext.Lines(text.String())
}

func (c Comparison) headline() string {
	finding := "matches"
	if !c.Matches {
		finding = "does not match"
	}
	return fmt.Sprintf("The %s export from %s %s", c.Kind, c.Provider, finding)
}

func (f Figures) columns() string {
	gap := Quantity{f.Provider.count - f.Ledger.count, f.Ledger.dollars}
	result := "match"
	if !f.Matches && gap.count > 0 {
		result = "surplus of " + gap.String()
	} else if !f.Matches {
		result = "shortfall of " + Quantity{-gap.count, gap.dollars}.String()
	}
	return fmt.Sprintf("%s\t%s\t%s", f.Ledger, f.Provider, result)
}

func (q Quantity) String() string {
	if q.dollars {
		return money.USD(q.count).String()
	}
	return humanize.Comma(q.count)
}
