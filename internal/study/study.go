// Package study reads and validates study.yaml and its tasks.
package study

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/price"
	"paircheck/internal/sandbox"
	"paircheck/internal/study/harbor"
	"paircheck/internal/study/litellm"
)

// FileName is what a new study is called.
const FileName = "study.yaml"

// FileIn returns the study that a folder stands for: study.yaml, unless it has only study.yml.
func FileIn(folder string) string {
	return append(existing(folder, FileName, "study.yml"), filepath.Join(folder, FileName))[0]
}

// existing returns the paths of those names that the folder has.
func existing(folder string, names ...string) (found []string) {
	for _, name := range names {
		if path := filepath.Join(folder, name); paths.Exists(path) {
			found = append(found, path)
		}
	}
	return found
}

// Study is a valid study. What depends on the machine, such as keys and programs, is checked later.
type Study struct {
	// File is the path as the user gave it; Dir is its folder, absolute and without links.
	File, Dir   string
	Name        string
	Seed        opt.Value[int64]
	Repetitions int
	// OpenEnded says that a sequential study gives no repetitions, so that Repetitions is only a ceiling.
	OpenEnded bool
	Retries   int
	Canary    bool
	// Redacted is `transcripts: redacted`.
	Redacted bool
	// Sandbox is unknown for `auto`.
	Sandbox opt.Value[sandbox.Level]
	Budget  event.Budget
	// Outage is how long a run waits for its provider. Like the budget, it is not frozen.
	Outage   time.Duration
	Analysis manifest.Analysis
	Prices   price.Table
	Arms     []Arm
	// Tasks holds those that Pick chose.
	Tasks []Task
	Pick  manifest.Pick
	// Skipped names the tasks that Pick.SkipUnsupported passed over.
	Skipped  []string
	Warnings []string
	// Uncapped lets a paid run go without a total, and an attempt without the default attempt_usd.
	// No key sets it: it is for a command whose own contract has no such caps.
	Uncapped bool

	// unpicked are the other tasks, which may be invalid.
	unpicked   []Task
	harbor     harbor.Options
	limits     limits
	priceFiles []litellm.Prices
	// ownPrices holds the models whose rates the study writes out.
	ownPrices map[string]bool
	// taskParents are the folders whose every subfolder is a task.
	taskParents []string
	// settingsFiles are the names that a task's settings may have, in order.
	settingsFiles []string
	// included are the files of settings, prices and gates' scripts.
	included []string
	lines    lines
}

// Pos returns the line of a top-level key, or else the file.
func (s *Study) Pos(key string) problem.Pos { return s.lines.pos(key) }

// lines remembers where keys stood, for problems that show only later. The empty key is the fallback.
type lines map[string]problem.Pos

func (l lines) pos(key string) problem.Pos { return cmp.Or(l[key], l[""]) }

func (l lines) note(node yamlfile.Node, prefix string) {
	for _, entry := range node.Entries() {
		l[prefix+entry.Key()] = entry.Pos()
	}
}

func (l lines) has(key string) bool {
	_, given := l[key]
	return given
}

const (
	maxRepetitions = 10_000
	maxCells       = 1_000_000
)

// Load reads a study from a file, or from a folder that holds one. It reports every problem that it can.
func Load(path string) (*Study, error) { return LoadPicked(path, manifest.Pick{}) }

// LoadPicked is Load for some of a study's tasks. What is wrong with another task is no problem.
func LoadPicked(path string, pick manifest.Pick) (*Study, error) {
	return load(path, pick, nil, "task.yaml", "task.yml")
}

// LoadWithoutYML is LoadPicked as the first release did it, which took a task.yml for one of the checker's files.
func LoadWithoutYML(path string, pick manifest.Pick) (*Study, error) {
	return load(path, pick, nil, "task.yaml")
}

