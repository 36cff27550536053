// Package rehearsal is a free, scripted provider that drives a real agent to run a task's solution.
//
// It keeps nothing between requests: the reply follows from the script and the request's bytes, so
// a retry gets the same answer. It counts its own tokens, sharing no code with the meter, which
// makes its log a check on the meter.
//
// A protocol is one file that implements [request], and one line in [New].
package rehearsal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
)

// Script is what the provider has an agent do.
type Script struct {
	// Solution is an executable to run in the workspace. Without one, the provider just answers.
	Solution []byte
	// Commands are plain shell commands to run, one a turn, instead of a Solution.
	Commands []string
	// Words, if set, has what is said with each command, and then at the end.
	Words []string
	// Subagent hands the job to a subagent, where the agent offers that.
	Subagent bool
	// Recorded, if set, gives each reply and its usage in the script's place. path is the request's, from /v1 on.
	Recorded func(path string, body []byte) (trace.Answer, usage.Usage)
}

// Served is the provider's own record of one generating reply.
type Served struct {
	// ID is the one given to [Provider.Add], or empty for the default script.
	ID    string
	Model string
	Usage usage.Usage
	// Subagent says that the reply went to the subagent that was handed the job.
	Subagent bool
}

// Provider is an http.Handler that plays scripts. It accepts any key, and is safe for concurrent use.
type Provider struct {
	routes *http.ServeMux

	mu      sync.Mutex
	scripts map[string]namedScript
	choose  func(requestBody []byte) Script
	log     []Served
}

type namedScript struct {
	id string
	Script
}

// request is a generating request in one protocol.
type request interface {
	conversation() conversation
	// write sends the reply in the form that was asked for.
	write(w http.ResponseWriter, r reply)
}

// reply is a move with what every protocol sends around it.
type reply struct {
	move
	// id has a fixed length, since agents send it back and it is then counted.
	id    string
	usage usage.Usage
}

type endpoint func(w http.ResponseWriter, r *http.Request, body []byte, script namedScript) error

const (
	scriptsPath  = "/scripts/"
	maxBodyBytes = 256 << 20
)

func New() *Provider {
	p := &Provider{routes: http.NewServeMux(), scripts: map[string]namedScript{}}
	p.route("/v1/messages", p.generate(readAnthropic))
	p.route("/v1/messages/count_tokens", countAnthropic)
	p.route("/v1/chat/completions", p.generate(readChat))
	p.route("/v1/responses", p.generate(readResponses))
	p.route("/v1beta/models/{call}", p.serveGemini)
	p.routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusNotFound, fmt.Sprintf("the rehearsal provider does not serve %s %s", r.Method, r.URL.Path))
	})
	return p
}

// Add plays script for requests under the returned prefix, which goes before /v1. The id is any text.
func (p *Provider) Add(id string, script Script) (pathPrefix string) {
	key := fingerprint([]byte(id))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scripts[key] = namedScript{id, script}
	return scriptsPath + key
}

// Remove forgets a script. Its replies stay in the log.
func (p *Provider) Remove(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.scripts, fingerprint([]byte(id)))
}

// SetDefault chooses the script for each request that has no prefix. Until then those are refused.
func (p *Provider) SetDefault(choose func(requestBody []byte) Script) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.choose = choose
}

// Log returns the generating replies so far. A reply is in it before its first byte is sent.
func (p *Provider) Log() []Served {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.log)
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.routes.ServeHTTP(w, r) }

func (p *Provider) route(path string, answer endpoint) {
	handle := func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if err != nil {
			refuse(w, http.StatusBadRequest, "cannot read the request: "+err.Error())
			return
		}
		script, found := p.find(r.PathValue("key"), body)
		if !found {
			refuse(w, http.StatusNotFound, "the rehearsal provider has no script at "+r.URL.Path)
			return
		}
		if err := answer(w, r, body, script); err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
		}
	}
	p.routes.HandleFunc("POST "+path, handle)
	p.routes.HandleFunc("POST "+scriptsPath+"{key}"+path, handle)
}

func (p *Provider) find(key string, body []byte) (namedScript, bool) {
	p.mu.Lock()
	script, found := p.scripts[key]
	choose := p.choose
	p.mu.Unlock()
	if key == "" && choose != nil {
		return namedScript{Script: choose(body)}, true
	}
	return script, found
}

func (p *Provider) generate(read func(r *http.Request, body []byte) (request, error)) endpoint {
	return func(w http.ResponseWriter, r *http.Request, body []byte, script namedScript) error {
		asked, err := read(r, body)
		if err != nil {
			return err
		}
		talk := asked.conversation()
		var said move
		var used usage.Usage
		if script.Recorded == nil {
			said = next(script.Script, talk)
			used = count(len(body), talk, said)
		} else {
			var answer trace.Answer
			answer, used = script.Recorded(strings.TrimPrefix(r.URL.Path, scriptsPath+r.PathValue("key")), body)
			said = moveOf(answer)
		}

		p.mu.Lock()
		p.log = append(p.log, Served{ID: script.id, Model: talk.model, Usage: used, Subagent: said.toSubagent})
		p.mu.Unlock()
		asked.write(w, reply{said, fingerprint(body), used})
		return nil
	}
}

func fingerprint(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// Listen serves p on a free port of 127.0.0.1 until stop is called.
func Listen(p *Provider) (baseURL string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("start the rehearsal provider: %w", err)
	}
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	return "http://" + listener.Addr().String(), func() {
		_ = server.Close()
		serving.Wait()
	}, nil
}
