package e2e

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/rehearsal"
)

const realKey = "made-up-key-0123456789abcdef"

// provider stands in for one that charges. Paircheck reaches it as it would any other, by address and key.
type provider struct {
	model *rehearsal.Provider

	mutex    sync.Mutex
	rules    []*rule
	requests []received
	replies  atomic.Int64
}

type received struct {
	// Arm is the NAME in an address that ends in /as/NAME.
	Arm  string `json:"-"`
	Path string `json:"path"`
	Key  string `json:"key"`
	Body string `json:"body"`
}

// rule says what happens to some requests: either a fault, or a script for the model to play.
type rule struct {
	word          string
	number, times int
	used          int
	fault         fault
	script        rehearsal.Script
}

func (r *rule) mentioned(body []byte) bool { return bytes.Contains(body, []byte(r.word)) }

func newProvider() *provider {
	p := &provider{model: rehearsal.New()}
	p.model.SetDefault(func(body []byte) rehearsal.Script {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for _, r := range p.rules {
			if r.fault == nil && r.mentioned(body) {
				return r.script
			}
		}
		return rehearsal.Script{}
	})
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	arm := ""
	if rest, named := strings.CutPrefix(r.URL.Path, "/as/"); named {
		arm, rest, _ = strings.Cut(rest, "/")
		r.URL.Path = "/" + rest
	}
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch broken := p.receive(received{arm, r.URL.Path, key, string(body)}); {
	case key != realKey:
		refuse(w, http.StatusUnauthorized, "invalid key "+key)
	case broken != nil:
		broken(w, r, http.HandlerFunc(p.answer))
	default:
		p.answer(w, r)
	}
}

var replyID = regexp.MustCompile(`"(id":"(msg_|chatcmpl-|resp_)|responseId":")`)

// answer gives each reply an id of its own, which the scripted model does not.
func (p *provider) answer(w http.ResponseWriter, r *http.Request) {
	_, _ = w.Write(replyID.ReplaceAll(consult(w, r, p.model), fmt.Appendf(nil, "${0}%06d", p.replies.Add(1))))
}

// receive logs a request, and returns its fault if it has one.
func (p *provider) receive(request received) fault {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.requests = append(p.requests, request)
	for _, r := range p.rules {
		due := (r.number == 0 || r.number == len(p.requests)) && (r.times == 0 || r.used < r.times)
		if r.fault != nil && due && r.mentioned([]byte(request.Body)) {
			r.used++
			return r.fault
		}
	}
	return nil
}

// scriptProvider is the command
//
//	provider fault [-word W] [-request N] [-times N] KIND [ARGUMENT...]   see [newFault]
//	provider solve [-word W] [-subagent] FILE    has the model run a file through the agent's shell tool
//	provider type [-word W] [-subagent] LINE...  has it run each line as a plain command; with none it only answers
//	provider call [-word W] TOOL JSON            has it call one tool, and then answer
//	provider account [-subagent] ARM FILE        the same at $URL_ARM, where [metered] holds the arm to its own log
//	provider heal                                forgets the faults
//	provider log                                 prints the requests and what was served, as JSON
//
// The first rule that fits a request applies. -word is text in its body; requests count from 1.
func scriptProvider(ts *testscript.TestScript, args []string) {
	p, r := ts.Value(providerKey{}).(*provider), &rule{}
	flags := flag.NewFlagSet("provider", flag.ContinueOnError)
	flags.StringVar(&r.word, "word", "", "")
	flags.IntVar(&r.number, "request", 0, "")
	flags.IntVar(&r.times, "times", 0, "")
	flags.BoolVar(&r.script.Subagent, "subagent", false, "")
	ts.Check(flags.Parse(args[1:]))

	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch args[0] {
	case "fault":
		var err error
		r.fault, err = newFault(flags.Arg(0), flags.Arg(1), flags.Arg(2), ts.ReadFile)
		ts.Check(err)
		p.rules = append(p.rules, r)
	case "solve":
		r.script.Solution = []byte(ts.ReadFile(flags.Arg(0)))
		p.rules = append(p.rules, r)
	case "type":
		r.script.Commands = flags.Args()
		p.rules = append(p.rules, r)
	case "call":
		r.script.Recorded = func(_ string, body []byte) (trace.Answer, usage.Usage) {
			answer := trace.Answer{Text: "Having made the one call."}
			if !bytes.Contains(body, []byte(answer.Text)) {
				dot := strings.LastIndexByte(flags.Arg(0), '.')
				answer.Calls = []trace.Call{{Namespace: flags.Arg(0)[:max(dot, 0)], Name: flags.Arg(0)[dot+1:], Arguments: flags.Arg(1)}}
			}
			return answer, usage.Usage{Input: 1000, Output: 10}
		}
		p.rules = append(p.rules, r)
	case "account":
		r.script.Solution = []byte(ts.ReadFile(flags.Arg(1)))
		ts.Setenv("URL_"+flags.Arg(0), ts.Getenv("PROVIDER")+p.model.Add(flags.Arg(0), r.script))
	case "heal":
		p.rules = slices.DeleteFunc(p.rules, func(r *rule) bool { return r.fault != nil })
	case "log":
		ts.Check(json.MarshalWrite(ts.Stdout(), struct {
			Requests []received         `json:"requests"`
			Served   []rehearsal.Served `json:"served"`
		}{p.requests, p.model.Log()}))
	default:
		ts.Fatalf("provider has no %q", args[0])
	}
}

// metered REPORT [ARM...] requires that a JSON report's tokens are, class by class, all that the provider
// has served, and that each named arm's are those of its account.
func metered(ts *testscript.TestScript, args []string) {
	log := ts.Value(providerKey{}).(*provider).model.Log()
	sameTokens(ts, query(ts, args[0], "arms.#.tokens").Array(), log)
	for _, arm := range args[1:] {
		sameTokens(ts, query(ts, args[0], `arms.#(name=="`+arm+`")#.tokens`).Array(),
			slices.DeleteFunc(slices.Clone(log), func(reply rehearsal.Served) bool { return reply.ID != arm }))
	}
	spent(ts, args)
}

// spent REPORT requires only that of the report's whole spend, which also holds canaries and invalid cells.
func spent(ts *testscript.TestScript, args []string) {
	var served int64
	for _, reply := range ts.Value(providerKey{}).(*provider).model.Log() {
		served += reply.Usage.Prompt() + reply.Usage.Output
	}
	if got := query(ts, args[0], "spent.tokens").Int(); got != served || served == 0 {
		ts.Fatalf("%d tokens were spent, and the provider served %d", got, served)
	}
}

func sameTokens(ts *testscript.TestScript, reported []gjson.Result, log []rehearsal.Served) {
	served := map[string]int64{}
	for _, reply := range log {
		served["input"] += reply.Usage.Input
		served["cache_read"] += reply.Usage.CacheRead
		served["cache_write"] += reply.Usage.CacheWrite5m + reply.Usage.CacheWrite1h
		served["output"] += reply.Usage.Output
	}
	if len(served) == 0 {
		ts.Fatalf("the provider served nothing for %v", reported)
	}
	for class, want := range served {
		var got int64
		for _, tokens := range reported {
			got += tokens.Get(class).Int()
		}
		if got != want {
			ts.Fatalf("%v has %d %s tokens, and the provider served %d", reported, got, class, want)
		}
	}
}
