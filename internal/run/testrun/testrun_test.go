package testrun

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReports(t *testing.T) {
	for runner, c := range map[string]struct {
		report string
		want   Results
	}{
		"pytest": {`<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest">
			<testcase classname="t.test_a.TestK" name="test_x[a.b]" file="t/test_a.py"/>
			<testcase classname="t.test_a" name="test_y" file="t/test_a.py"><skipped type="pytest.xfail"/></testcase>
			<testcase classname="" name="t.test_b" file="t/test_b.py"><error message="collection failure"/></testcase></testsuite></testsuites>`,
			Results{"t/test_a.py::TestK::test_x[a.b]": Passed, "t/test_a.py::test_y": Skipped, "t.test_b": Failed}},
		"node": {`<testsuites><testsuite name="s"><testcase name="a" classname="test"/><testcase name="a" classname="test"><failure/></testcase>
			<testcase name="a" classname="test"/></testsuite><testcase name="b" classname="test"/></testsuites>`, Results{"s > a": Passed, "s > a #2": Passed, "s > a #3": Failed, "b": Passed}},
		"mocha": {`<testsuite name="Mocha Tests"><testcase classname="s t" name="a" file="/w/test/a.js"/></testsuite>`, Results{"s t > a": Passed}},
		"jest": {`{"testResults": [{"name": "b.js", "status": "failed", "assertionResults": []}, {"name": "a.js", "assertionResults": [
			{"ancestorTitles": ["s"], "title": "x \ud800", "status": "passed"}, {"title": "y", "status": "todo"}]}]}`,
			Results{"b.js": Failed, "a.js > s > x \uFFFD": Passed, "a.js > y": Skipped}},
	} {
		got := Results{}
		if err := got.addReport([]byte(c.report)); err != nil || !cmp.Equal(got, c.want) {
			t.Errorf("%s: %v %s", runner, err, cmp.Diff(c.want, got))
		}
	}
}

func TestGoEvents(t *testing.T) {
	var printed strings.Builder
	got := readGoEvents(strings.NewReader(`plain
{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestA","Output":"=== RUN   TestA\n"}
{"Action":"output","Package":"p","Test":"TestA","Output":"{\"Action\":\"pass\",\"Package\":\"p\",\"Test\":\"TestB\"}\n"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"skip","Package":"p","Test":"TestS"}
{"Action":"run","Package":"p","Test":"TestDies"}
{"Action":"fail","Package":"p"}`), &printed)
	if want := (Results{"p > TestA": Passed, "p > TestS": Skipped, "p > TestDies": Failed}); !cmp.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
	if want := "plain\n" + `{"Action":"pass","Package":"p","Test":"TestB"}` + "\n"; printed.String() != want {
		t.Errorf("printed %q", printed.String())
	}
}

func TestStatus(t *testing.T) {
	both := Results{"a": Passed, "b": Passed, "c": Failed}
	for name, c := range map[string]struct {
		exitZero     bool
		results      Results
		runner, want int
	}{
		"passed":              {true, both, 0, 0},
		"skipped":             {true, Results{"a": Skipped, "b": Passed}, 0, 1},
		"broke another":       {false, Results{"a": Passed, "b": Failed}, 1, 1},
		"ended early":         {true, nil, 0, 1},
		"failed at the end":   {true, both, 2, 1},
		"an old failure":      {false, both, 1, 0},
		"no runner":           {true, nil, 127, 127},
		"127 failures":        {true, Results{"a": Failed}, 127, 1},
		"killed half through": {false, Results{"a": Passed}, 137, 137},
	} {
		if got := (Required{ExitZero: c.exitZero, TurnGreen: []string{"a"}, StayGreen: []string{"b"}}).Status(c.runner, c.results); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestNamesLoseTheWorkspace(t *testing.T) {
	if got := withoutFolder("/workspace/p/workspace/a.js > t[/workspace/x]", "/workspace"); got != "p/workspace/a.js > t[x]" {
		t.Errorf("got %q", got)
	}
}
