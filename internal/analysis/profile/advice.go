package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/part"
)

// Lever is something that a user can change. Its amount is the most that this could save directly.
type Lever struct {
	// Path is empty for cache misses.
	Path part.Path
	Amount
	// Largest is the largest part below Path. It is empty if there is none.
	Largest       part.Path
	LargestAmount Amount
}

const (
	mostLevers = 5
	// leastLever is the share below which nothing is worth a user's time.
	leastLever = 0.005
)

// Levers returns the largest things that a user can change, the largest first.
func (a *Account) Levers() []Lever {
	byPath := map[part.Path]Lever{}
	for _, path := range slices.SortedFunc(maps.Keys(a.Parts), part.Compare) {
		outer, changeable := leverOf(path)
		if !changeable {
			continue
		}
		lever, amount := byPath[outer], a.Parts[path]
		lever.Path, lever.Amount = outer, lever.Add(amount)
		if path != outer && a.Weight(amount) > a.Weight(lever.LargestAmount) {
			lever.Largest, lever.LargestAmount = path, amount
		}
		byPath[outer] = lever
	}
	levers := slices.Collect(maps.Values(byPath))
	// A miss costs dollars, and no tokens.
	if missed := a.Missed(); a.InDollars() {
		levers = append(levers, Lever{Amount: Amount{USD: missed.USD}})
	}
	levers = slices.DeleteFunc(levers, func(lever Lever) bool { return a.Share(lever.Amount) < leastLever })
	slices.SortFunc(levers, func(x, y Lever) int {
		return cmp.Or(a.HeavierFirst(x.Amount, y.Amount), part.Compare(x.Path, y.Path))
	})
	return levers[:min(len(levers), mostLevers)]
}

// leverOf returns what a user would change to make a part smaller. An agent's own prompt and tools are not theirs to edit.
func leverOf(path part.Path) (_ part.Path, changeable bool) {
	outer := part.Of(path.Kind, path.Name)
	switch path.Kind {
	case part.Instructions, part.ToolResults, part.Output:
		return outer, path != part.Searches
	case part.Tools:
		return outer, strings.HasPrefix(path.Name, part.ServerPrefix)
	default:
		return outer, path == part.Opening
	}
}

// Missed adds up the misses of all causes.
func (a *Account) Missed() (all Missed) {
	for _, missed := range a.Misses {
		all = all.plus(missed)
	}
	return all
}

// Unused returns the tools that were offered and never called, the dearest first.
func (a *Account) Unused() (tools []part.Path) {
	for path := range a.Parts {
		isTool := path.Kind == part.Tools && path.Name != "" && path != part.Deferred && path != part.Unlogged
		if isTool && a.Calls[label.Of(ToolOf(path))] == 0 {
			tools = append(tools, path)
		}
	}
	slices.SortFunc(tools, func(x, y part.Path) int {
		return cmp.Or(a.HeavierFirst(a.Parts[x], a.Parts[y]), part.Compare(x, y))
	})
	return tools
}

// ToolOf names the tool whose definition a part is.
func ToolOf(definition part.Path) string { return cmp.Or(definition.Detail, definition.Name) }
