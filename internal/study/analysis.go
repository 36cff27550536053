package study

import (
	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
)

func (s *Study) readAnalysis(n yamlfile.Node) {
	a := &s.Analysis
	s.lines.note(n, "analysis.")
	n.Map(yamlfile.Keys{
		"metric":       func(n yamlfile.Node) { a.Metric = yamlfile.Choice(n, metric.All()...) },
		"scope":        func(n yamlfile.Node) { a.Scope = yamlfile.Choice(n, manifest.Scopes()...) },
		"design":       func(n yamlfile.Node) { a.Design = yamlfile.Choice(n, manifest.Designs()...) },
		"question":     func(n yamlfile.Node) { a.Question = yamlfile.Choice(n, manifest.Questions()...) },
		"looks":        func(n yamlfile.Node) { a.Looks = n.Bool() },
		"review":       func(n yamlfile.Node) { a.Review = n.Bool() },
		"margin":       func(n yamlfile.Node) { a.Margin = n.Float(0, manifest.MaxMargin) },
		"spend_margin": func(n yamlfile.Node) { a.SpendMargin = opt.Of(n.Float(0, manifest.MaxSpendMargin)) },
		"method": func(n yamlfile.Node) {
			a.Method = manifest.Method(n.Int(int64(manifest.FirstMethod), int64(manifest.LatestMethod)))
		},
	})
	*a = a.Asking(a.Question)
}

// NamesMethod reports whether the study asks for a method, and so does not leave it to the run that it resumes.
func (s *Study) NamesMethod() bool { return s.lines.has("analysis.method") }

func (s *Study) checkAnalysis(problems *problem.List) {
	a := s.Analysis
	refuse := func(applies bool, key, cause, fix string) {
		if applies {
			problems.At(s.Pos("analysis."+key), cause, fix)
		}
	}
	sequential := a.Design == manifest.Sequential
	refuse(a.Looks && sequential, "looks", "a sequential design has its own looks, one at each tenth", "remove `looks`")
	refuse(a.Looks && !sequential && a.Scope == manifest.ScopeSuite, "looks",
		"a run that stops at a look has not run the whole suite", "use `scope: tasks`, or `design: sequential` in place of `looks`")
	refuse(sequential && a.Method == manifest.FirstMethod, "method", "method 1 has no sequential design", "remove `method` or `design`")
	refuse(a.SpendMargin.Known() && a.Question == manifest.Saving, "spend_margin",
		"the question `saving` has no spend_margin: spend must fall", "remove it, or ask `question: no_worse` or `question: better`")
	refuse(a.Review && s.Redacted, "review", "a redacted run keeps no output to review", "remove `review` or `transcripts: redacted`")
}

// setCeiling gives a study whose budget is its size a schedule that the budget will seldom reach the end of.
func (s *Study) setCeiling() {
	const leastRounds, leastPairs = 10, 1000
	s.OpenEnded, s.Repetitions = true, max(1, min(s.rounds(leastRounds, leastPairs), maxCells/(len(s.Tasks)*len(s.Arms))))
}

// MakeSequential turns a study of a fixed size into one whose budget is its size.
func (s *Study) MakeSequential() {
	if s.Analysis.Design != manifest.Sequential {
		s.Analysis.Design, s.Analysis.Looks, s.Analysis.Method = manifest.Sequential, false, manifest.LatestMethod
		s.setCeiling()
	}
}

func (s *Study) rounds(least, pairs int) int { return max(least, (pairs+len(s.Tasks)-1)/len(s.Tasks)) }

// RepetitionsFor returns the length of a run's schedule. Nobody wants to wait for a rehearsal to spend a whole budget.
func (s *Study) RepetitionsFor(rehearsal bool) int {
	const rehearsedPairs = 100
	switch {
	case !s.OpenEnded || !rehearsal && s.Budget != (event.Budget{}):
		return s.Repetitions
	case s.Analysis.Scope == manifest.ScopeSuite:
		return s.rounds(2, rehearsedPairs)
	}
	return s.rounds(1, min(rehearsedPairs, 3*len(s.Tasks)))
}
