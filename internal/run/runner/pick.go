package runner

import (
	"cmp"
	"fmt"
	"slices"

	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
)

// checkPick refuses to resume a run with other tasks, where --task and --tag are the cause. It comes before any setup is run.
func (p *Prepared) checkPick() error {
	if p.earlier == nil || p.correctable() {
		return nil
	}
	frozen := p.earlier.Manifest
	was, now := frozen.Pick.Flags(), p.study.Pick.Flags()
	if was == now || slices.Equal(frozen.TaskNames(), p.study.TaskNames()) {
		return nil
	}
	const neither = "no --task or --tag"
	return problem.At(problem.Pos{File: string(p.Folder)},
		fmt.Sprintf("this run began with %s (%s), and this command picks other tasks, with %s (%s)",
			cmp.Or(was, neither), phrase.Count(len(frozen.Tasks), "task"), cmp.Or(now, neither), phrase.Count(len(p.study.Tasks), "task")),
		"resume it with "+cmp.Or(was, neither)+", or start a new run with another --out")
}
