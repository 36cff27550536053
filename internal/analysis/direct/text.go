package direct

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/usage"
)

const (
	partsListed = 8
	textWidth   = 100
)

// Text writes the estimate for people.
func (e Estimate) Text() string {
	page := doc.NewDocument(doc.Text, doc.Style{Width: textWidth})
	for _, c := range e.Comparisons {
		c.WriteEffect(page)
		page.Gap()
		for _, line := range c.details() {
			page.Paragraph(doc.Plain, doc.Indent, line)
		}
	}
	page.Gap()
	page.Paragraph(doc.Plain, "", "This is the direct effect, if the agent behaves as before. Its behaviour may move the bill more, either way, "+
		"and only `paircheck run` measures that. An estimate is never a verdict or a claim.")
	page.Gap()
	for _, note := range append(e.basis(), e.Notes...) {
		page.Paragraph(doc.Plain, "Note  ", note)
	}
	return page.String()
}

// WriteEffect writes the sentence, and the parts that differ most.
func (c Comparison) WriteEffect(page doc.Document) {
	page.Gap()
	page.Paragraph(doc.Plain, "", c.Sentence)
	var rows [][]string
	for _, shift := range c.Parts[:min(len(c.Parts), partsListed)] {
		rows = append(rows, []string{doc.Fit(strings.Join(shift.Path, " > "), 70), phrase.When(shift.Tokens > 0, "+") + humanize.Comma(shift.Tokens)})
	}
	if len(rows) > 0 {
		page.Gap()
		page.Table([]doc.Column{doc.Left("Part"), doc.Right("Tokens a request")}, rows)
	}
}

func (e Estimate) basis() []string {
	if e.Typical == nil {
		return []string{"The agents really ran their tools and hooks. Tokens follow from the recorded usage and the change in size, and the cache is modelled."}
	}
	return []string{
		fmt.Sprintf("The arms' requests were compared on %s, at 4 bytes a token. What a change does to tools' output shows only with --replay.",
			phrase.Count(len(e.Tasks), "task")),
		fmt.Sprintf("A typical attempt has %.0f requests and costs %s at the control's prices. That is from %s; --typical names a run or logs of your own.",
			e.Typical.Requests, describe(e.Comparisons[0].Direct.Control), e.Typical.Source),
	}
}

func describe(amount usage.Amount) string {
	if usd, known := amount.USD.Get(); known && usd > 0 {
		return usd.String()
	}
	return humanize.Comma(amount.Tokens.Or(0)) + " tokens"
}

func percent(share float64) string {
	if math.Abs(share) < 0.0005 {
		return "under 0.1%"
	}
	return "about " + phrase.Share(math.Abs(share))
}

// moves writes a phrase such as "removes 660 tokens from".
func moves(tokens int64) string {
	count := phrase.Plural(humanize.Comma(max(tokens, -tokens)), "token")
	if tokens < 0 {
		return "removes " + count + " from"
	}
	return "adds " + count + " to"
}

// mainParts names the one or two parts that make up most of the difference.
func (c Comparison) mainParts() string {
	var names []string
	for _, shift := range c.Parts[:min(len(c.Parts), 2)] {
		if 4*max(shift.Tokens, -shift.Tokens) >= max(c.Parts[0].Tokens, -c.Parts[0].Tokens) {
			names = append(names, strings.Join(shift.Path[min(1, len(shift.Path)-1):], ", "))
		}
	}
	return phrase.When(len(names) > 0, " ("+strings.Join(names, "; ")+")")
}

func (c Comparison) requestsSentence(control, candidate Sample) string {
	var does []string
	if tokens := c.TokensPerRequest.Or(0); tokens != 0 {
		does = append(does, moves(tokens)+" every request"+c.mainParts())
	}
	if c.TokensPerCall != 0 {
		does = append(does, moves(c.TokensPerCall)+" each tool call")
	}
	inTokens := len(does)
	if candidate.Model != control.Model {
		does = append(does, fmt.Sprintf("asks for %s in place of %s", candidate.Model, control.Model))
	}
	if differ(control.Caching, candidate.Caching) {
		does = append(does, cachingWords[candidate.Caching])
	}
	if len(does) == 0 {
		return fmt.Sprintf("%s opens with as many tokens as %s does.", c.Candidate, c.Control)
	}
	sentence := c.Candidate + " " + strings.Join(does, " and ")
	ratio, known := c.Direct.Ratio.Get()
	switch {
	case !known:
		return sentence + "."
	case len(does) == 1 && inTokens == 1:
		return sentence + ", " + percent(ratio-1) + " of a typical attempt."
	}
	return sentence + ", so a typical attempt costs " + change(ratio) + "."
}

func change(ratio float64) string {
	if math.Abs(ratio-1) < 0.0005 {
		return "about the same"
	} else if ratio < 1 {
		return percent(1-ratio) + " less"
	}
	return percent(ratio-1) + " more"
}

func (c Comparison) replaySentence() string {
	tokens, known := c.TokensPerRequest.Get()
	if !known {
		return fmt.Sprintf("No recorded attempt could be followed by both %s and %s, so there is no estimate.", c.Control, c.Candidate)
	}
	sentence := c.Candidate + " " + moves(tokens) + " the mean request" + c.mainParts()
	if tokens == 0 {
		sentence = c.Candidate + " sends as many tokens as " + c.Control
	}
	if ratio, known := c.Direct.Ratio.Get(); known {
		sentence += fmt.Sprintf(". With the same replies it costs %s: %s an attempt, against %s", change(ratio), describe(c.Direct.Candidate), describe(c.Direct.Control))
	}
	return sentence + "."
}

func (c Comparison) details() (lines []string) {
	if count := c.Attempts; count != nil {
		lines = append(lines, fmt.Sprintf("Followed in both arms: %d of %s.", count.Followed, phrase.Count(count.Total, "recorded attempt")))
		for _, why := range slices.Sorted(maps.Keys(count.Reasons)) {
			lines = append(lines, fmt.Sprintf("Could not be followed: %d, because %s (%s).", count.Reasons[why], departureWords[why], why))
		}
	}
	reach := c.Budget
	detects, known := reach.Detects.Get()
	if !known {
		return lines
	}
	size := "The study has " + phrase.Count(reach.Pairs, "pair")
	if reach.Limited {
		size = "The study's budget buys about " + phrase.Count(reach.Pairs, "pair") + " at " + describe(c.Direct.Control) + " an attempt"
	}
	if smallest, some := reach.Detectable.Get(); some {
		size += ", enough to detect a saving of " + percent(smallest) + " or more at typical noise."
	} else {
		size += ", too few to detect any saving."
	}
	if c.Direct.Ratio.Or(0) == 1 {
		return append(lines, size)
	} else if detects {
		return append(lines, size+" It could detect a change of this size.")
	}
	size += " It could not detect a change of this size."
	if pairs, practical := reach.NeededPairs.Get(); practical {
		usd, priced := reach.NeededUSD.Get()
		size += " That would take about " + humanize.Comma(int64(pairs)) + " pairs" +
			phrase.When(priced && usd > 0, ", or $"+humanize.Comma(int64(math.Ceil(usd.Dollars())))+" for all the study's arms") + "."
	}
	return append(lines, size)
}
