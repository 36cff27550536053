package gate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"paircheck/internal/base/problem"
	"paircheck/internal/base/redact"
	"paircheck/internal/provider/gate/judge"
)

// maxErrors is the number of errors in a row after which a probe's other requests are not sent.
const maxErrors = 8

// session is one run's state. Only send and warm may be called from several goroutines.
type session struct {
	Options
	endpoint string
	refuse   context.CancelCauseFunc
	scrubber *redact.Scrubber
	random   *rand.Rand
	markers  []string
	saved    []question

	mutex    sync.Mutex
	progress Progress
	errors   int
	evidence judge.Evidence
	// prompts has the prompt of each of the evidence's trials.
	prompts []prompt
}

// question is a prompt, what its answer must have, and a cold reply to hold others against.
type question struct {
	Prompt  prompt        `json:"prompt"`
	Anchors judge.Anchors `json:"anchors"`
	Cold    judge.Reply   `json:"cold"`
	// prefill is how long the cold reply took to begin.
	prefill time.Duration
}

func (s *session) begin(p Progress) {
	s.progress, s.errors, s.evidence, s.prompts = p, 0, judge.Evidence{Probe: p.Probe}, nil
	s.report()
}

func (s *session) report() {
	if s.Progress != nil {
		s.Progress(s.progress)
	}
}

func (s *session) nonce() string { return fmt.Sprint(10_000_000 + s.random.IntN(90_000_000)) }

// send makes a request, and returns the reply and how long it took to begin.
func (s *session) send(ctx context.Context, r request) (reply judge.Reply, prefill time.Duration) {
	s.mutex.Lock()
	down := s.errors >= maxErrors
	s.mutex.Unlock()
	if down {
		return judge.Reply{Error: fmt.Sprintf("not sent, after %d errors in a row", maxErrors)}, 0
	}
	start := time.Now()
	reply, err := s.post(ctx, r, sync.OnceFunc(func() { prefill = time.Since(start) }))
	reply.Foreign = judge.Foreign(reply, fmt.Sprint(r.Messages), s.markers)

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.errors++
	if err == nil {
		s.errors = 0
	} else if fix := firstRefusal(err, r); fix != "" && s.progress.Requests == 0 {
		s.refuse(problem.New("the first request failed: "+reply.Error, fix))
	}
	s.progress.Requests++
	s.report()
	return reply, prefill
}

// firstRefusal returns the fix for an error that comes of the options rather than of the server's health.
func firstRefusal(err error, r request) string {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return "check --url, and that the server is up"
	}
	if errors.Is(err, errWebPage) {
		return "give --url the base of the API, which often ends in /v1"
	}
	refusal, _ := errors.AsType[statusError](err)
	switch status := refusal.status; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "name the variable that holds the server's key with --key-env"
	case status >= 300 && status < 500 && status != http.StatusTooManyRequests && len(r.Tools) == 0:
		return "check --url, --model and --max-tokens"
	}
	return ""
}

// cold sends a question under a new nonce, which it keeps, and reports whether the answer is right.
func (s *session) cold(ctx context.Context, q *question) bool {
	for range 2 { // One error here would otherwise cost the whole probe.
		q.Prompt.Nonce = s.nonce()
		q.Cold, q.prefill = s.send(ctx, s.request(q.Prompt))
		s.evidence.Colds = append(s.evidence.Colds, q.Cold)
		if q.Cold.Error == "" {
			break
		}
	}
	return q.Anchors.Met(q.Cold)
}

// reference takes a question's cold run. If it is wrong, the probe cannot go on.
func (s *session) reference(ctx context.Context, step string, q *question) bool {
	right := s.cold(ctx, q)
	if !right {
		s.evidence.Unable = &judge.Trial{Step: step, Anchors: q.Anchors, Cold: q.Cold}
	}
	return right
}

// warm sends a question that the cache may serve.
func (s *session) warm(ctx context.Context, round int, step string, q question) {
	reply, _ := s.send(ctx, s.request(q.Prompt))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.evidence.Trials = append(s.evidence.Trials, judge.Trial{Round: round, Step: step, Anchors: q.Anchors, Cold: q.Cold, Warm: reply, MaxTokens: int64(s.MaxTokens)})
	s.prompts = append(s.prompts, q.Prompt)
}

// confirm repeats the suspect trials cold. It comes after the probe, so as not to disturb the cache.
// Once one fault stands, the verdict is settled and no more requests are spent.
func (s *session) confirm(ctx context.Context) {
	s.errors = 0
	repeats, settled := map[string][]judge.Reply{}, false
	for i := range s.evidence.Trials {
		trial := &s.evidence.Trials[i]
		if !trial.Suspect() {
			continue
		}
		key := fmt.Sprint(s.prompts[i])
		trial.Repeats = slices.Clone(repeats[key])
		if settled {
			continue
		}
		// A model that is unsure of a prompt gets it wrong again. One miss that does not recur is the cache fault hitting a
		// repeat, so it does not count against the model. A second miss does.
		spared := false
		keep := func(reply judge.Reply, r request) {
			if !spared && reply.Error == "" && !trial.Anchors.Met(reply) {
				if again, _ := s.send(ctx, r); trial.Anchors.Met(again) {
					spared = true
					return
				}
			}
			trial.Repeats = append(trial.Repeats, reply)
		}
		if len(trial.Repeats) == 0 {
			if reply, ok := s.repeatExactly(ctx, trial, s.prompts[i]); ok {
				keep(reply, s.uncached(s.prompts[i]))
			}
		}
		for len(trial.Repeats) < judge.Repeats && (trial.Suspect() || !measured(trial)) {
			again := question{Prompt: s.prompts[i]}
			s.cold(ctx, &again)
			keep(again.Cold, s.request(again.Prompt))
		}
		repeats[key], settled = trial.Repeats, trial.Suspect()
	}
}

func measured(t *judge.Trial) bool {
	kind, _ := t.Class()
	return kind != judge.Unmeasured
}

// repeatExactly asks for the very same prompt without the cache, in case its nonce is what misleads
// the model. A server may refuse or ignore that, so the reply counts only if the cache count fell.
func (s *session) repeatExactly(ctx context.Context, trial *judge.Trial, p prompt) (judge.Reply, bool) {
	if trial.Warm.Cached.Or(0) == 0 {
		return judge.Reply{}, false
	}
	reply, _ := s.send(ctx, s.uncached(p))
	counts := reply.Error == "" && reply.Cached.Or(0) == 0
	if counts {
		s.evidence.Colds = append(s.evidence.Colds, reply)
	}
	return reply, counts
}

func (s *session) uncached(p prompt) request {
	r := s.request(p)
	r.Salt, r.CachePrompt = s.nonce(), new(false)
	return r
}
