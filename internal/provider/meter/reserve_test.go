package meter

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// Prices are high, so that each answer costs $0.12.
func priced(c *Config) {
	c.Model, c.Prices = "m", price.Table{"m": {Input: opt.Of(1000 * money.Dollar), Output: opt.Of(2000 * money.Dollar)}}
}

// sized is a request whose size and limit show what answer costs.
var sized = `{"model":"m","max_tokens":10,"messages":["` + strings.Repeat("x", 300) + `"]}`

// burst sends so many requests through each meter at once, and returns how many left and how long that took.
func burst(t *testing.T, each int, body string, meters ...*scripted) (left int, took time.Duration) {
	var clients sync.WaitGroup
	began := time.Now()
	for _, s := range meters {
		for range each {
			clients.Go(func() { s.ask(t.Context(), messages, body) })
		}
	}
	clients.Wait()
	for _, s := range meters {
		left += len(s.tries)
	}
	return left, time.Since(began)
}

var inASecond = []turn{slowly(time.Second, says(200, answer))}

func TestABurstPassesACapByOneRequestAtMost(t *testing.T) {
	for name, limit := range map[string]func(*Config){
		"attempt_usd":    func(c *Config) { c.Limits.USD = opt.Of(50 * money.Cent) },
		"attempt_tokens": func(c *Config) { c.Limits.Tokens = opt.Of[int64](500) },
		"total_usd":      func(c *Config) { c.Reserve = (&purse{total: 50 * money.Cent}).share(c) },
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, 0, inASecond, priced, limit)
			// The fifth answer passes the cap. It leaves only once the others have shown that there is room.
			if left, _ := burst(t, 24, sized, s); left != 5 || string(s.Close(0).Limit) != name || s.Waited() < time.Second {
				t.Errorf("%d requests left, after a wait of %v", left, s.Waited())
			}
		})
	}
}

func TestWhatARequestAsksForIsReserved(t *testing.T) {
	// Each request is small, and each answer costs $0.12.
	for name, members := range map[string]string{
		"several answers": `"max_tokens":10,"n":6`, "Gemini's": `"generationConfig":{"maxOutputTokens":10,"candidateCount":6}`,
		"more speed": `"max_tokens":10,"speed":"fast"`, "another tier": `"max_tokens":10,"service_tier":"priority"`,
		"earlier turns": `"max_tokens":10,"previous_response_id":"r"`,
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, 0, inASecond, func(c *Config) {
				rates := price.Rates{Input: opt.Of(1000 * money.Dollar), Output: opt.Of(2000 * money.Dollar), Multipliers: map[label.Label]float64{"fast": 4}}
				c.Model, c.Prices = "m", price.Table{"m": rates}
				c.Reserve = (&purse{total: 50 * money.Cent}).share(c)
			})
			if left, _ := burst(t, 24, `{"model":"m",`+members+`}`, s); left != 5 {
				t.Errorf("%d requests left", left)
			}
		})
	}
}

func TestAClientThatTiresOfTheWaitIsNoted(t *testing.T) {
	// The second of two requests waits a second for room, and another for its answer.
	for patience, want := range map[time.Duration]bool{time.Second / 2: true, 3 * time.Second / 2: true, 3 * time.Second: false} {
		onFakeClock(t, patience.String(), func(t *testing.T) {
			s := newScripted(t, 0, inASecond, priced, func(c *Config) { c.Reserve = (&purse{total: 50 * money.Cent}).share(c) })
			const long = `{"model":"m","max_tokens":64000}`
			go s.ask(t.Context(), messages, long)
			synctest.Wait()
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			s.ask(ctx, messages, long)
			if got := s.Close(time.Minute).HeldBack; got != want {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAFalseStartCostsWhatItStated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScripted(t, 1, []turn{resetsAfter(opening), says(200, answer)}, priced)
		s.ask(t.Context(), messages, `{"model":"m","stream":true,"messages":["`+strings.Repeat("x", 90_000)+`"]}`)
		if got := s.onlyReply(event.Answered, 110, true).Unknown; got.Tokens != 101 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAttemptsShareTheTotal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		total := &purse{total: 50 * money.Cent}
		var meters []*scripted
		for range 4 {
			meters = append(meters, newScripted(t, 0, inASecond, priced, func(c *Config) { c.Reserve = total.share(c) }))
		}
		if left, _ := burst(t, 6, sized, meters...); left != 5 {
			t.Errorf("%d requests left", left)
		}
	})
}

func TestFarFromACapNothingWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScripted(t, 0, inASecond, func(c *Config) {
			c.Model, c.Prices = "m", price.Table{"m": {Input: opt.Of(3 * money.Dollar), Output: opt.Of(15 * money.Dollar)}}
			c.Limits.USD, c.Reserve = opt.Of(2*money.Dollar), (&purse{total: 30 * money.Dollar}).share(c)
		})
		// At their limits, five of these would pass the attempt's cap.
		if left, took := burst(t, 24, `{"model":"m","max_tokens":32000}`, s); left != 24 || took != time.Second || s.Waited() != 0 {
			t.Errorf("%d requests left in %v", left, took)
		}
	})
}

