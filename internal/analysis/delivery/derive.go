// Package delivery finds the parts in which two arms' requests differ, and whether a later request still shows them.
package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/part"
)

// Sample is what an arm sent in one scripted attempt.
type Sample struct {
	// Phrases are those of the first main request.
	Phrases []part.Phrase
	// Results has the size of each command's output, as the last request held it.
	Results []int
	// Added is the size of what hooks said after the first request.
	Added    int
	Requests int
}

// Samples are two of one arm. What only one of them has is chance, or comes from the task.
type Samples [2]Sample

// Pair is a candidate and the control on one group of tasks.
type Pair struct {
	Control, Candidate Samples
	// Arm is the candidate.
	Arm *manifest.Arm
	// Shared reports whether both arms have a file of this name in their workspace, and the same one.
	Shared func(name string) bool
	// Varying names the files that are not the same in all the group's tasks.
	Varying map[string]bool
	// Rewritten says that a program in either arm edits requests, which it may do otherwise for each prompt.
	Rewritten bool
}

// Derive returns how the candidate's requests differ. It finds nothing if an attempt made no request.
func Derive(pair Pair) (derived manifest.Derived) {
	for _, sample := range append(pair.Control[:], pair.Candidate[:]...) {
		if sample.Phrases == nil {
			return derived
		}
	}
	has, lacks := pair.Candidate.beyond(pair.Control), pair.Control.beyond(pair.Candidate)
	// An agent describes its workspace, so this part would differ even for a file that it never reads.
	if pair.Arm.DiffersIn("files", "remove") {
		delete(has, part.Environment)
		delete(lacks, part.Environment)
	}
	paths := slices.Concat(slices.Collect(maps.Keys(has)), slices.Collect(maps.Keys(lacks)))
	slices.SortFunc(paths, func(a, b part.Path) int { return cmp.Compare(a.String(), b.String()) })
	for _, path := range slices.Compact(paths) {
		derived.Parts = append(derived.Parts, manifest.PartChange{Part: nameOf(path), Change: pair.changeOf(path), Incidental: pair.isIncidental(path)})
		// What a hook says, or the agent adds in passing, may depend on the task and the day. So may a README that is imported.
		if pair.Rewritten || path == part.Hooks || path == part.Reminders || path.Kind == part.Instructions && pair.Varying[path.Name] {
			continue
		}
		if phrases := has[path]; phrases != nil {
			derived.Has = append(derived.Has, signOf(path, phrases))
		}
		if phrases := lacks[path]; phrases != nil {
			derived.Lacks = append(derived.Lacks, signOf(path, phrases))
		}
	}
	derived.Parts = append(derived.Parts, pair.later()...)
	return derived
}

// Mirror adds to the control's what a candidate's says of it.
func Mirror(control *manifest.Derived, candidate manifest.Derived) {
	add := func(signs, more []manifest.Sign) []manifest.Sign {
		return append(signs, slices.DeleteFunc(slices.Clone(more), func(sign manifest.Sign) bool { return slices.Contains(signs, sign) })...)
	}
	control.Has, control.Lacks = add(control.Has, candidate.Lacks), add(control.Lacks, candidate.Has)
}

// beyond returns, by part, the phrases that both samples have and neither of the other's.
func (s Samples) beyond(other Samples) map[part.Path][]part.Phrase {
	again, taken := hashesOf(s[1].Phrases), hashesOf(slices.Concat(other[0].Phrases, other[1].Phrases))
	own := map[part.Path][]part.Phrase{}
	for _, phrase := range s[0].Phrases {
		if again[phrase.Hash] && !taken[phrase.Hash] {
			own[phrase.Path], taken[phrase.Hash] = append(own[phrase.Path], phrase), true
		}
	}
	return own
}

func hashesOf(phrases []part.Phrase) map[uint64]bool {
	hashes := make(map[uint64]bool, len(phrases))
	for _, phrase := range phrases {
		hashes[phrase.Hash] = true
	}
	return hashes
}

func (s Samples) hasPart(path part.Path) bool {
	return slices.ContainsFunc(s[0].Phrases, func(phrase part.Phrase) bool { return phrase.Path == path })
}

