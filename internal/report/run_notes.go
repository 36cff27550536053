package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/model"
)

// runNotes says what a reader should know that no cell's status shows.
func runNotes(run *history.Run) []string {
	endings, lost, helpers := map[string]int{}, map[string]int{}, map[string]int{}
	rechecks, leftRunning, suspended := map[string]int{}, map[string]int{}, 0
	unnamed, blocked, unknownUsage, retried := 0, 0, 0, 0
	malformed, canarySpend := 0, run.Manifest.Superseded
	for _, attempt := range run.Attempts {
		arm := attempt.Cell.Arm.Name
		for _, exchange := range attempt.Exchanges {
			reply := exchange.Reply
			if reply == nil {
				continue
			}
			retried += reply.Retries
			if validity.UsageMissing(exchange) {
				unknownUsage++
			}
			if exchange.Request.Generates && reply.Outcome == event.Answered {
				if exchange.Request.Role != event.Main && !model.Matches(attempt.Cell.Spec.Bound(), exchange.Request.Model) {
					helpers[fmt.Sprintf("%s in %s", exchange.Request.Model, arm)]++
				}
				for _, helper := range reply.Helpers {
					helpers[fmt.Sprintf("%s in %s", helper, arm)]++
				}
				if reply.Model == "" {
					unnamed++
				}
			}
		}
		if attempt.Cell.IsCanary() {
			canarySpend = canarySpend.Add(attempt.Spend)
		}
		if attempt.Receipt == nil || attempt.Cell.IsCanary() {
			continue
		}
		blocked += attempt.Receipt.Blocked
		if attempt.Receipt.Outside.Malformed {
			malformed++
		}
		if reasons := validity.Reasons(&run.Manifest, attempt); validity.Lost(reasons) {
			lost[fmt.Sprintf("%s in %s", validity.LostTo(reasons), arm)]++
			continue
		}
		if check := attempt.Receipt.Check; check != nil && (check.Reran != "" || check.Later) {
			rechecks[fmt.Sprintf("%s in %s", cmp.Or(string(check.Reran), string(cell.Interrupted)), arm)]++
		}
		if attempt.Receipt.Ended > 0 {
			leftRunning[arm]++
		}
		if attempt.Receipt.Fault == event.Suspended {
			suspended++
		}
		if ending := validity.Ending(attempt.Receipt); ending != "" {
			endings[fmt.Sprintf("%s in %s", ending, arm)]++
		}
	}
	list := func(counts map[string]int) string { return phrase.JoinCounts(counts, "%s (%d)", ", ") }
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(slices.ContainsFunc(run.Manifest.Arms, func(arm manifest.Arm) bool { return arm.Login != "" }),
		"A subscription's login was used, so dollars are list-price equivalents and not a bill.")
	// What an earlier form of the study spent is one sum, which may hold its gates.
	note(canarySpend.Tokens > 0, fmt.Sprintf("What was spent includes %s tokens for canaries%s, which are never analysed.", humanize.Comma(canarySpend.Tokens),
		phrase.When(run.Manifest.Superseded.Tokens > 0, " and for any gates before the study was corrected")))
	note(len(endings) > 0, "Attempts that ended early count with their spend and the checker's result: "+list(endings)+".")
	note(len(lost) > 0, "Attempts lost to outside events count in what was spent, but in no cell: "+list(lost)+".")
	split := validity.SplitBlocks(run)
	note(run.Waits > 0, fmt.Sprintf("The run waited for a usage window %s.", phrase.Count(run.Waits, "time"))+
		phrase.When(split == 0, " Blocks that were cut started again with all their arms."))
	note(split > 0, fmt.Sprintf("The arms of %s ran on both sides of a wait for a usage window, so a change at the provider could pass for a difference between them.",
		phrase.Count(split, "block")))
	note(len(rechecks) > 0, "Checks that were run again, on the same work: "+list(rechecks)+".")
	note(len(leftRunning) > 0, "Some attempts left processes running, which were ended before the tests: "+list(leftRunning)+
		". Harbor keeps them, so a test that needs such a service fails here, unless the study says `harbor: {keep_services: true}`.")
	note(len(run.Manifest.Skipped) > 0, fmt.Sprintf("Passed over as unsupported: %s.", strings.Join(run.Manifest.Skipped, ", ")))
	note(len(run.Manifest.Variables) > 0, fmt.Sprintf("Tasks were given the machine's %s. What they spent with a key among those is not counted.", strings.Join(run.Manifest.Variables, ", ")))
	note(suspended > 0, fmt.Sprintf("The run was suspended during %s that still solved the task. A long pause lets the provider's cache expire, which adds to spend.",
		phrase.Count(suspended, "attempt")))
	note(len(helpers) > 0, "Requests to helper models are counted: "+list(helpers)+".")
	note(malformed > 0, fmt.Sprintf("%s wrote a line to PAIRCHECK_REPORT that is not in its form, so nothing in it counts.", phrase.Count(malformed, "attempt")))
	note(retried > 0, fmt.Sprintf("The meter rode out %s.", phrase.Count(retried, "provider error")))
	note(inFlight(run) > 0, fmt.Sprintf("What was spent leaves out %s in flight when a runner was killed%s.", phrase.Count(inFlight(run), "request"),
		phrase.When(!run.Sealed, ", or still in flight")))
	note(unknownUsage > 0, fmt.Sprintf("The final usage of %s never came, so what was spent may be more than shown.", phrase.Count(unknownUsage, "request")))
	note(unnamed > 0, fmt.Sprintf("%s named no model, so the model that answered could not be checked.", phrase.Count(unnamed, "reply")))
	note(blocked > 0, fmt.Sprintf("The meter turned away %s for operations that it cannot meter.", phrase.Count(blocked, "request")))
	return notes
}

// inFlight counts the model requests that were forwarded and whose end was never recorded.
func inFlight(run *history.Run) (count int) {
	for _, attempt := range run.Attempts {
		for _, exchange := range attempt.Exchanges {
			if exchange.Request.Generates && exchange.Reply == nil {
				count++
			}
		}
	}
	return count
}
