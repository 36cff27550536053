package validity

import (
	"cmp"
	"slices"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/route"
)

// routeReasons holds an attempt to the route that its arm declares.
func routeReasons(attempt *history.Attempt, answered []history.Exchange) []cell.Reason {
	declared := attempt.Cell.Arm.Route
	// A binding in a header speaks for its reply; one that the agent prints, for the whole attempt.
	results, spans := []label.Label{attempt.Receipt.Route}, [][]history.Exchange{answered}
	if declared.InHeader {
		results, spans = nil, nil
		for _, exchange := range answered {
			if exchange.Request.Role == event.Main {
				results, spans = append(results, exchange.Reply.Route), append(spans, []history.Exchange{exchange})
			}
		}
	}
	var reasons []cell.Reason
	for i, result := range results {
		if result != route.Match {
			reasons = appendNew(reasons, cell.RouteMismatch.With(string(cmp.Or(result, "absent"))))
		} else if declared.Preset && !coversStages(spans[i], declared.Models) {
			reasons = appendNew(reasons, cell.UsageUnmetered.With("stages"))
		}
	}
	return reasons
}

// coversStages reports whether each stage has a metered pass of its own, on its model.
func coversStages(exchanges []history.Exchange, stages []label.Label) bool {
	open := slices.Clone(stages)
	for _, exchange := range exchanges {
		for _, pass := range exchange.Reply.Usage {
			served := cmp.Or(pass.Model, exchange.Reply.Model, exchange.Request.Model)
			if at := slices.IndexFunc(open, func(stage label.Label) bool { return model.Matches(stage, served) }); at >= 0 {
				open = slices.Delete(open, at, at+1)
			}
		}
	}
	return len(open) == 0
}
