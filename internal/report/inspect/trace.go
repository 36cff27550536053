package inspect

import (
	"bytes"
	"io"
	"slices"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/trace"
)

// Traces is report.Traces. It passes over a trace that is withheld or damaged.
func (s *Source) Traces(attempts []*history.Attempt, visit func(*history.Attempt, trace.Trace)) error {
	owners, wanted := map[digest.Hash][]*history.Attempt{}, map[digest.Hash]bool{}
	for _, attempt := range attempts {
		if hash := attempt.Trace(); hash != "" {
			owners[hash], wanted[hash] = append(owners[hash], attempt), true
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return s.blobs(wanted, func(hash digest.Hash, content io.Reader) error {
		stored, err := io.ReadAll(io.LimitReader(content, trace.MaxBytes))
		if err != nil || digest.Of(stored) != hash {
			return err
		}
		if read, damaged := trace.Read(bytes.NewReader(stored)); damaged == nil {
			for _, attempt := range owners[hash] {
				visit(attempt, read)
			}
		}
		return nil
	})
}

// Call is a tool call of a reply's.
type Call struct {
	// Summary is the tool, and its command or file.
	Summary string `json:"summary"`
	// OutputBytes is unknown if no later request held the result.
	OutputBytes opt.Value[int] `json:"output_bytes"`
}

// loadCalls gives the requests of the cells' attempts their calls.
func (s *Source) loadCalls(cells []Cell) error {
	var attempts []*history.Attempt
	requests := map[*history.Attempt][]Request{}
	for _, c := range cells {
		for _, attempt := range c.History {
			if attempt.recorded != nil {
				attempts, requests[attempt.recorded] = append(attempts, attempt.recorded), attempt.Requests
			}
		}
	}
	return s.Traces(attempts, func(attempt *history.Attempt, read trace.Trace) {
		own := requests[attempt]
		var waiting []*Call
		for _, step := range read.Steps {
			for _, result := range step.Results {
				if at := slices.IndexFunc(waiting, func(call *Call) bool { return call.Summary == result.Call }); at >= 0 {
					waiting[at].OutputBytes = opt.Of(result.Bytes)
					waiting = slices.Delete(waiting, at, at+1)
				}
			}
			if step.Number < 1 || step.Number > len(own) {
				continue
			}
			calls := make([]Call, len(step.Answer.Calls))
			for i, call := range step.Answer.Calls {
				calls[i].Summary, waiting = call.Summary, append(waiting, &calls[i])
			}
			own[step.Number-1].Calls = calls
		}
	})
}
