package inspect

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/report"
)

// Standing says in a few words how a cell counts.
func Standing(c cell.Cell) string {
	outcome := "Not solved"
	if c.Solved.Or(false) {
		outcome = "Solved"
	}
	switch c.Status {
	case cell.Valid:
		return outcome
	case cell.CostInvalid:
		return outcome + ", but its spend does not count"
	case cell.Invalid:
		return "Invalid: neither its outcome nor its spend counts"
	default:
		return "No result"
	}
}

func (c Cell) Spending() string {
	text := fmt.Sprintf("Dollars: %s. Tokens: %s.", report.Dollars(c.USD), report.Tokens(c.Tokens.Total))
	if c.Outside.USD.Known() || c.Outside.Tokens.Known() {
		text += fmt.Sprintf(" Reported outside the meter: %s and %s tokens.", report.Dollars(c.Outside.USD), report.Tokens(c.Outside.Tokens))
	}
	return text
}

// requestHeadings names the fields of Request.row.
func requestHeadings() []string {
	return []string{"#", "Role", "Model", "Input", "Cache read", "Cache write", "Output", "Dollars", "Time", "Result"}
}

// Row returns a request as a line of a table.
func (r Request) row() []string {
	input := report.Tokens(r.Tokens.Input)
	if total, known := r.Tokens.Total.Get(); known && !r.Tokens.Input.Known() {
		input = report.Whole(total-r.Tokens.Output.Or(0)) + " (cached or not)"
	}
	return []string{
		report.Whole(r.Number), cmp.Or(string(r.Role), string(r.Endpoint)), string(r.Model),
		input, report.Tokens(r.Tokens.CacheRead), report.Tokens(r.Tokens.CacheWrite), report.Tokens(r.Tokens.Output),
		report.Dollars(r.USD), r.Time(), r.Result(),
	}
}

func (r Request) Time() string { return duration(r.Millis) }

// Result says how the request ended, or which tools it called.
func (r Request) Result() string {
	outcome, ended := r.Outcome.Get()
	switch {
	case !ended:
		return "in flight"
	case outcome != event.Answered && r.Status != 0:
		return strings.TrimSpace(fmt.Sprintf("%s: %d %s", outcome, r.Status, r.ErrorCode))
	case outcome != event.Answered || len(r.Tools) == 0:
		return string(outcome)
	}
	return "called " + phrase.Join(r.Tools, ", ")
}

// Output says how much came back from a call.
func (c Call) Output() string {
	if size, known := c.OutputBytes.Get(); known {
		return humanize.Bytes(uint64(max(size, 0)))
	}
	return "no result"
}

func duration(millis opt.Value[int64]) string {
	ms, known := millis.Get()
	if !known {
		return report.Unknown
	}
	elapsed := time.Duration(ms) * time.Millisecond
	if elapsed >= time.Second {
		elapsed = elapsed.Round(time.Second / 10)
	}
	return elapsed.String()
}