func (p Pair) changeOf(path part.Path) manifest.Change {
	isSharedFile := path.Kind == part.Instructions && p.Shared(path.Name)
	switch before, after := p.Control.hasPart(path), p.Candidate.hasPart(path); {
	case before == after:
		return manifest.Changed
	case after && isSharedFile:
		return manifest.Uncovered
	case after:
		return manifest.Added
	case isSharedFile:
		return manifest.Hidden
	}
	return manifest.Removed
}

// isIncidental reports whether a part may differ although the arm's own change never arrived.
func (p Pair) isIncidental(path part.Path) bool {
	// There an agent tells the model of a server that is missing.
	if path == part.Reminders && p.Arm.DiffersIn("mcp", "plugins") {
		return true
	}
	isOwn := path.Kind == part.Instructions || path == part.Deferred || strings.HasPrefix(path.Name, part.ServerPrefix)
	return p.Arm.DiffersIn("agent", "command") || p.Arm.DiffersIn("bin", "model", "effort") && !isOwn
}

// later finds what differs once the agent has run the script's commands.
func (p Pair) later() (parts []manifest.PartChange) {
	// apart reports whether both of one arm's figures lie well above both of the other's.
	apart := func(figure func(Sample) int, least int) bool {
		a, b := []int{figure(p.Control[0]), figure(p.Control[1])}, []int{figure(p.Candidate[0]), figure(p.Candidate[1])}
		gap := max(slices.Min(a)-slices.Max(b), slices.Min(b)-slices.Max(a))
		return gap >= max(least, slices.Max(a)/50)
	}
	add := func(name string) {
		parts = append(parts, manifest.PartChange{Part: name, Change: manifest.Later, Incidental: p.isIncidental(part.Path{})})
	}
	// Ids and timings in a result differ by a few bytes.
	const leastBytes = 32
	for i := range min(len(p.Control[0].Results), len(p.Control[1].Results), len(p.Candidate[0].Results), len(p.Candidate[1].Results)) {
		if apart(func(s Sample) int { return s.Results[i] }, leastBytes) {
			add(string(part.ToolResults))
			break
		}
	}
	if apart(func(s Sample) int { return s.Added }, leastBytes) {
		add(part.Hooks.String())
	}
	if apart(func(s Sample) int { return s.Requests }, 1) {
		add("number of requests")
	}
	return parts
}

func nameOf(path part.Path) string {
	return part.Of(path.Kind, string(label.Name(path.Name))).String()
}

// signPhrases is how many phrases stand for a part.
const signPhrases = 3

// signOf picks phrases from all over a part, and short ones only if there are too few others.
func signOf(path part.Path, phrases []part.Phrase) manifest.Sign {
	if whole := slices.DeleteFunc(slices.Clone(phrases), func(phrase part.Phrase) bool { return !phrase.Whole }); len(whole) >= signPhrases {
		phrases = whole
	}
	var picked []string
	for i, count := 0, min(signPhrases, len(phrases)); i < count; i++ {
		picked = append(picked, fmt.Sprintf("%016x", phrases[(2*i+1)*len(phrases)/(2*count)].Hash))
	}
	return manifest.Sign{Part: nameOf(path), Phrases: strings.Join(picked, " ")}
}

// Found returns the signs that a request shows. A cell is dear, so doubt is in its favour: one phrase shows
// a sign that it must have, and it takes all to show one that it must lack.
func Found(derived manifest.Derived, phrases []part.Phrase) (found []label.Label) {
	held := hashesOf(phrases)
	count := func(sign manifest.Sign) (present, all int) {
		for text := range strings.FieldsSeq(sign.Phrases) {
			all++
			if hash, err := strconv.ParseUint(text, 16, 64); err == nil && held[hash] {
				present++
			}
		}
		return present, all
	}
	for _, sign := range derived.Has {
		if present, _ := count(sign); present > 0 {
			found = append(found, sign.ID())
		}
	}
	for _, sign := range derived.Lacks {
		if present, all := count(sign); present == all {
			found = append(found, sign.ID())
		}
	}
	return found
}
