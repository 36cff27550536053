package results_test

import (
	"strings"
	"testing"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/report/results"
)

func TestSecondsAndRequests(t *testing.T) {
	for _, text := range []string{
		"task,arm,repetition,success,seconds,requests\nt,a,0,1,1250.5,7\nt,b,0,1,NA,\n",
		"Task;Arm;Repetition;Success;Seconds;Requests\r\nt;a;0;1;1.250,5;7\r\nt;b;0;1;;\r\n",
		"task,arm,repetition,success,cost_usd,seconds,requests\nt,a,0,1,0.25,\"1,250.5\",7\nt,b,0,1,0.5,,many\n",
	} {
		cells := mustRead(t, text, results.Options{Metric: metric.Time}).Cells
		if cells[0].Millis != opt.Of[int64](1_250_500) || cells[0].Requests != opt.Of[int64](7) || cells[1].Millis.Known() || cells[1].Requests.Known() {
			t.Errorf("%q gives %+v", text, cells)
		}
	}
}

func TestBadSecondsMatterOnlyToTime(t *testing.T) {
	const text = "task,arm,repetition,success,cost_usd,seconds\nt,a,0,1,0.25,2m\nt,b,0,1,0.5,3\n"
	if cells := mustRead(t, text, results.Options{}).Cells; cells[0].Millis.Known() {
		t.Errorf("got %+v", cells[0])
	}
	if _, err := read(text, results.Options{Metric: metric.Time}); err == nil || !strings.Contains(err.Error(), "as seconds") {
		t.Errorf("got %v", err)
	}
}
