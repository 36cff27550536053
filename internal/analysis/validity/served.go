package validity

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/model"
)

// answers yields the replies that a model wrote in some attempts.
func answers(attempts []*history.Attempt) iter.Seq2[*history.Attempt, history.Exchange] {
	return func(yield func(*history.Attempt, history.Exchange) bool) {
		for _, attempt := range attempts {
			for _, exchange := range attempt.Exchanges {
				if exchange.Request.Generates && begun(exchange) && !yield(attempt, exchange) {
					return
				}
			}
		}
	}
}

// versionsOf returns, for each model asked for, the share of its replies that came from each version.
// A reply that only repeats the name shows no version. The stages of a route are judged by the route.
func versionsOf(completed []*history.Attempt) (shares map[cell.Version]float64) {
	replies := map[cell.Choice]float64{}
	for attempt, exchange := range answers(completed) {
		asked, served, route := exchange.Request.Model, exchange.Reply.Model, attempt.Cell.Arm.Route
		isOwn := exchange.Reply.AsAsked || model.Matches(asked, served)
		if name := model.Version(asked, served); name != "" && isOwn && (route == nil || !route.Preset) {
			if shares == nil {
				shares = map[cell.Version]float64{}
			}
			choice := cell.Choice{Asked: model.Plain(asked), Dated: model.IsSnapshot(served)}
			shares[cell.Version{Choice: choice, Name: name}]++
			replies[choice]++
		}
	}
	for version := range shares {
		shares[version] /= replies[version.Choice]
	}
	return shares
}

// ServedTo lists the names under which an arm's cells were answered.
func ServedTo(run *history.Run, arm string) (served []verdict.Served) {
	counts := map[verdict.Served]int{}
	for attempt, exchange := range answers(run.Attempts) {
		if attempt.Cell.Arm.Name == arm && !attempt.Cell.IsCanary() && exchange.Reply.Model != "" {
			counts[verdict.Served{Asked: model.Plain(exchange.Request.Model), Model: exchange.Reply.Model}]++
		}
	}
	for name, replies := range counts {
		name.Replies = replies
		served = append(served, name)
	}
	slices.SortFunc(served, func(a, b verdict.Served) int {
		return cmp.Or(cmp.Compare(a.Asked, b.Asked), cmp.Compare(a.Model, b.Model))
	})
	return served
}

// Replayed counts, by arm, the replies to cells that another attempt had been given before.
// Some servers give every reply one id, or draw from only a thousand. They also give one id to different replies,
// which a cache never does, so such ids count against the evidence of a cache.
func Replayed(run *history.Run) map[string]int {
	if run.Manifest.Rehearsal {
		return nil // a script gives the same reply to the same request
	}
	type reply struct {
		server digest.Hash
		id     label.Label
	}
	type first struct {
		attempt *history.Attempt
		*event.Reply
	}
	firsts, reused, repeats := map[reply]first{}, map[reply]bool{}, map[reply][]string{}
	clashes := map[digest.Hash]int{}
	for attempt, exchange := range answers(run.Attempts) {
		now, key := exchange.Reply, reply{attempt.Cell.Arm.Provider.URL, exchange.Reply.ID}
		switch before, seen := firsts[key]; {
		case now.ID == "" || !now.FinalUsage:
		case !seen:
			firsts[key] = first{attempt, now}
		case sum(now.Usage).Output != sum(before.Usage).Output, now.Prompt != before.Prompt && (attempt == before.attempt || attempt.Cell.Task != before.attempt.Cell.Task):
			reused[key] = true
			clashes[key.server]++
		case now.Prompt != before.Prompt && attempt.Cell.Block == before.attempt.Cell.Block:
			// An id that is only the time is the same for both arms of a pair.
		case attempt != before.attempt && !attempt.Cell.IsCanary():
			repeats[key] = append(repeats[key], attempt.Cell.Arm.Name)
		}
	}
	maps.DeleteFunc(repeats, func(key reply, _ []string) bool { return reused[key] })
	for key, arms := range repeats {
		clashes[key.server] -= len(arms)
	}
	replayed := map[string]int{}
	for key, arms := range repeats {
		for _, arm := range arms {
			if clashes[key.server] < 0 {
				replayed[arm]++
			}
		}
	}
	return replayed
}
