package report

import (
	"maps"
	"slices"

	"paircheck/internal/analysis/movement"
	"paircheck/internal/analysis/validity"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
)

// CountedAttempts returns the attempts that a cell's spend and outcome rest on.
func CountedAttempts(run *history.Run, recorded *history.Cell) []*history.Attempt {
	return slices.DeleteFunc(slices.Clone(recorded.Attempts), func(attempt *history.Attempt) bool {
		return !validity.Kept(&run.Manifest, attempt)
	})
}

func shapeOf(run *history.Run, recorded *history.Cell, runUsesCache bool) *cell.Shape {
	if recorded.Arm.MeterOff || run.Manifest.Analysis.Metric.Info().Metered == nil {
		return nil
	}
	var shape cell.Shape
	for _, attempt := range CountedAttempts(run, recorded) {
		shape = shape.Add(movement.ShapeOf(attempt, run.Prices(), run.Manifest.Analysis.Metric, runUsesCache))
	}
	return &shape
}

// diagnosticsOf returns each arm's figures that are no spend: its requests' bytes and time, and what its own tools report.
func diagnosticsOf(run *history.Run) []Diagnostic {
	const requestBytes, replyMillis event.Diagnostic = "request_bytes", "reply_ms"
	byArm := map[string]event.Measures{}
	for _, recorded := range run.Cells {
		measures := byArm[recorded.Arm.Name]
		for _, attempt := range CountedAttempts(run, recorded) {
			for name, measure := range attempt.Receipt.Outside.Measures {
				measures = measures.With(name, measure)
			}
			for _, exchange := range attempt.Exchanges {
				if exchange.Request.Generates && exchange.Reply != nil {
					size, millis := float64(exchange.Request.Bytes), float64(exchange.Reply.Millis-exchange.Reply.WaitedMillis)
					measures = measures.With(requestBytes, event.Measure{Count: 1, Sum: size, Most: size})
					measures = measures.With(replyMillis, event.Measure{Count: 1, Sum: millis, Most: millis})
				}
			}
		}
		byArm[recorded.Arm.Name] = measures
	}
	var all []Diagnostic
	for _, arm := range run.Manifest.Arms {
		for _, name := range slices.Sorted(maps.Keys(byArm[arm.Name])) {
			measure := byArm[arm.Name][name]
			all = append(all, Diagnostic{
				Arm: arm.Name, Name: string(name), Reported: name != requestBytes && name != replyMillis,
				Count: measure.Count, Mean: measure.Sum / float64(max(measure.Count, 1)), Most: measure.Most,
			})
		}
	}
	return all
}
