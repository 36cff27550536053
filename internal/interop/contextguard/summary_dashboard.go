package contextguard

import (
	"bytes"
	_ "embed" // for the template
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/termtext"
	"paircheck/internal/report"
)

//go:embed dashboard.md.tmpl
var dashboardTemplate string

func dashboard(r Summary) ([]byte, error) {
	page, err := template.New("dashboard").Funcs(template.FuncMap{
		"code": code,
		"list": func(items []string) string { return code(strings.Join(items, ", ")) },
		"number": func(n number) string {
			rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3f", n.Or(0)), 64)
			return either(n.Known(), strconv.FormatFloat(rounded, 'f', -1, 64), "n/a")
		},
		"evidence": func(e evidence) (string, error) {
			text, err := json.Marshal(e)
			return code(string(text)), err
		},
		"reason": func(name string) string {
			return map[string]string{"report": caveat, "readiness": readinessReason, "matrix": matrixReason, "image": imageReason}[name]
		},
		"verdict": r.Verdict.markdown,
	}).Parse(dashboardTemplate)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = page.Execute(&text, r)
	return text.Bytes(), err
}

// code keeps any text inert: inside a code span, only a backtick or a table's bar means anything.
func code(text string) string {
	text = CleanText(text)
	if text == "" {
		return "none"
	}
	return "`" + strings.NewReplacer("`", "'", `\|`, `\ \|`, "|", `\|`).Replace(text) + "`"
}

func (v ownVerdict) markdown() (string, error) {
	if why, unavailable := v.Unavailable.Get(); unavailable {
		return "None, because " + code(why) + ".", nil
	}
	var text strings.Builder
	err := report.Write(&text, v.full, doc.Markdown, doc.Style{})
	return strings.TrimSpace(text.String()), err
}

// WriteSummary derives the report and the dashboard from the CSV, where outputs names them. Either way it
// prints paircheck's verdict on the same rows to out. replay is nil after live runs.
func WriteSummary(out io.Writer, outputs Outputs, baseline string, replay *ReplayedRun) error {
	var r Summary
	err := viewCSV(outputs.CSV, func(rows []Row) error {
		r = Summarize(rows, outputs.CSV, baseline, replay)
		if outputs.Report != "" {
			var text bytes.Buffer
			if err := doc.WriteJSON(&text, r); err != nil {
				return err
			}
			if err := replaceFile(outputs.Report, text.Bytes()); err != nil {
				return err
			}
		}
		if outputs.Dashboard == "" {
			return nil
		}
		text, err := dashboard(r)
		if err != nil {
			return err
		}
		return replaceFile(outputs.Dashboard, text)
	})
	if err != nil {
		return err
	}
	if outputs.Report != "" {
		fmt.Fprintf(out, "report %s: %s\n", termtext.Line(outputs.Report), r.ClaimStatus)
	}
	if outputs.Dashboard != "" {
		fmt.Fprintf(out, "dashboard %s: %s\n", termtext.Line(outputs.Dashboard), r.Readiness.PublicStatus)
	}
	_, err = io.WriteString(out, r.Verdict.text())
	return err
}
