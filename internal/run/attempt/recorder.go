package attempt

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"

	"paircheck/internal/agent"
	"paircheck/internal/agent/outline"
	"paircheck/internal/agent/proxywrap"
	"paircheck/internal/analysis/delivery"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/part"
	"paircheck/internal/provider/wire"
)

// recorder passes what the meter sees on to the sink. The meter calls it one call at a time.
type recorder struct {
	attempt *attempt
	place   outline.Place
	opened  func(wire.Request, []part.Phrase)
	// proxied holds the fingerprints of the requests, if they come through a proxy.
	proxied map[digest.Hash]bool
	// offered holds every tool that any request has offered.
	offered map[label.Label]bool
	probed  bool
	found   []label.Label
}

func (w *recorder) Request(request event.Request) error {
	w.attempt.monitor.look() // a request often follows a write at once
	return w.attempt.sink.Emit(event.Event{Attempt: w.attempt.ID, Request: &request})
}

func (w *recorder) Reply(reply event.Reply) error {
	// A model can call a tool that was never offered, which does not count as use.
	reply.Tools = slices.DeleteFunc(slices.Clone(reply.Tools), func(tool label.Label) bool { return !w.offered[tool] })
	maps.DeleteFunc(reply.Repeated, func(tool label.Label, _ int) bool { return !w.offered[tool] })
	return w.attempt.sink.Emit(event.Event{Attempt: w.attempt.ID, Reply: &reply})
}

func (w *recorder) Blob(data []byte) (digest.Hash, error) {
	return w.attempt.storeText(bytes.NewReader(data))
}

func (w *recorder) arrived(request wire.Request) {
	if request.Endpoint.Generates() {
		w.proxied[proxywrap.Fingerprint(request)] = true
	}
}

func (w *recorder) inspect(header http.Header, request wire.Request, recorded *event.Request) {
	if !recorded.Generates {
		return
	}
	for _, tool := range request.Tools {
		w.offered[label.Of(tool)] = true
	}
	a := w.attempt
	// One line, since an agent may wrap or indent the prompt.
	opening, _, _ := strings.Cut(strings.TrimSpace(a.prompt), "\n")
	recorded.Role = a.adapter.Role(a.recipe.Settings, agent.Call{
		Header: header, Request: request, OnArmModel: model.Matches(a.Bound(), recorded.Model),
		HasPrompt: func() bool { return request.Contains(opening) },
	})
	if recorded.Role != event.Main || w.probed {
		return
	}
	w.probed = true
	for _, probe := range a.recipe.Probes {
		if probe.Kind == agent.RequestContains && request.Contains(probe.Text) ||
			probe.Kind == agent.ToolsOffered && slices.Contains(request.Tools, probe.Text) {
			w.found = append(w.found, probe.ID())
		}
	}
	derived := a.Arm.Delivery.On(a.Task)
	if w.opened == nil && len(derived.Has)+len(derived.Lacks) == 0 {
		return
	}
	phrases := outline.Phrases(header, request, w.place, a.prompt)
	w.found = append(w.found, delivery.Found(derived, phrases)...)
	if w.opened != nil {
		w.opened(request, phrases)
	}
}

func (w *recorder) inspectReply(header http.Header, reply *event.Reply) {
	if declared := w.attempt.recipe.Route; declared != nil && declared.Header != "" && header.Get(declared.Header) != "" {
		reply.Route = w.attempt.checkRoute([]byte(strings.Join(header.Values(declared.Header), ",")))
	}
}
