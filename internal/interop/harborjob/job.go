// Package harborjob reads the results of Harbor's jobs.
package harborjob

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/analysis/verdict"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/report/board"
)

const maxResultBytes = 256 << 20

// trial is a trial's folder, finished or not.
type trial struct {
	result trialResult
	cell   board.Cell
}

// ReadJobs reads a job, a folder of jobs, or one trial. It returns nothing if there is no trial.
func ReadJobs(path string) ([]board.Entry, error) {
	if only, found := readTrial(path); found && only.result.identified() {
		return entriesOf(path, []trial{only}), nil
	}
	return readJobs(path, true)
}

func readJobs(path string, descend bool) (entries []board.Entry, err error) {
	children, err := os.ReadDir(path)
	if err != nil {
		return nil, problem.At(problem.Pos{File: path}, "cannot be read: "+errors.Unwrap(err).Error(), "check the folder's permissions")
	}
	var trials []trial
	for _, child := range children {
		folder := filepath.Join(path, child.Name())
		if !paths.IsFolder(folder) {
			continue
		}
		// A job has a result.json and a config.json too, but they name no task.
		t, found := readTrial(folder)
		if descend && !t.result.identified() {
			inner, err := readJobs(folder, false)
			if err != nil {
				return nil, err
			}
			entries, found = append(entries, inner...), found && len(inner) == 0
		}
		if found {
			trials = append(trials, t)
		}
	}
	if !slices.ContainsFunc(trials, func(t trial) bool { return t.result.identified() }) {
		return entries, nil
	}
	return append(entries, entriesOf(path, trials)...), nil
}

func (t *trialResult) identified() bool { return t.TaskName != "" || t.Config.TrialName != "" }

func readJSON[T trialResult | trialConfig](path string) (value T, err error) {
	data, err := textfile.Read(path, maxResultBytes)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

func readTrial(folder string) (t trial, found bool) {
	source := filepath.Join(folder, "result.json")
	_, err := os.Lstat(source)
	unfinished := errors.Is(err, fs.ErrNotExist)
	t.result, err = readJSON[trialResult](source)
	if err == nil {
		err = t.result.validate()
	}
	if err == nil {
		t.cell = t.result.cell()
		t.cell.Source = source
		return t, true
	}
	if config, err := readJSON[trialConfig](filepath.Join(folder, "config.json")); err == nil && config.TrialName != "" {
		t.result.Config = config
	}
	task, _, _ := strings.Cut(filepath.Base(folder), "__")
	t.cell = board.Cell{Cell: cell.Cell{Task: cmp.Or(t.result.TaskName, t.result.Config.taskName(), task), Status: cell.Absent}, Source: source}
	if unfinished {
		return t, t.result.identified()
	}
	t.cell.Status, t.cell.Reasons, t.cell.Attempts, t.cell.Detail = cell.Invalid, []cell.Reason{board.Malformed}, 1, err.Error()
	return t, true
}

// entriesOf makes an entry of each setup. Trials have no repetition number, so they are numbered as they started.
func entriesOf(job string, trials []trial) (entries []board.Entry) {
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.result.StartedAt, b.result.StartedAt) })
	fullName := map[string]string{}
	for _, t := range trials {
		if t.result.TaskName != "" {
			fullName[t.result.Config.taskName()] = t.result.TaskName
		}
	}
	// Only a finished trial names the agent's version, so an unfinished one joins a finished one with the same setup.
	var groups [][]trial
	for _, finished := range []bool{true, false} {
		for _, t := range trials {
			if (t.cell.Detail == "" && t.cell.Status != cell.Absent) != finished {
				continue
			}
			if t.result.TaskName == "" {
				t.cell.Task = cmp.Or(fullName[t.cell.Task], t.cell.Task)
			}
			setup := t.result.Config.setup()
			i := slices.IndexFunc(groups, func(group []trial) bool {
				first := &group[0].result
				if finished {
					return first.AgentInfo == t.result.AgentInfo && first.Config.setup() == setup
				}
				return first.Config.setup() == setup || len(groups) == 1 && setup == trialConfig{}.setup()
			})
			if i < 0 {
				i, groups = len(groups), append(groups, nil)
			}
			groups[i] = append(groups[i], t)
		}
	}
	for _, group := range groups {
		entries = append(entries, entryOf(job, group))
	}
	disambiguate(entries, groups)
	return entries
}

// disambiguate tells a job's setups of one agent and model apart: by the agent's version, and else by one of their trials.
// Settings can hold secrets, so none is shown.
func disambiguate(entries []board.Entry, groups [][]trial) {
	for _, suffix := range []func(*trial) string{
		func(t *trial) string { return t.result.AgentInfo.Version },
		func(t *trial) string { return "as in " + filepath.Base(filepath.Dir(t.cell.Source)) },
	} {
		suffixes := map[string][]string{}
		for i, entry := range entries {
			suffixes[entry.Name] = append(suffixes[entry.Name], suffix(&groups[i][0]))
		}
		for i := range entries {
			own := suffix(&groups[i][0])
			if own != "" && slices.ContainsFunc(suffixes[entries[i].Name], func(other string) bool { return other != own }) {
				entries[i].Name += " " + own
			}
		}
	}
}

func entryOf(job string, trials []trial) board.Entry {
	first := &trials[0].result
	agent := cmp.Or(first.AgentInfo.Name, first.Config.Agent.Name, first.Config.Agent.ImportPath, "unknown agent")
	entry := board.Entry{
		Name: agent, Arm: agent, Model: cmp.Or(first.AgentInfo.Model.Name, first.Config.Agent.Model), Source: job, Evidence: verdict.Imported,
		Scripted: agent == "oracle" || agent == "nop", Versions: map[string]board.Version{},
	}
	if entry.Model != "" {
		entry.Name += "/" + entry.Model
	}
	repetitions, checksums, timeouts := map[string]int{}, map[string][]string{}, 0
	for _, t := range trials {
		t.cell.Repetition = repetitions[t.cell.Task]
		repetitions[t.cell.Task]++
		entry.Cells, entry.Unfinished = append(entry.Cells, t.cell), entry.Unfinished || t.cell.Status == cell.Absent
		if t.result.Checksum != "" && t.cell.Status != cell.Invalid {
			checksums[t.cell.Task] = append(checksums[t.cell.Task], t.result.Checksum)
		}
		if t.cell.Status == cell.Valid && t.result.timedOut() {
			timeouts++
		}
	}
	// A task that changed during the job matches only a row that ran the same versions of it.
	for task, all := range checksums {
		slices.Sort(all)
		entry.Versions[task] = board.Version{Scheme: "harbor", Digest: strings.Join(slices.Compact(all), " ")}
	}
	if timeouts > 0 {
		entry.Notes = []string{fmt.Sprintf("the agent timed out in %d of its trials, and may have spent more there than was recorded.", timeouts)}
	}
	return entry
}
