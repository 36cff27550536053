package profile

import (
	"cmp"
	"slices"

	"paircheck/internal/evidence/part"
)

// Node is a part with all that is below it.
type Node struct {
	Path part.Path
	Amount
	// Below is in order of weight, and adds up to Amount unless it is empty.
	Below []*Node
}

// Name is the last level of the node's path.
func (n *Node) Name() string { return cmp.Or(n.Path.Detail, n.Path.Name, string(n.Path.Kind)) }

// rest names what belongs to a part, and to none of those below it.
const rest = "(other)"

// Tree returns the first level of the parts, in order of weight.
func (a *Account) Tree() []*Node {
	root := &Node{}
	nodes := map[part.Path]*Node{}
	outer := map[part.Path]bool{}
	for path := range a.Parts {
		outer[part.Of(path.Kind)] = outer[part.Of(path.Kind)] || path.Name != ""
		if path.Detail != "" {
			outer[part.Of(path.Kind, path.Name)] = true
		}
	}
	for path, amount := range a.Parts {
		if outer[path] {
			path = path.Child(rest)
		}
		parent := root
		for _, level := range slices.Compact([]part.Path{part.Of(path.Kind), part.Of(path.Kind, path.Name), path}) {
			if nodes[level] == nil {
				nodes[level] = &Node{Path: level}
				parent.Below = append(parent.Below, nodes[level])
			}
			parent = nodes[level]
			parent.Amount = parent.Add(amount)
		}
	}
	nodes[part.Path{}] = root
	for _, node := range nodes {
		slices.SortFunc(node.Below, func(x, y *Node) int {
			return cmp.Or(a.HeavierFirst(x.Amount, y.Amount), part.Compare(x.Path, y.Path))
		})
	}
	return root.Below
}

// Leaves returns the nodes that have nothing below them.
func Leaves(nodes []*Node) (leaves []*Node) {
	for _, node := range nodes {
		if len(node.Below) == 0 {
			leaves = append(leaves, node)
		}
		leaves = append(leaves, Leaves(node.Below)...)
	}
	return leaves
}
