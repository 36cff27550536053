package batch

import (
	"fmt"
	"slices"

	"paircheck/internal/base/group"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
)

// Notes are sentences about the arm, to follow its name and a colon.
func (j *Judged) Notes() (notes []string) {
	note := func(applies bool, format string, values ...any) {
		if text := fmt.Sprintf(format, values...); applies && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	cells := func(count int) string { return phrase.Count(count, "cell") }
	for _, b := range j.Batches {
		for _, text := range b.Notes {
			note(true, "%s.", text)
		}
	}
	note(j.First().Updated, "its agent's version changed while it ran: %s.", j.First().Version)
	// Each suite brings settings of its own.
	uneven := j.unevenSettings()
	note(len(uneven) > 0 && len(group.By(j.Batches, func(b *Batch) string { return b.Suite })) == 1,
		"its tasks did not all run with the same %s.", problem.Some(uneven))
	note(len(j.Offered) > len(j.Used) && len(j.Used) > 0, "its outcomes go by %s, of the rewards %s. --reward names another.", problem.Some(j.Used), problem.Some(j.Offered))
	note(j.Unchosen > 0, "no single reward fits in %s. Name one with --reward: it has %s.", cells(j.Unchosen), problem.Some(j.Offered))
	note(j.partial > 0, "a reward between 0 and 1 counts as not solved, in %s.", cells(j.partial))
	note(j.above > 0, "a reward above 1 counts as solved, in %s. If the scale does not end at 1, its success is overstated.", cells(j.above))
	note(j.priced > 0, "paircheck priced the tokens of %s, which had no cost, at list prices or those that you gave.", cells(j.priced))
	note(j.uncached > 0, "for lack of cache details, all input is priced as uncached in %s. That can overstate spend.", cells(j.uncached))
	note(j.writesUnknown > 0, "cache writes were not counted apart, so they are priced as plain input in %s. That can understate spend.", cells(j.writesUnknown))
	note(j.unpriced > 0, "the dollars of %s are unknown, for lack of a price for %s. Give one with --prices.", cells(j.unpriced), problem.Some(j.unpricedModels))
	note(j.graded > 0, "what grader models spent in %s is left out.", cells(j.graded))
	note(j.replayed > 0, "%s's own cache answered in %s, whose spend is therefore unknown.", j.First().Tool, cells(j.replayed))
	note(j.timeouts > 0, "the agent timed out in %s, and may have spent more there than was recorded.", cells(j.timeouts))
	note(j.retries > 0, "the spend of %s that failed and ran again is left out.", phrase.Count(j.retries, "try"))
	return notes
}