// load takes nil commits for a study as it is written.
func load(path string, pick manifest.Pick, commits *Commits, settingsFiles ...string) (*Study, error) {
	var warnings []string
	if paths.IsFolder(path) {
		if found := existing(path, FileName, "study.yml"); len(found) == 2 {
			warnings = []string{found[1] + " is not read, since " + FileName + " lies beside it"}
		}
		path = FileIn(path)
	}
	if !paths.Exists(path) {
		return nil, problem.At(problem.Pos{File: path}, "no such study", "check the path, or make one with `paircheck init`")
	}
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	s := &Study{
		File: path, Dir: filepath.Dir(paths.Real(path)), Repetitions: 3, Canary: true, Outage: time.Minute, Prices: price.Table{}, ownPrices: map[string]bool{},
		Analysis: manifest.DefaultAnalysis(),
		Warnings: warnings, Pick: pick, settingsFiles: settingsFiles,
		lines: lines{"": {File: path}},
	}
	s.Name = filepath.Base(s.Dir)
	if commits != nil {
		commits.propose(s)
	}
	var defaults, arms []yamlfile.Node
	taskPaths := []taskPath{{"tasks", s.Pos("")}}
	s.lines.note(file.Root, "")
	file.Root.Map(yamlfile.Keys{
		"version":     readVersion,
		"name":        s.readName,
		"tasks":       func(n yamlfile.Node) { taskPaths = readTaskPaths(n) },
		"repetitions": func(n yamlfile.Node) { s.Repetitions = int(n.Int(1, maxRepetitions)) },
		"retries":     func(n yamlfile.Node) { s.Retries = int(n.Int(0, 1)) },
		"seed":        func(n yamlfile.Node) { s.Seed = opt.Of(n.Int(0, math.MaxInt64)) },
		"sandbox":     s.readSandbox,
		"canary":      func(n yamlfile.Node) { s.Canary = n.Bool() },
		"transcripts": func(n yamlfile.Node) { s.Redacted = yamlfile.Choice(n, "full", "redacted") == "redacted" },
		"defaults":    func(n yamlfile.Node) { defaults = append(defaults, n) },
		"arms":        func(n yamlfile.Node) { arms = n.List() },
		"limits":      s.readLimits,
		"analysis":    s.readAnalysis,
		"prices":      s.readPrices,
		"harbor":      s.readHarbor,
	})
	for _, node := range arms {
		s.Arms = append(s.Arms, s.readArm(append(slices.Clip(defaults), node)))
	}
	if commits != nil {
		taskPaths = commits.impose(s, &file.Problems, slices.Concat(defaults, first(arms)), taskPaths)
	}
	// A misspelt key would otherwise be reported again as a missing one.
	if err := file.Problems.Err(); err != nil {
		return nil, err
	}
	s.included = file.Paths
	s.checkArms(&file.Problems)
	s.loadTasks(&file.Problems, taskPaths)
	if err := s.checkPick(); err != nil {
		return nil, errors.Join(file.Problems.Err(), err)
	}
	s.checkHarbor(&file.Problems)
	if commits != nil {
		commits.fitImages(s)
	}
	s.checkContainers(&file.Problems)
	s.checkAnalysis(&file.Problems)
	if file.Problems.Err() == nil {
		if s.Analysis.Design == manifest.Sequential && !s.lines.has("repetitions") {
			s.setCeiling()
		}
		s.checkCombinations(&file.Problems)
	}
	return s, file.Problems.Err()
}

func readVersion(n yamlfile.Node) {
	if n.Text() != "1" {
		n.Fail("this paircheck reads studies of version 1 only", "write `version: 1`, or upgrade paircheck")
	}
}

func (s *Study) readName(n yamlfile.Node) {
	s.Name = readName(n)
	if strings.ContainsAny(s.Name, `/\`) || s.Name == "." || s.Name == ".." {
		n.Fail("the name becomes the run folder's, so it cannot be a path", "use one such as lean-instructions")
	}
}

func readName(n yamlfile.Node) string {
	name := n.Text()
	if strings.TrimSpace(name) == "" || len(name) > 200 || strings.ContainsFunc(name, unicode.IsControl) {
		n.Fail("a name must be one line of at most 200 characters", "use one such as baseline")
	}
	return name
}

func (s *Study) readSandbox(n yamlfile.Node) {
	if level := yamlfile.Choice(n, append([]sandbox.Level{"auto"}, sandbox.Levels()...)...); level != "auto" {
		s.Sandbox = opt.Of(level)
	}
}

// Inputs returns the files and folders that the study is made of. Of a task's repository, only commits are read.
func (s *Study) Inputs() []string {
	inputs := append([]string{s.File}, s.included...)
	for _, task := range s.AllTasks() {
		inputs = append(inputs, task.Dir)
		entries, _ := os.ReadDir(task.Dir) // each may be a link to elsewhere
		for _, entry := range entries {
			inputs = append(inputs, filepath.Join(task.Dir, entry.Name()))
		}
	}
	for _, arm := range s.Arms {
		inputs = append(inputs, arm.Files, arm.Home, arm.Install.Path)
		for _, addon := range slices.Concat(arm.Plugins, arm.Skills) {
			inputs = append(inputs, addon.Folder)
		}
		for _, mount := range arm.Mounts {
			inputs = append(inputs, paths.From(s.Dir, mount))
		}
		for _, program := range slices.Concat([]string{arm.Bin}, first(arm.Settings.Command), first(arm.Proxy.Command)) {
			if strings.Contains(program, "/") {
				inputs = append(inputs, paths.From(s.Dir, program))
			}
		}
	}
	return inputs
}

func first[T any](list []T) []T { return list[:min(1, len(list))] }

// Limits returns the limits of an attempt at a task.
func (s *Study) Limits(task Task) manifest.Limits {
	base := defaultLimits
	if s.Uncapped {
		base.USD = manifest.Cap{}
	}
	return task.limits.over(s.limits.over(base))
}

// Cap refuses a paid run that nothing would stop.
func (s *Study) Cap() error {
	if s.Uncapped || s.Budget.USD.Known() || s.Budget.Tokens.Known() {
		return nil
	}
	return problem.At(s.Pos("limits"), "a paid run needs a cap on what it spends in all",
		"add `limits: {total_usd: 20}` (or total_tokens), or try the study for free with --rehearse")
}

// Keys returns each arm's real key, which is empty where the provider needs none.
func (s *Study) Keys(getenv func(string) string) ([]string, error) {
	keys := make([]string, len(s.Arms))
	var problems problem.List
	for i, arm := range s.Arms {
		var err error
		keys[i], err = arm.key(getenv)
		problems.Add(err)
	}
	return keys, problems.Err()
}
