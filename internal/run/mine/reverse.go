package mine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/gitrepo"
	"paircheck/internal/run/mine/source"
)

const (
	reversedPrefix = "fix-"
	// A fix is small, and few older ones still apply.
	maxFixFiles, maxFixLines, maxFixAge = 3, 80, 1000
)

var fixWord = lazy.Regexp(`(?i)\b(?:fix(?:e[sd])?|bug|bugfix|correct|handle|prevent|avoid|regression|crash)\b`)

// fixes returns the past fixes that can still be reversed, the newest first.
func (k *maker) fixes(ctx context.Context, functions map[string][]source.Function) (edits []*edit, err error) {
	for _, logged := range k.history[:min(maxFixAge, len(k.history))] {
		if len(logged.Parents) != 1 {
			continue
		}
		// A shallow or partial clone has fewer fixes.
		if e, _ := k.fix(ctx, logged, functions); e != nil {
			edits = append(edits, e)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return edits, nil
}

// fix returns nil for a commit that is none, or no longer applies.
func (k *maker) fix(ctx context.Context, logged gitrepo.Commit, functions map[string][]source.Function) (*edit, error) {
	changes, err := k.repository.Changes(ctx, logged.Parents[0], logged.Hash)
	parts, prompt := splitChanges(k.layout, changes), Prompt(logged.Message, k.people)
	subject, _, _ := strings.Cut(prompt, "\n")
	isGone := func(file string) bool { return k.texts[file] == "" }
	if err != nil || len(parts.code) == 0 || len(parts.code) > maxFixFiles || len(parts.newCode) > 0 || slices.ContainsFunc(parts.code, isGone) ||
		prompt == "" || len(parts.tests) == 0 && !fixWord().MatchString(subject) {
		return nil, err
	}
	name := taskName(logged.Hash, prompt)
	e := &edit{outcome: Outcome{Commit: logged.Hash, Task: reversedPrefix + name}, tag: reversedFix, file: parts.code[0]}
	texts, seen, most := map[string]string{}, change{prompt: prompt}, 0
	for _, file := range parts.code {
		before, beforeErr := k.repository.File(ctx, logged.Parents[0], file)
		after, afterErr := k.repository.File(ctx, logged.Hash, file)
		if beforeErr != nil || afterErr != nil {
			return nil, nil //nolint:nilerr // the commit deleted the file
		}
		reversed, fixed, applies := reverse(k.texts[file], string(before), string(after))
		if !applies {
			return nil, nil
		}
		texts[file], seen.before, seen.code = reversed, seen.before+reversed, seen.code+udiff.Unified("", "", reversed, k.texts[file])
		for _, place := range fixed {
			if len(place.added) > len(e.original) {
				e.original = place.added
			}
			for _, f := range functions[file] {
				if shared := min(f.End, place.End) - max(f.Start, place.Start); shared > most {
					e.file, e.function, e.outcome.Function, most = file, f, unit(file, f), shared
				}
			}
		}
	}
	if lines := len(codeLines(seen.code, '+')) + len(codeLines(seen.code, '-')); lines == 0 || lines > maxFixLines {
		return nil, nil
	}
	e.prompt, e.texts = prompt, func() map[string]string { return texts }
	e.tests = preferQuick(slices.DeleteFunc(k.layout.testPrograms(parts.tests), func(file string) bool { return k.newest.tree[file].Hash == "" }))
	seen.tests = k.newest.texts(e.tests)
	switch {
	case paths.IsFolder(filepath.Join(k.Out, name)):
		e.outcome.Dropped = Duplicate
	case seen.spellsOut():
		e.outcome.Dropped = SpelledOut
	case k.DropFlagged && isThin(prompt):
		e.outcome.Dropped = Flagged
	}
	return e, nil
}

// place is where a part of a fix lies in a text, with the lines that it added.
type place struct {
	Start, End int
	added      string
}

// reverse undoes in a text the change from before to after, and says where that was. Each part of it must be there
// exactly once, with the lines around it.
func reverse(text, before, after string) (_ string, fixed []place, applies bool) {
	const context = 2
	ending := strings.NewReplacer("\r\n", "\n")
	before, after = ending.Replace(before), ending.Replace(after)
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), context)
	if err != nil {
		return "", nil, false
	}
	if strings.Contains(text, "\r\n") {
		ending = strings.NewReplacer("\n", "\r\n")
	}
	var edits []udiff.Edit
	for _, hunk := range diff.Hunks {
		var was, is, added string
		for _, line := range hunk.Lines {
			if line.Kind != udiff.Insert {
				was += ending.Replace(line.Content)
			} else {
				added += line.Content
			}
			if line.Kind != udiff.Delete {
				is += ending.Replace(line.Content)
			}
		}
		start := strings.Index("\n"+text, "\n"+is)
		if strings.Count("\n"+text, "\n"+is) != 1 {
			return "", nil, false
		}
		fixed, edits = append(fixed, place{start, start + len(is), added}), append(edits, udiff.Edit{Start: start, End: start + len(is), New: was})
	}
	reversed, err := udiff.Apply(text, edits)
	return reversed, fixed, err == nil
}
