// Package agentlog profiles the logs that Claude Code and Codex keep of a user's own sessions. It only reads them.
package agentlog

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
)

type Options struct {
	// Since leaves out earlier replies.
	Since time.Time
	// Prices go over the built-in ones.
	Prices price.Table
}

// Logs is what some logs come to.
type Logs struct {
	// Arms has one for each agent, and another for its replies that have no price.
	Arms  []profile.Arm
	Notes []string
	// Files counts those that were read, and Earlier the replies that Since left out.
	Files, Earlier int
	// Unreadable names each file or folder that could not be read to its end, with the reason.
	Unreadable []string
}

type reader struct {
	files         []string
	claude, codex *books
	// origins holds each Codex thread's.
	origins map[string]string
}

// Read profiles the logs among some files and folders.
func Read(sources []string, options Options) Logs {
	prices := &dailyPrices{price.BuiltinList(), options.Prices, map[int64]price.Table{}, map[string]price.Table{}}
	r := &reader{claude: newBooks(options, prices), codex: newBooks(options, prices), origins: map[string]string{}}
	var logs Logs
	r.files, logs.Unreadable = find(sources)
	var session *claudeSession
	var thread *codexThread
	var damaged []string
	file, damagedLines := "", 0
	eachBatch(r.files, math.MaxInt64, func(b *batch) {
		if b.file != file {
			file, session, thread = b.file, r.nextSession(session, file, b.file), r.newCodexThread()
		}
		if b.err != nil {
			logs.Unreadable = append(logs.Unreadable, fmt.Sprintf("%s (%v)", file, b.err))
		}
		if b.damaged > 0 {
			damagedLines, damaged = damagedLines+b.damaged, append(damaged, file)
		}
		for _, l := range b.lines {
			if l.kind < codexMeta {
				session.take(l)
			} else {
				thread.take(l)
			}
		}
	})
	r.nextSession(session, file, "")
	r.claude.billEchoes()
	r.claude.billUnlogged()
	logs.Files, logs.Earlier = len(r.files), r.claude.earlier+r.codex.earlier
	logs.add("claude", r.claude)
	logs.add("codex", r.codex)
	if damagedLines > 0 {
		logs.note("Left out: %s cut off or damaged, in %s.", phrase.Count(damagedLines, "line"), problem.Some(slices.Compact(damaged)))
	}
	if len(logs.Unreadable) > 0 {
		logs.note("Left out, in whole or in part, because it cannot be read: %s.", problem.Some(logs.Unreadable))
	}
	return logs
}

// nextSession ends a file, and returns the session that the next one belongs to.
func (r *reader) nextSession(session *claudeSession, ended, file string) *claudeSession {
	if session != nil {
		session.endFile(ended)
	}
	if session.follows(file) {
		return session
	}
	return &claudeSession{books: r.claude, folder: folderOf(file), places: map[uint64]place{}}
}

func (r *reader) newCodexThread() *codexThread {
	t := &codexThread{reader: r, context: &profile.Context{}, opening: []part.Block{{Path: part.Opening, Unseen: true}}}
	t.context.Add(t.opening...)
	return t
}

func (l *Logs) note(format string, values ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, values...))
}

func (l *Logs) add(agent string, b *books) {
	priced, unpriced := b.priced.Account(max(1, b.sessions)), b.unpriced.Account(max(1, b.sessions))
	arm := profile.Arm{Name: agent, Unit: profile.Session, From: b.first, To: b.last}
	if priced.Requests > 0 {
		arm.Account = priced
		l.Arms = append(l.Arms, arm)
		arm.Name, arm.Remainder = agent+" (no price)", unpriced.Spend.Tokens < priced.Spend.Tokens/10
		unpriced.Units = 0 // its sessions are among the others
	}
	if unpriced.Requests > 0 {
		arm.Account = unpriced
		l.Arms = append(l.Arms, arm)
		l.note("There is no price for %s, so %s shows tokens only. Name a LiteLLM price file with --prices.",
			phrase.Join(slices.Sorted(maps.Keys(b.unpricedModels)), ", "), arm.Name)
	}
	if b.unfinished > 0 {
		l.note("The logs of %s give the output of %s as it stood when they began, so the real output is higher.", agent, phrase.Count(b.unfinished, "reply"))
	}
	if b.unloggedCompactions > 0 && priced.Requests+unpriced.Requests > 0 {
		l.note("The logs of %s do not say what it cost to write the summary in %s, so that is missing.", agent, phrase.Count(b.unloggedCompactions, "compaction"))
	}
}
