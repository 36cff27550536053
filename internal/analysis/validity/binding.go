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

// bindingReasons returns the ways in which an attempt was not the experiment that its arm declares.
func bindingReasons(attempt *history.Attempt, answered []history.Exchange) []cell.Reason {
	spec, arm, expect := attempt.Cell.Spec, attempt.Cell.Arm, attempt.Cell.Expect()
	var reasons []cell.Reason
	mismatch := func(other label.Label) { reasons = appendNew(reasons, cell.ModelMismatch.With(string(other))) }
	isStage := func(name label.Label) bool {
		return arm.Route != nil && slices.ContainsFunc(arm.Route.Models, func(stage label.Label) bool { return model.Matches(stage, name) })
	}
	isArms := func(name label.Label) bool { return model.Matches(spec.Bound(), name) || isStage(name) }
	mayHelp := func(name label.Label) bool {
		return arm.AlsoModels == nil || slices.ContainsFunc(arm.AlsoModels, func(helper label.Label) bool { return model.Matches(helper, name) })
	}
	// askedAs maps each other name to the model that it stood for. One name cannot stand for two.
	askedAs := map[label.Label]label.Label{}
	for _, exchange := range answered {
		request, reply := exchange.Request, exchange.Reply
		for _, served := range servedModels(reply) {
			if reply.AsAsked && served == reply.Model {
				askedAs[served] = cmp.Or(askedAs[served], request.Model)
			}
			listed := reply.AsAsked && askedAs[served] == request.Model
			if !model.Matches(request.Model, served) && !isStage(served) && !listed {
				mismatch(served)
			}
		}
		for _, helper := range reply.Helpers {
			if !isArms(helper) && !mayHelp(helper) {
				mismatch(helper)
			}
		}
		if !isArms(request.Model) && (request.Role == event.Main || !mayHelp(request.Model)) {
			mismatch(request.Model)
		}
		if request.Role == event.Main && spec.Effort != "" && request.Effort != spec.Effort {
			reasons = appendNew(reasons, cell.EffortMismatch.With(string(cmp.Or(request.Effort, "unset"))))
		}
	}
	if !slices.ContainsFunc(attempt.Exchanges, func(e history.Exchange) bool { return e.Request.Role == event.Main }) {
		mismatch(answered[0].Request.Model)
		return reasons
	}
	for _, probe := range expect.Present {
		if !slices.Contains(attempt.Receipt.Found, probe) {
			reasons = append(reasons, cell.ArmNotDelivered.With(string(probe)))
		}
	}
	for _, probe := range expect.Absent {
		if slices.Contains(attempt.Receipt.Found, probe) {
			reasons = append(reasons, cell.ArmContaminated.With(string(probe)))
		}
	}
	derived := attempt.Cell.Derived()
	for _, sign := range derived.Has {
		if !slices.Contains(attempt.Receipt.Found, sign.ID()) {
			reasons = appendNew(reasons, cell.ArmNotDelivered.With(sign.Detail()))
		}
	}
	for _, sign := range derived.Lacks {
		if slices.Contains(attempt.Receipt.Found, sign.ID()) {
			reasons = appendNew(reasons, cell.ArmContaminated.With(sign.Detail()))
		}
	}
	return reasons
}

// servedModels returns the models that wrote a reply, a fallback within it too.
func servedModels(reply *event.Reply) []label.Label {
	models := []label.Label{reply.Model}
	for _, pass := range reply.Usage {
		if !slices.Contains(reply.Helpers, pass.Model) {
			models = append(models, pass.Model)
		}
	}
	return slices.DeleteFunc(models, func(name label.Label) bool { return name == "" })
}

// routeReasons holds an attempt to the route that its arm declares.
func routeReasons(attempt *history.Attempt, answered []history.Exchange) []cell.Reason {
	declared := attempt.Cell.Arm.Route
	// A binding in a header covers only its reply. One that the agent prints covers the whole attempt.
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
