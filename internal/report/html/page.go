// Package html writes a report as one self-contained web page.
package html

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/termtext"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

// pageBudget is the size in bytes that the cells' details are cut to fit.
const pageBudget = 4_800_000

var (
	//go:embed head.html
	headMarkup string
	//go:embed page.html
	pageMarkup string
	//go:embed cell.html
	cellMarkup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// templates are parsed on first use, so that other commands start sooner.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"whole": report.Whole[int], "tasks": func(n int) string { return phrase.Count(n, "task") }, "tokens": report.Tokens, "dollars": report.Dollars,
		"standing": inspect.Standing, "explain": func(reason cell.Reason) string { return report.Explain(reason, false) },
	}).Parse(pageMarkup + headMarkup + cellMarkup + boardMarkup + flameMarkup))
})

// page is all that the template draws.
type page struct {
	report.Report
	Policy string
	Style  template.CSS
	Script template.JS

	Banners        []doc.Banner
	Findings       []finding
	Rows           []report.ArmRow
	Moved          []movementView
	Changes        []changeView
	Parts, Classes *stacks
	Calls          [][]string
	Requests       []requestRow
	Growth         *growth
	Grid           grid
	Setup          []string
	// Packs holds the details of the grid's cells, PackSize in each.
	Packs    []string
	PackSize int
}

// Write writes the page. The source is nil for results from elsewhere, which have no attempts.
func Write(w io.Writer, r report.Report, source *inspect.Source) error {
	p := page{
		Report: r, Style: template.CSS(style), Script: template.JS(script), PackSize: packSize,
		Policy:  policyOf(style, script),
		Banners: r.Banners(), Rows: r.ArmRows(), Parts: partStacks(r), Classes: classStacks(r), Calls: r.CallRows(), Grid: gridOf(r), Setup: setupOf(r),
	}
	pairs := map[string][]pair{}
	for _, comparison := range r.Comparisons {
		pairs[comparison.Candidate] = pairsOf(r, comparison.Candidate, p.Grid)
		p.Findings = append(p.Findings, findingOf(r, comparison, pairs[comparison.Candidate]))
	}
	for _, m := range r.Movements {
		p.Moved = append(p.Moved, movementViewOf(r, m, pairs[m.Candidate]))
	}
	if source != nil {
		traffic := trafficOf(r, source)
		p.Requests, p.Growth = requestRows(traffic), growthOf(traffic)
	}
	var err error
	p.Changes, err = changesOf(r, source)
	if err != nil {
		return err
	}
	bare, err := render("page", p)
	if err != nil {
		return err
	}
	p.Packs, err = packCells(p.Grid.cells, source, pageBudget-len(bare))
	if err != nil {
		return err
	}
	full, err := render("page", p)
	if err == nil {
		_, err = io.WriteString(w, full)
	}
	return err
}

// render spells out control characters after the template has escaped the markup, so that no field can be forgotten.
func render[T page | boardPage | flamePage | []cellView](name string, data T) (string, error) {
	var markup bytes.Buffer
	err := templates().ExecuteTemplate(&markup, name, data)
	return termtext.Lines(markup.String()), err
}

// policyOf allows a page its own style and script, and no request.
func policyOf(style, script string) string {
	return fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; base-uri 'none'; form-action 'none'", policyHash(style), policyHash(script))
}

// policyHash names inline code in a content security policy.
func policyHash(code string) string {
	sum := sha256.Sum256([]byte(code))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// setupOf adds to the report's lines what the arms are, and what their own tools report.
func setupOf(r report.Report) (lines []string) {
	add := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	for _, arm := range r.Arms {
		if agent, known := arm.Agent.Get(); known {
			add("%s is the agent %s with the model %s, from %s.",
				arm.Name, strings.TrimSpace(agent+" "+arm.AgentVersion.Or("")), arm.Model.Or(report.Unknown), arm.Provider.Or(report.Unknown))
		}
	}
	lines = append(lines, r.Setup()...)
	for _, d := range r.Diagnostics {
		if d.Reported {
			add("%s reports %s, which is no measure of a saving: mean %s, most %s, count %s.",
				d.Arm, d.Name, humanize.CommafWithDigits(d.Mean, 2), humanize.CommafWithDigits(d.Most, 2), report.Whole(d.Count))
		}
	}
	return lines
}

// validSpend returns a cell's spend, if it counts.
func validSpend(measure metric.Metric, c *cell.Cell) (int64, bool) {
	spend, known := measure.Of(c)
	return spend, known && c.Status == cell.Valid
}
