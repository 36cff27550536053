package spending

import (
	"io"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/termtext"
)

// WritePprof writes a sample for each leaf, whose stack is its arm and its path.
func (p *Profile) WritePprof(w io.Writer) error {
	out := &pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "tokens", Unit: "count"}, {Type: "usd", Unit: "nanodollars"}}, DefaultSampleType: "tokens",
		Comments: append([]string{Method}, p.Notes...),
	}
	locations := map[string]*pprof.Location{}
	locate := func(stack []string) *pprof.Location {
		// By the whole stack, or pprof would take Bash's definition and its results for one function.
		key := termtext.Line(strings.Join(stack, " > "))
		if locations[key] == nil {
			id := uint64(len(locations) + 1)
			function := &pprof.Function{ID: id, Name: termtext.Line(strings.Join(stack[min(1, len(stack)-1):], " > "))}
			locations[key] = &pprof.Location{ID: id, Line: []pprof.Line{{Function: function}}}
			out.Function, out.Location = append(out.Function, function), append(out.Location, locations[key])
		}
		return locations[key]
	}
	for _, arm := range p.Arms {
		if arm.InDollars() {
			out.DefaultSampleType = "usd"
		}
		for _, leaf := range profile.Leaves(arm.Tree()) {
			sample := &pprof.Sample{Value: []int64{leaf.Tokens, int64(arm.Dollars(leaf.Amount).Or(0))}, Label: map[string][]string{"arm": {arm.Name}}}
			stack := append([]string{arm.Name}, leaf.Path.List()...)
			for depth := range stack {
				sample.Location = append(sample.Location, locate(stack[:depth+1]))
			}
			slices.Reverse(sample.Location)
			out.Sample = append(out.Sample, sample)
		}
	}
	return out.Write(w)
}
