package spending

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/money"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/part"
	"paircheck/internal/report"
)

// Method says which figures are estimates.
const Method = "The total and the output are the provider's counts. A figure with ~ is an estimate: the provider counts what each " +
	"request adds to its conversation, and that is shared out by size."

// Headline sums an arm up.
func Headline(arm profile.Arm) string {
	text := report.Whole(arm.Spend.Tokens) + " tokens in " + phrase.Count(arm.Requests, "request")
	if !arm.Spend.Unpriced {
		text = arm.Spend.USD.String() + " for " + text
	}
	if arm.Units > 0 {
		text += " of " + phrase.Count(arm.Units, string(arm.Unit))
	}
	if from, to := arm.From.UTC().Format(time.DateOnly), arm.To.UTC().Format(time.DateOnly); !arm.From.IsZero() {
		text += ", " + phrase.When(from != to, from+" to ") + to
	}
	return text
}

// Figures returns a part's dollars, share and tokens, each marked if it is an estimate.
func Figures(account *profile.Account, node *profile.Node) (dollars, share, tokens string) {
	mark := phrase.When(profile.IsEstimate(node.Path), "~")
	dollars = report.Unknown
	if usd, known := account.Dollars(node.Amount).Get(); known {
		dollars = mark + dollarsIn(account, usd)
	}
	return dollars, phrase.Share(account.Share(node.Amount)), mark + report.Whole(node.Tokens)
}

// dollarsIn rounds all of an account's amounts alike: to cents, unless it is too small for that.
func dollarsIn(account *profile.Account, usd money.USD) string {
	if account.Spend.USD >= 10*money.Dollar {
		return usd.Fixed(2)
	}
	return usd.Fixed(4)
}

// shareOf writes a phrase such as "9% of the dollars ($1.20)".
func shareOf(account *profile.Account, amount profile.Amount) string {
	if !account.InDollars() {
		return phrase.Share(account.Share(amount)) + " of the tokens"
	}
	return fmt.Sprintf("%s of the dollars (%s)", phrase.Share(account.Share(amount)), dollarsIn(account, amount.USD))
}

// Causes returns what broke the cache, the dearest first.
func Causes(account *profile.Account) []profile.Cause {
	return slices.SortedFunc(maps.Keys(account.Misses), func(a, b profile.Cause) int {
		return cmp.Or(
			account.HeavierFirst(account.Misses[a].Amount, account.Misses[b].Amount),
			cmp.Compare(a.Code, b.Code), part.Compare(a.Changed, b.Changed),
		)
	})
}

var causeWords = map[event.MissCause]string{
	event.ModelChanged: "the model changed",
	event.Expired:      "a pause outlasted the cache",
	event.NotCached:    "the conversation never used a cache",
	event.Unexplained:  "no known change or pause explains it",
}

func describeCause(cause profile.Cause) string {
	if cause.Code == event.ContextChanged {
		return cause.Changed.String() + " changed"
	}
	return cmp.Or(causeWords[cause.Code], string(cause.Code))
}

// Misses returns a sentence on the cache misses, and one for each of their main causes.
func Misses(account *profile.Account) (summary string, causes []string) {
	const causesShown = 5
	describe := func(missed profile.Missed) string {
		return report.Whole(missed.Tokens) + " tokens in " + phrase.Count(missed.Requests, "request") +
			phrase.When(account.InDollars(), ", "+dollarsIn(account, missed.USD)+" more than reading them")
	}
	all := account.Missed()
	if all.Requests == 0 {
		return phrase.When(account.Unsplit == 0, "No request missed the cache."), nil
	}
	ranked := Causes(account)
	for _, cause := range ranked[:min(len(ranked), causesShown)] {
		causes = append(causes, describeCause(cause)+": "+describe(account.Misses[cause]))
	}
	return "Cache misses sent again about " + describe(all) + ". That is included above.", causes
}

// Advice returns what to try, the largest first, each with the most that it could save directly.
func Advice(arm profile.Arm) (lines []string) {
	if arm.Remainder {
		return nil
	}
	account, levers := arm.Account, arm.Levers()
	for _, lever := range levers {
		lines = append(lines, Suggest(account, lever))
	}
	var names []string
	var idle profile.Amount
	for _, path := range account.Unused() {
		names, idle = append(names, profile.ToolOf(path)), idle.Add(account.Parts[path])
	}
	if len(names) == 0 {
		return lines
	}
	larger := slices.DeleteFunc(levers, func(lever profile.Lever) bool { return account.Weight(lever.Amount) < account.Weight(idle) })
	return slices.Insert(lines, len(larger), fmt.Sprintf("Describing the tools that were offered and never called is %s: %s.", shareOf(account, idle), someTools(names)))
}

func someTools(names []string) string {
	const listed = 24
	return phrase.Few(names, listed)
}

// Suggest words one thing to try.
func Suggest(account *profile.Account, lever profile.Lever) string {
	path, name := lever.Path, lever.Path.Name
	subject, ceiling := name, "no edit of it can directly save more"
	server, isServer := strings.CutPrefix(name, part.ServerPrefix)
	switch {
	case path.Kind == "":
		subject, ceiling = "Missing the cache", "no way of keeping it warm can directly save more"
	case path.Kind == part.Output:
		subject, ceiling = "Output, with reasoning,", "lower effort or shorter answers save part of that, and part of history"
	case path == part.Opening:
		subject, ceiling = "The opening context (system prompt, tools and instruction files)", "no cut in it can directly save more"
	case path == part.Skills:
		subject, ceiling = "Listing and loading skills", "removing skills cannot directly save more"
	case path == part.Hooks:
		subject, ceiling = "Text that hooks add", "silencing them cannot directly save more"
	case path == part.Background:
		subject, ceiling = "What background tasks report", "no shorter report can directly save more"
	case path.Kind == part.ToolResults:
		subject, ceiling = cmp.Or(name, "Tool")+" output", "no filter of it can directly save more"
	case isServer && path.Kind == part.Tools:
		subject, ceiling = "Describing the tools of the MCP server "+server, "deferring them cannot directly save more"
	case isServer:
		subject = "What the MCP server " + server + " tells the model"
	case name == "":
		subject = "Instruction text"
	}
	text := fmt.Sprintf("%s is %s: %s.", subject, shareOf(account, lever.Amount), ceiling)
	if lever.Largest.Detail != "" && 10*account.Weight(lever.LargestAmount) >= account.Weight(lever.Amount) {
		text += fmt.Sprintf(" The largest piece is %s (%s).", lever.Largest.Detail, phrase.Share(account.Share(lever.LargestAmount)))
	}
	return text
}