func TestWhatOtherAttemptsCostIsReserved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScripted(t, 0, inASecond, priced, func(c *Config) {
			c.Limits.USD, c.Typical = opt.Of(50*money.Cent), usage.Spend{USD: 12 * money.Cent}
		})
		if left, _ := burst(t, 24, `{"model":"m","max_tokens":1}`, s); left != 5 {
			t.Errorf("%d requests left", left)
		}
	})
}

func TestUnknownSpendCountsAgainstTheCap(t *testing.T) {
	for name, provider := range map[string]turn{
		"no usage":           says(200, `{"model":"m","content":[{}]}`),
		"zero usage":         says(200, `{"model":"m","usage":{"input_tokens":0,"output_tokens":0}}`),
		"a prompt of zero":   says(200, `{"model":"m","usage":{"input_tokens":0,"output_tokens":10}}`),
		"a cut reply":        resetsAfter(`{"model":"m","content":[`),
		"a gateway time-out": says(504, ""),
		"no price":           says(200, strings.Replace(answer, `"m"`, `"other"`, 1)),
		"no rate":            says(200, `{"model":"m","usage":{"input_tokens":0,"cache_read_input_tokens":100,"output_tokens":10}}`),
		"no tier":            says(200, `{"model":"m","usage":{"input_tokens":100,"output_tokens":10,"service_tier":"gold"}}`),
		"a gateway's price":  says(200, `{"model":"m","usage":{"input_tokens":1,"output_tokens":1,"cost":0.12}}`),
	} {
		onFakeClock(t, name, func(t *testing.T) {
			s := newScripted(t, 0, []turn{provider}, priced, func(c *Config) { c.Limits.USD = opt.Of(50 * money.Cent) })
			for range 20 {
				s.ask(t.Context(), messages, sized)
			}
			if summary := s.Close(0); len(s.tries) > 5 || len(s.tries) < 2 || summary.Limit != event.LimitAttemptUSD {
				t.Errorf("%d requests left: %+v", len(s.tries), summary)
			}
		})
	}
}

func TestTriesThatMayBeBilledCountAgainstTheTotal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScripted(t, 50, []turn{says(504, "")}, priced, func(c *Config) { c.Reserve = (&purse{total: 50 * money.Cent}).share(c) })
		s.ask(t.Context(), messages, sized)
		if summary := s.Close(0); len(s.tries) != 4 || summary.Limit != event.LimitTotalUSD {
			t.Errorf("%d tries: %+v", len(s.tries), summary)
		}
	})
}

func TestAModelWithoutAPriceMeetsNoDollarCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScripted(t, 0, inASecond, func(c *Config) {
			c.Model, c.Prices, c.Limits.USD = "m", price.Builtin(), opt.Of(money.USD(1))
		})
		if left, took := burst(t, 8, sized, s); left != 8 || took != time.Second {
			t.Errorf("%d requests left in %v", left, took)
		}
	})
}

func TestACutReplyIsBounded(t *testing.T) {
	for body, want := range map[string]int64{
		`{"model":"m","stream":true,"max_tokens":300}`: 299,
		// The limit is far beyond what can have been written.
		`{"model":"m","stream":true,"max_tokens":64000}`: likelyOutput + int64(len(opening+text))/bytesPerToken - 1,
	} {
		onFakeClock(t, body, func(t *testing.T) {
			s := newScripted(t, 1, []turn{resetsAfter(opening + text)}, priced)
			s.ask(t.Context(), messages, body)
			if got := s.onlyReply(event.Cut, 101, false).Unknown; got != (usage.Spend{Tokens: want, USD: money.USD(want) * money.Cent / 5}) {
				t.Errorf("got %+v, want %d tokens of output", got, want)
			}
		})
	}
}
