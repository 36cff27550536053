package estimate

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"paircheck/internal/agent/outline"
	"paircheck/internal/analysis/direct"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
)

// player answers an agent with the replies that a recorded attempt got.
type player struct {
	attempt *history.Attempt
	// recordedIn is the workspace that those replies speak of.
	recordedIn string

	mutex sync.Mutex
	place outline.Place
	// left holds the replies that have not been given yet.
	left []trace.Step
	// threads says which recorded conversation each of this agent's is.
	threads map[thread]thread
	// handles maps the recording's names for processes and subagents to this agent's.
	handles   map[string]string
	played    []direct.Replayed
	departure direct.Departure
}

// thread tells conversations apart, since subagents' requests come in no fixed order.
type thread struct {
	asked    string
	hasTools bool
}

func threadOf(o trace.Outline) thread { return thread{o.Asked, o.HasTools} }

func newPlayer(attempt *history.Attempt, recorded trace.Trace) *player {
	p := &player{attempt: attempt, recordedIn: recorded.Workspace, threads: map[thread]thread{}, handles: map[string]string{}}
	for _, step := range recorded.Steps {
		byChance := outline.IsLateNotice(step.Outline) && len(step.Answer.Calls) == 0
		// A reply that broke off was asked for again.
		if exchange, known := p.exchange(step); known && !step.Answer.Cut && len(exchange.Reply.Usage) > 0 && !byChance {
			p.left = append(p.left, step)
		}
	}
	return p
}

func (p *player) exchange(step trace.Step) (history.Exchange, bool) {
	if step.Number < 1 || step.Number > len(p.attempt.Exchanges) {
		return history.Exchange{}, false
	}
	exchange := p.attempt.Exchanges[step.Number-1]
	return exchange, exchange.Reply != nil
}

func (p *player) placed(place outline.Place) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.place = place
}

// answer is rehearsal.Script.Recorded. It states the recorded usage, so that the agent compacts where it did then.
func (p *player) answer(path string, body []byte) (trace.Answer, usage.Usage) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	endpoint, _ := wire.Route(http.MethodPost, path)
	request, _ := endpoint.ReadRequest(body) // the meter has read it already
	sent := outline.Of(request, p.place)
	at := p.match(sent)
	if at < 0 || p.departure != "" {
		// An attempt that a limit ended would have gone on asking.
		wasCutShort := p.attempt.Receipt.Ending != event.Exited || p.attempt.Receipt.Limit != ""
		if p.needed() > 0 || !wasCutShort && !outline.IsLateNotice(sent) {
			p.departure = cmp.Or(p.departure, direct.OtherRequest)
		}
		return trace.Answer{Text: "The recording ends here."}, usage.Usage{Input: 1, Output: 1}
	}
	step := p.left[at]
	p.left = slices.Delete(p.left, at, at+1)
	exchange, _ := p.exchange(step)
	p.played = append(p.played, direct.Replayed{Recorded: exchange, Before: step.Outline, Now: sent, Model: label.Of(request.Model)})
	p.learnHandles(step.Results, sent.Results)
	for _, call := range step.Answer.Calls {
		// The recording's own agent may have lacked it too, and then the event does not name it.
		if tool := wire.ToolName(call); !slices.Contains(request.Tools, tool) && slices.Contains(exchange.Reply.Tools, label.Of(tool)) {
			p.departure = direct.ToolMissing
		}
	}
	return p.translated(step.Answer), exchange.Reply.Usage[0]
}

// match finds the reply to a request, or returns -1. It is the next of its conversation, after as many tool calls.
func (p *player) match(sent trace.Outline) int {
	if _, bound := p.threads[threadOf(sent)]; !bound {
		p.threads[threadOf(sent)] = p.recordedThread(sent)
	}
	for at, step := range p.left {
		exchange, _ := p.exchange(step)
		switch {
		case threadOf(step.Outline) != p.threads[threadOf(sent)]:
		case step.Calls == sent.Calls:
			return at
		case exchange.Request.Role != event.Side: // the agent may go without a side call
			return -1
		}
	}
	return -1
}

// recordedThread returns the conversation with the same prompt. An arm may reword that, so the first free one of its kind does too.
func (p *player) recordedThread(first trace.Outline) thread {
	own := threadOf(first)
	if slices.ContainsFunc(p.left, func(step trace.Step) bool { return threadOf(step.Outline) == own }) {
		return own
	}
	taken := slices.Collect(maps.Values(p.threads))
	for _, step := range p.left {
		if step.HasTools == first.HasTools && step.Calls == first.Calls && !slices.Contains(taken, threadOf(step.Outline)) {
			return threadOf(step.Outline)
		}
	}
	return own
}

// needed counts the replies that are left, but for side calls.
func (p *player) needed() (count int) {
	for _, step := range p.left {
		if exchange, _ := p.exchange(step); exchange.Request.Role != event.Side {
			count++
		}
	}
	return count
}

func (p *player) learnHandles(recorded, now []trace.Result) {
	for i := range min(len(recorded), len(now)) {
		for j := range min(len(recorded[i].Handles), len(now[i].Handles)) {
			p.handles[recorded[i].Handles[j]] = now[i].Handles[j]
		}
	}
}

// translated puts this agent's workspace and handles in place of the recording's.
func (p *player) translated(answer trace.Answer) trace.Answer {
	word := regexp.MustCompile(`[\w-]+`)
	answer.Calls = slices.Clone(answer.Calls)
	for i, call := range answer.Calls {
		if p.recordedIn != "" {
			call.Arguments = strings.ReplaceAll(call.Arguments, p.recordedIn, p.place.Workspace)
		}
		answer.Calls[i].Arguments = word.ReplaceAllStringFunc(call.Arguments, func(name string) string {
			// A short number, such as a script's cell, is the same each time, and is in other arguments too.
			if now, isHandle := p.handles[name]; isHandle && len(name) > 3 {
				return now
			}
			return name
		})
	}
	return answer
}
