package validity

import (
	"slices"

	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// This file says what a wait for a usage window does to the blocks that the window cut.

// maxRestarts is how often a block's finished attempts are set aside. One that is cut yet again may not fit in any window.
const maxRestarts = 2

// WindowRefusal returns the last request that a usage window refused, if that is what cost a finished attempt.
// It is not if a key or a balance was refused as well. A long rate limit is a window too, once the loss is excused:
// until then it may have used up a replacement, and a look may have judged its cell.
func WindowRefusal(m *manifest.Manifest, attempt *history.Attempt) (refusal history.Exchange, cut bool) {
	for _, exchange := range attempt.Exchanges {
		if outcome(exchange) == event.Refused {
			if exchange.Reply.ErrorCode != event.UsageWindow {
				return refusal, false
			}
			refusal, cut = exchange, true
		}
	}
	if !cut && attempt.Excused {
		return LongRateLimit(m, attempt)
	}
	return refusal, cut && slices.Contains(Reasons(m, attempt), cell.ProviderRefused)
}

// LongRateLimit returns the last request whose 429 asked for a longer wait than the meter keeps, if that cost a finished attempt.
func LongRateLimit(m *manifest.Manifest, attempt *history.Attempt) (limited history.Exchange, lost bool) {
	const tooManyRequests = 429
	for _, exchange := range slices.Backward(attempt.Exchanges) {
		if outcome(exchange) == event.Unavailable && exchange.Reply.Status == tooManyRequests && !exchange.Reply.RetryAt.IsZero() {
			return exchange, LostTo(Reasons(m, attempt)).Code() == cell.ProviderUnavailable
		}
	}
	return limited, false
}

// CutByWindow returns the attempts that a usage window has cut, and that have been neither replaced nor set aside.
func CutByWindow(run *history.Run) (attempts []*history.Attempt) {
	for _, attempt := range run.Attempts {
		isLast := attempt == attempt.Cell.Attempts[len(attempt.Cell.Attempts)-1]
		if isLast && attempt.Receipt != nil && !attempt.SetAside && isCut(run, attempt) {
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}

func isCut(run *history.Run, attempt *history.Attempt) bool {
	_, cut := WindowRefusal(&run.Manifest, attempt)
	return cut
}

// ToSetAside returns what a wait sets aside now, when every attempt has ended: those that the window cut, and the finished
// attempts of each block that is not done, whatever came of them. It is empty if no window has cut anything.
func (p *Progress) ToSetAside() (ids []event.AttemptID) {
	chosen := map[*history.Attempt]bool{}
	for _, attempt := range CutByWindow(p.run) {
		chosen[attempt] = true
	}
	if len(chosen) == 0 {
		return nil
	}
	for _, undone := range p.Undone() {
		block := p.wanted(undone.Block)
		restarts := p.restarts(block) < maxRestarts
		for _, attempt := range attemptsOf(block) {
			if !attempt.SetAside && (isCut(p.run, attempt) || restarts && Kept(&p.run.Manifest, attempt)) {
				chosen[attempt] = true
			}
		}
	}
	for _, attempt := range p.run.Attempts {
		if chosen[attempt] {
			ids = append(ids, attempt.ID)
		}
	}
	return ids
}

// restarts counts the waits that have set aside a finished attempt of a block.
func (p *Progress) restarts(block []*history.Cell) int {
	waits := map[int]bool{}
	for _, attempt := range attemptsOf(block) {
		if attempt.SetAside && !isCut(p.run, attempt) {
			waits[attempt.Waits] = true
		}
	}
	return len(waits)
}

func attemptsOf(cells []*history.Cell) (attempts []*history.Attempt) {
	for _, recorded := range cells {
		attempts = append(attempts, recorded.Attempts...)
	}
	return attempts
}

// addDearerTry gives a cell how much more it had cost at any one wait than it did in the end.
func addDearerTry(judged *cell.Cell, recorded *history.Cell) {
	var spend usage.Spend
	var millis int64
	waits := 0
	for _, attempt := range recorded.Attempts {
		if !attempt.SetAside {
			continue
		}
		if attempt.Waits != waits {
			spend, millis, waits = usage.Spend{}, 0, attempt.Waits
		}
		spend, millis = spend.Add(withOutside(attempt)), millis+workingTime(attempt).Or(0)
		judged.DearerTry = judged.DearerTry.Max(spend.Beyond(judged.Recorded))
		judged.LongerTry = max(judged.LongerTry, millis-judged.Millis.Or(millis))
	}
}

// SplitBlocks counts the blocks whose counted attempts lie on both sides of a usage window: of a wait, or of a stop at one.
func SplitBlocks(run *history.Run) int {
	windows := windowsBefore(run)
	if len(windows) == 0 {
		return 0
	}
	first, split := map[int]int{}, map[int]bool{}
	for _, attempt := range run.Attempts {
		if attempt.Cell.IsCanary() || !Kept(&run.Manifest, attempt) {
			continue
		}
		block := attempt.Cell.Block
		if before, seen := first[block]; !seen {
			first[block] = windows[attempt]
		} else if before != windows[attempt] {
			split[block] = true
		}
	}
	return len(split)
}

// windowsBefore says how many usage windows the run had waited or stopped for before each attempt. It omits those before the first.
func windowsBefore(run *history.Run) map[*history.Attempt]int {
	before, windows, closed := map[*history.Attempt]int{}, 0, false
	for i, attempt := range run.Attempts {
		previous := run.Attempts[max(i-1, 0)]
		if attempt.Waits != previous.Waits || closed && attempt.Session != previous.Session {
			windows, closed = windows+1, false
		}
		if windows > 0 {
			before[attempt] = windows
		}
		closed = closed || attempt.Receipt != nil && isCut(run, attempt)
	}
	return before
}
