package e2e

import (
	"flag"
	"net/http"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["rate-limit"] = command(1, rateLimit) }

// rate-limit [-word W] [-request N] [-times N] [-body JSON] NAME=VALUE... is a `provider fault` that answers 429 with these headers.
func rateLimit(ts *testscript.TestScript, args []string) {
	p, r := ts.Value(providerKey{}).(*provider), &rule{}
	flags := flag.NewFlagSet("rate-limit", flag.ContinueOnError)
	flags.StringVar(&r.word, "word", "", "")
	flags.IntVar(&r.number, "request", 0, "")
	flags.IntVar(&r.times, "times", 0, "")
	body := flags.String("body", `{"type":"error","error":{"type":"rate_limit_error","message":"slow down"}}`, "")
	ts.Check(flags.Parse(args))
	r.fault = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for _, header := range flags.Args() {
			name, value, _ := strings.Cut(header, "=")
			w.Header().Set(name, value)
		}
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = w.Write([]byte(*body))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.rules = append(p.rules, r)
}
