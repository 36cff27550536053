// Package testrun is the check of a mined or made task: it runs the tests, reads the runner's own account of each,
// and requires those that the solution passes.
package testrun

import (
	"bytes"
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Outcome is what became of a test. The zero value is a test that was not run.
type Outcome string

const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Results maps the name of a test to its outcome. Stored tasks hold these names, so their form must never change.
type Results map[string]Outcome

// add numbers the tests that share a name, so that one cannot stand in for another. Those that pass come first, in whatever order they ran.
func (r Results) add(name string, outcome Outcome) {
	for n, numbered := 2, name; outcome != ""; n, numbered = n+1, name+" #"+strconv.Itoa(n) {
		if r[numbered] == "" || outcome == Passed {
			r[numbered], outcome = outcome, r[numbered]
		}
	}
}

// addReport reads JUnit XML, or the JSON of Jest and Vitest.
func (r Results) addReport(report []byte) error {
	switch report = bytes.TrimSpace(report); {
	case len(report) == 0:
		return nil
	case report[0] == '{':
		return r.addJest(report)
	}
	var top junitSuite
	err := xml.Unmarshal(report, &top)
	r.addSuite(top, "")
	return err
}

func (r Results) addJest(report []byte) error {
	var run struct {
		Files []struct {
			Name   string `json:"name"`
			Status string `json:"status"`
			Tests  []struct {
				Suites []string `json:"ancestorTitles"`
				Title  string   `json:"title"`
				Status string   `json:"status"`
			} `json:"assertionResults"`
		} `json:"testResults"`
	}
	err := json.Unmarshal(report, &run, jsontext.AllowInvalidUTF8(true))
	for _, file := range run.Files {
		if len(file.Tests) == 0 && file.Status == string(Failed) {
			r.add(file.Name, Failed)
		}
		for _, test := range file.Tests {
			outcome := Outcome(test.Status)
			if outcome != Passed && outcome != Failed {
				outcome = Skipped
			}
			r.add(file.Name+Level+strings.Join(append(test.Suites, test.Title), Level), outcome)
		}
	}
	return err
}

// Level separates a file or a suite from what it holds.
const Level = " > "

type junitSuite struct {
	Name   string       `xml:"name,attr"`
	Suites []junitSuite `xml:"testsuite"`
	Cases  []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name    string    `xml:"name,attr"`
	Class   string    `xml:"classname,attr"`
	File    string    `xml:"file,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

func (r Results) addSuite(suite junitSuite, above string) {
	for _, inner := range suite.Suites {
		r.addSuite(inner, above+inner.Name+Level)
	}
	for _, test := range suite.Cases {
		outcome := Passed
		if test.Failure != nil || test.Error != nil {
			outcome = Failed
		} else if test.Skipped != nil {
			outcome = Skipped
		}
		r.add(test.fullName(above), outcome)
	}
}

func (c junitCase) fullName(suites string) string {
	module, isPython := strings.CutSuffix(strings.ReplaceAll(c.File, "/", "."), ".py")
	classes, inModule := strings.CutPrefix(c.Class, module)
	switch {
	case isPython && inModule: // as pytest itself names a test
		return c.File + strings.ReplaceAll(classes, ".", "::") + "::" + c.Name
	case c.Class == "test": // Node gives every test this class
		return suites + c.Name
	case c.Class == "":
		return c.Name
	}
	return c.Class + Level + c.Name
}
