package mine

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/run/mine/source"
)

// coverage guesses which tests reach a function, by the names that they use. Only a trial shows that they do.
type coverage struct {
	programs []string
	// usedBy maps a word to the programs that have it, and callers to the functions that do.
	usedBy  map[string][]string
	callers map[string][]located
}

type located struct {
	file string
	source.Function
}

func newCoverage(p Project, programs []string, texts map[string]string, functions map[string][]source.Function) coverage {
	c := coverage{usedBy: map[string][]string{}, callers: map[string][]located{}}
	for _, program := range programs {
		if source.LanguageOf(program) == "" {
			continue
		}
		c.programs = append(c.programs, program)
		for word := range wordsOf(p.Read(program)) {
			c.usedBy[word] = append(c.usedBy[word], program)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(functions)) {
		for _, f := range functions[file] {
			for word := range wordsOf(texts[file][f.Start:f.End]) {
				c.callers[word] = append(c.callers[word], located{file, f})
			}
		}
	}
	return c
}

// programsFor returns up to three test programs, those likeliest to reach a function.
func (c coverage) programsFor(file string, f source.Function) []string {
	const most, siblingScore = 3, 4
	language, scores := source.LanguageOf(file), c.scores(located{file, f})
	chosen := slices.DeleteFunc(slices.Clone(c.programs), func(program string) bool { return source.LanguageOf(program) != language })
	// Go compiles a package's tests together, so more of them cost little.
	beside := slices.DeleteFunc(slices.Clone(chosen), func(program string) bool { return path.Dir(program) != path.Dir(file) })
	inPackage := language == source.Go && len(beside) > 0
	if inPackage {
		chosen = beside
	}
	for _, program := range chosen {
		if subject(program) == subject(file) {
			scores[program] += siblingScore
		}
		if naming := c.usedBy[f.ShortName()]; len(naming) <= most && slices.Contains(naming, program) {
			scores[program] += siblingScore
		}
		scores[program] *= 1 + float64(sharedFolders(program, file))/2
	}
	slices.SortStableFunc(chosen, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	chosen = chosen[:min(most, len(chosen))]
	if len(chosen) > 0 && !inPackage {
		best := scores[chosen[0]]
		chosen = slices.DeleteFunc(chosen, func(program string) bool { return best == 0 || scores[program] < 0.5*best })
	}
	slices.Sort(chosen)
	return chosen
}

// scores gives a program points for naming the function, and fewer for each step up its callers. A rare name counts most.
func (c coverage) scores(start located) map[string]float64 {
	const deepest, decay, commonCallers = 6, 0.5, 8
	scores, counted, visited := map[string]float64{}, map[string]bool{}, map[located]bool{start: true}
	level, weight := []located{start}, 1.0
	for range deepest {
		var next []located
		for _, f := range level {
			names := strings.Split(strings.ReplaceAll(f.Name, "#", ""), ".")
			for _, name := range names {
				for _, program := range c.usedBy[name] {
					if !counted[name] {
						scores[program] += weight * math.Log1p(float64(len(c.programs))/float64(len(c.usedBy[name]))) / math.Sqrt(float64(len(level)))
					}
				}
				counted[name] = true
			}
			called := names[len(names)-1]
			if strings.HasPrefix(called, "__") || called == "constructor" {
				called = names[0]
			}
			for _, caller := range c.callers[called] {
				if !visited[caller] && (caller.file == f.file || len(c.callers[called]) <= commonCallers) {
					visited[caller], next = true, append(next, caller)
				}
			}
		}
		level, weight = next, weight*decay
	}
	return scores
}

var testAffix = lazy.Regexp(`^(?:test_)?_*(.*?)(?:[._-](?:test|spec))?\.\w+$`)

// subject returns what a file is about: parser, for both parser.py and test_parser.py.
func subject(file string) string {
	name := firstGroup(testAffix(), path.Base(file))
	if name == "index" || name == "init__" {
		name = path.Base(path.Dir(file))
	}
	return strings.ToLower(name)
}

func sharedFolders(a, b string) (n int) {
	others := strings.Split(path.Dir(b), "/")
	for folder := range strings.SplitSeq(path.Dir(a), "/") {
		if slices.Contains(others, folder) {
			n++
		}
	}
	return n
}

// withCompanions adds the Go tests that would not compile without some programs.
func (c coverage) withCompanions(programs []string) []string {
	return slices.DeleteFunc(slices.Clone(c.programs), func(other string) bool {
		return !slices.ContainsFunc(programs, func(program string) bool {
			return program == other || path.Ext(other) == ".go" && path.Dir(program) == path.Dir(other)
		})
	})
}
