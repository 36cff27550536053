package freeze

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/tree"
)

// Changes names how the study differs from the one frozen earlier, whose inputs are in stored.
// It compares the stored forms member by member, so no field of a manifest can change unnoticed.
func (f *Frozen) Changes(earlier manifest.Manifest, stored tree.Reader) []string {
	c := comparison{before: stored, after: f.Inputs, specs: map[string][]string{}}
	now := f.Manifest
	keys := differingMembers(earlier, now)
	for _, key := range keys {
		if !slices.Contains([]string{"arms", "tasks", "blocks"}, key) {
			c.add("the study's " + key)
		}
	}
	armName, taskName := func(a manifest.Arm) string { return a.Name }, func(t manifest.Task) string { return t.Name }
	sameArms := sameNames(&c, "arm", earlier.Arms, now.Arms, armName)
	if sameArms {
		for i, arm := range now.Arms {
			c.arm(earlier.Arms[i], arm)
		}
	}
	if sameNames(&c, "task", earlier.Tasks, now.Tasks, taskName) && sameArms {
		for i, task := range now.Tasks {
			c.task(earlier.Tasks[i], task, now.Arms)
		}
		c.addSpecs(len(now.Tasks))
	}
	if len(c.changes) == 0 && len(keys) > 0 {
		c.add("the study's " + strings.Join(keys, ", "))
	}
	return c.changes
}

type comparison struct {
	before, after tree.Reader
	changes       []string
	// specs maps a change in an arm's specs to the tasks that have it, so that one edit is one line.
	specs map[string][]string
}

func (c *comparison) add(change string) { c.changes = append(c.changes, change) }

func sameNames[T any](c *comparison, kind string, before, after []T, name func(T) string) bool {
	names := func(items []T) (names []string) {
		for _, item := range items {
			names = append(names, name(item))
		}
		return names
	}
	old, now, count := names(before), names(after), len(c.changes)
	for _, name := range now {
		if !slices.Contains(old, name) {
			c.add(fmt.Sprintf("%s %q was added", kind, name))
		}
	}
	for _, name := range old {
		if !slices.Contains(now, name) {
			c.add(fmt.Sprintf("%s %q was removed", kind, name))
		}
	}
	if len(c.changes) == count && !slices.Equal(old, now) {
		c.add(fmt.Sprintf("the order of the %ss", kind))
	}
	return len(c.changes) == count
}

func (c *comparison) arm(before, after manifest.Arm) {
	trees := map[string][2]digest.Hash{"files": {before.Files, after.Files}, "home": {before.Home, after.Home}, "mounts": {before.Mounts, after.Mounts}}
	for _, key := range differingMembers(before, after) {
		// These follow from other keys. If nothing else has changed, they are named last.
		if key == "canary" && (before.Canary == nil || after.Canary == nil || before.Canary.Spec.Prompt != after.Canary.Spec.Prompt) ||
			!slices.Contains([]string{"canary", "differences", "route"}, key) {
			c.add(fmt.Sprintf("arm %q: %s%s", after.Name, key, c.files(trees[key])))
		}
	}
}

func (c *comparison) task(before, after manifest.Task, arms []manifest.Arm) {
	trees := map[string][2]digest.Hash{
		"workspace": {before.Workspace, after.Workspace}, "checker": {before.Checker, after.Checker}, "hidden": {before.Hidden, after.Hidden},
	}
	for _, key := range differingMembers(before, after) {
		if key != "specs" {
			c.add(fmt.Sprintf("task %q: %s%s", after.Name, key, c.files(trees[key])))
		}
	}
	for i, spec := range after.Specs {
		for _, key := range c.specKeys(before.Specs[i], spec) {
			change := fmt.Sprintf("arm %q: %s", arms[i].Name, key)
			c.specs[change] = append(c.specs[change], after.Name)
		}
	}
}

func (c *comparison) specKeys(before, after manifest.Spec) []string {
	var keys []string
	for _, key := range differingMembers(before, after) {
		switch key {
		case "limits":
			for _, limit := range differingMembers(before.Limits, after.Limits) {
				keys = append(keys, "limits."+limit)
			}
		case "recipe":
			old, oldErr := c.before.Read(before.Recipe)
			now, nowErr := c.after.Read(after.Recipe)
			if oldErr != nil || nowErr != nil {
				keys = append(keys, "settings")
			} else {
				keys = append(keys, differingMembers(jsontext.Value(old), jsontext.Value(now))...)
			}
		default:
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *comparison) addSpecs(tasks int) {
	for _, change := range slices.Sorted(maps.Keys(c.specs)) {
		if names := c.specs[change]; len(names) == tasks && tasks > 1 {
			c.add(change)
		} else {
			c.add(fmt.Sprintf("%s, for task %s", change, problem.Some(names)))
		}
	}
}

func (c *comparison) files(hashes [2]digest.Hash) string {
	if names := changedFiles(c.before, c.after, hashes[0], hashes[1]); len(names) > 0 {
		return " (" + problem.Some(names) + ")"
	}
	return ""
}

// changedFiles names the files that differ between two trees, if both are at hand.
func changedFiles(oldBlobs, newBlobs tree.Reader, old, now digest.Hash) []string {
	before, beforeErr := tree.Load(oldBlobs, old)
	after, afterErr := tree.Load(newBlobs, now)
	if beforeErr != nil || afterErr != nil {
		return nil
	}
	return slices.DeleteFunc(tree.Differences(before, after), func(name string) bool {
		return before[name].Kind == tree.Folder || after[name].Kind == tree.Folder
	})
}

// differingMembers returns the JSON members in which two values differ.
func differingMembers[T any](before, after T) []string {
	members := func(value T) (members map[string]jsontext.Value) {
		data, _ := json.Marshal(value, json.Deterministic(true)) // both were encoded when they were frozen
		_ = json.Unmarshal(data, &members)
		return members
	}
	old, now := members(before), members(after)
	keys := slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(now)))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return bytes.Equal(old[key], now[key]) })
}
