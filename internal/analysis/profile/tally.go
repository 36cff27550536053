package profile

import (
	"maps"
	"math"
	"slices"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
)

// Tally adds requests up. Its dollars are only weights, by which Account shares out the exact bill.
type Tally struct {
	account *Account
	sums    map[part.Path]*sum
	// classes has the prompt's classes, and then output.
	classes [usage.Classes + 1]float64
}

type sum struct {
	owner  *Tally
	tokens int64
	usd    float64
	// opening says that every request starts with the part.
	opening bool
}

func NewTally() *Tally { return &Tally{account: NewAccount(), sums: map[part.Path]*sum{}} }

func (t *Tally) sumOf(path part.Path) *sum {
	own := t.sums[path]
	if own == nil {
		own = &sum{owner: t, opening: path.Kind == part.System || path.Kind == part.Tools || path.Kind == part.Instructions}
		t.sums[path] = own
	}
	return own
}

func (t *Tally) add(to *sum, class usage.Class, tokens int64, units *price.Units) {
	to.tokens, to.usd = to.tokens+tokens, to.usd+float64(tokens)*units.Prompt[class]
	if to.opening {
		t.account.Opening[class] += tokens
	}
}

func (t *Tally) addAll(path part.Path, prompt usage.ByClass, units *price.Units) {
	for class, tokens := range prompt {
		if tokens > 0 {
			t.add(t.sumOf(path), usage.Class(class), tokens, units)
		}
	}
}

// Bill is a reply with its price.
type Bill struct {
	Asked  label.Label
	Time   time.Time
	Reply  event.Reply
	Prices price.Table
	Spend  usage.Spend
}

// Request returns what a conversation is counted by.
func (b Bill) Request() Request { return Request{b.Asked, b.Time, b.Reply.Usage[0]} }

// Add sends a conversation as a request, which has usage, and adds that up.
func (t *Tally) Add(context *Context, bill Bill) {
	t.addBill(bill, context.Send(bill.Request()), func(_ int, pass usage.Usage, units *price.Units) {
		beyond := context.spread(pass, func(e *entry, class usage.Class, tokens int64) {
			if e.sum == nil || e.sum.owner != t {
				e.sum = t.sumOf(e.Path)
			}
			t.add(e.sum, class, tokens, units)
		})
		t.addAll(part.ServerTools, beyond, units)
	})
}

// addRecorded adds up a request by what its event holds.
func (t *Tally) addRecorded(bill Bill, miss Miss) {
	splits := bill.Reply.Parts
	if len(splits) != len(bill.Reply.Usage) {
		splits = nil
		t.account.Unsplit++
	}
	t.addBill(bill, miss, func(i int, pass usage.Usage, units *price.Units) {
		if splits == nil || !splits[i].Fits(pass) {
			t.addAll(part.Of(part.Unattributed), pass.ByClass(), units)
			return
		}
		for kind, prompt := range splits[i] {
			t.addAll(part.Of(kind), prompt, units)
		}
	})
}

func (t *Tally) addBill(bill Bill, miss Miss, addPrompt func(int, usage.Usage, *price.Units)) {
	account := t.account
	account.Spend, account.Requests = account.Spend.Add(bill.Spend), account.Requests+1
	for i, pass := range bill.Reply.Usage {
		units := bill.Prices.Units(bill.Asked, bill.Reply, pass)
		addPrompt(i, pass, &units)
		account.Prompts = account.Prompts.Add(pass.ByClass())
		for class, tokens := range pass.ByClass() {
			t.classes[class] += float64(tokens) * units.Prompt[class]
		}
		output, fees := t.sumOf(part.Of(part.Output)), float64(pass.Searches)*units.Search
		output.tokens, output.usd = output.tokens+pass.Output, output.usd+float64(pass.Output)*units.Output
		t.classes[usage.Classes] += float64(pass.Output)*units.Output + fees
		if fees > 0 {
			t.sumOf(part.Searches).usd += fees
		}
		if i == 0 && miss.Tokens > 0 {
			account.Misses[miss.Cause] = account.Misses[miss.Cause].plus(Missed{1, Amount{miss.Tokens, surcharge(miss.Tokens, pass, units)}})
		}
	}
	for _, tool := range bill.Reply.Tools {
		account.Calls[tool] += max(1, bill.Reply.Repeated[tool])
	}
}

// surcharge is what the tokens just after those that were read cost, beyond the price of reading them.
func surcharge(tokens int64, pass usage.Usage, units price.Units) money.USD {
	var more float64
	if units.Prompt[usage.CacheRead] == 0 {
		return 0 // no price for a read is known
	}
	for class, billed := range pass.ByClass() {
		if missed := min(tokens, billed); usage.Class(class) != usage.CacheRead {
			more, tokens = more+float64(missed)*(units.Prompt[class]-units.Prompt[usage.CacheRead]), tokens-missed
		}
	}
	return money.USD(math.Round(max(0, more)))
}

// Account ends the tally, which covered so many attempts or sessions.
func (t *Tally) Account(units int) *Account {
	account, paths := t.account, slices.SortedFunc(maps.Keys(t.sums), part.Compare)
	account.Units = units
	weights := make([]float64, len(paths))
	for i, path := range paths {
		weights[i] = t.sums[path].usd
	}
	for i, usd := range share(int64(account.Spend.USD), weights) {
		if amount := (Amount{t.sums[paths[i]].tokens, money.USD(usd)}); amount != (Amount{}) {
			account.Parts[paths[i]] = amount
		}
	}
	usd := share(int64(account.Spend.USD), t.classes[:])
	account.Classes = Classes{
		Input: money.USD(usd[usage.Uncached]), CacheRead: money.USD(usd[usage.CacheRead]), Output: money.USD(usd[usage.Classes]),
		CacheWrite: money.USD(usd[usage.CacheWrite12h] + usd[usage.CacheWrite1h] + usd[usage.CacheWrite5m]),
	}
	return account
}
