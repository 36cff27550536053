package validity

import (
	"cmp"
	"slices"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/model"
)

// bindingReasons returns the ways in which an attempt was not the experiment that its arm declares.
func bindingReasons(attempt *history.Attempt, answered []history.Exchange) []cell.Reason {
	spec, arm, expect := attempt.Cell.Spec, attempt.Cell.Arm, attempt.Cell.Expect()
	var reasons []cell.Reason
	mismatch := func(other label.Label) { reasons = appendNew(reasons, cell.ModelMismatch.With(string(other))) }
	isStage := func(name label.Label) bool {
		return arm.Route != nil && slices.ContainsFunc(arm.Route.Models, func(stage label.Label) bool { return model.Matches(stage, name) })
	}
	for _, exchange := range answered {
		request := exchange.Request
		for _, served := range servedModels(exchange.Reply) {
			if !model.Matches(request.Model, served) && !isStage(served) {
				mismatch(served)
			}
		}
		isArms := model.Matches(spec.Bound(), request.Model) || isStage(request.Model)
		allowedHelper := arm.AlsoModels == nil ||
			slices.ContainsFunc(arm.AlsoModels, func(helper label.Label) bool { return model.Matches(helper, request.Model) })
		if !isArms && (request.Role == event.Main || !allowedHelper) {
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
	return reasons
}

// servedModels returns the models that a reply names, a fallback within it too.
func servedModels(reply *event.Reply) []label.Label {
	models := []label.Label{reply.Model}
	for _, pass := range reply.Usage {
		models = append(models, pass.Model)
	}
	return slices.DeleteFunc(models, func(name label.Label) bool { return name == "" })
}
