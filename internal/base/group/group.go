// Package group sorts items into groups without disturbing their order.
package group

// By returns the items that share a key together. The groups come in the order of their first items.
func By[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		at, seen := places[key(item)]
		if !seen {
			at, groups = len(groups), append(groups, nil)
			places[key(item)] = at
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}
