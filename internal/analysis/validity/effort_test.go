package validity

import (
	"testing"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

func TestWorkingTime(t *testing.T) {
	at := func(second int64, reply event.Reply) history.Exchange {
		return history.Exchange{Time: time.Unix(second, 0), Request: event.Request{Role: event.Main}, Reply: &reply}
	}
	refused := at(10, event.Reply{Outcome: event.Unavailable, Millis: 2000})
	refused.EndedAfter = 1
	for name, c := range map[string]struct {
		exchanges []history.Exchange
		seconds   int64
	}{
		"the model's answer counts":   {[]history.Exchange{at(10, event.Reply{Millis: 9000})}, 60},
		"failed tries do not":         {[]history.Exchange{at(10, event.Reply{Millis: 9000, WaitedMillis: 7000})}, 53},
		"nor a wait for room":         {[]history.Exchange{at(10, event.Reply{Millis: 9000, HeldMillis: 4000})}, 56},
		"waits that overlap are one":  {[]history.Exchange{at(10, event.Reply{WaitedMillis: 7000}), at(12, event.Reply{WaitedMillis: 7000})}, 51},
		"the agent's own backing off": {[]history.Exchange{refused, at(15, event.Reply{})}, 55},
		"a refusal that was the last": {[]history.Exchange{refused}, 58},
		"a request that never ended":  {[]history.Exchange{{Time: time.Unix(10, 0)}}, 60},
		"more waiting than there was": {[]history.Exchange{at(10, event.Reply{WaitedMillis: 70_000})}, 0},
	} {
		if got := workingTime(&history.Attempt{Receipt: &event.Receipt{Millis: 60_000}, Exchanges: c.exchanges}); got != opt.Of(1000*c.seconds) {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if got := workingTime(&history.Attempt{Receipt: &event.Receipt{Millis: 60_000, Fault: event.Suspended}}); got.Known() {
		t.Errorf("an attempt on a machine that slept took %v", got)
	}
}
