package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/analysis/direct"
	"paircheck/internal/analysis/validity"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/rehearsal"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

// Replay drives each arm's agent with the replies that a run's control got.
func Replay(ctx context.Context, s *study.Study, source *inspect.Source, options Options) (direct.Estimate, error) {
	attempts, tasks := recordedAttempts(source.Run, s, options.Tasks)
	traces := map[*history.Attempt]trace.Trace{}
	err := source.Traces(attempts, func(attempt *history.Attempt, read trace.Trace) { traces[attempt] = read })
	if err = cmp.Or(err, checkReplayable(source, attempts, len(tasks), len(traces))); err != nil {
		return direct.Estimate{}, err
	}
	b, err := newBench(ctx, s, tasks, options)
	if err != nil {
		return direct.Estimate{}, err
	}
	defer b.Close()
	result := direct.New(options.Design, nil)
	for _, task := range b.Manifest.Tasks {
		result.Tasks = append(result.Tasks, task.Name)
	}
	if source.Run.Manifest.Rehearsal {
		result.Note("The run is a rehearsal: a script stood in for the model, so its attempts are not typical.")
	}
	options.Progress(fmt.Sprintf("Replaying %s in %s.", phrase.Count(len(attempts), "attempt"), phrase.Count(len(s.Arms), "arm")))

	replays := make([][]direct.Replay, len(s.Arms))
	for arm := range replays {
		replays[arm] = make([]direct.Replay, len(attempts))
	}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(options.Parallel)
	for i, recorded := range attempts {
		for arm := range s.Arms {
			group.Go(func() error {
				replayed, seen, err := b.replay(ctx, recorded, traces[recorded], arm)
				if err != nil {
					return err
				}
				mutex.Lock()
				defer mutex.Unlock()
				replays[arm][i] = replayed
				if seen != nil {
					hookFaults(s.Arms[arm].Name, seen.Receipt, result.Note)
				}
				options.Progress(fmt.Sprintf("%s, %s: %s", recorded.Cell.Task.Name, s.Arms[arm].Name, cmp.Or(replayed.Departure, "followed")))
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return direct.Estimate{}, err
	}
	slices.Sort(result.Notes)
	noteEffort(&b.Manifest, result.Note)
	result.CompareReplays(options.Design, replays)
	return result, nil
}

// recordedAttempts returns the attempts that count in the control's valid cells, on up to so many tasks, and those of
// their tasks that the study has.
func recordedAttempts(run *history.Run, s *study.Study, most int) (attempts []*history.Attempt, tasks []study.Task) {
	var names []string
	for _, recorded := range run.Cells {
		if recorded.Arm.Name != run.Manifest.Arms[0].Name {
			continue
		}
		if judged, _ := validity.Judge(run, recorded); judged.Status == cell.Valid {
			attempts, names = append(attempts, report.CountedAttempts(run, recorded)...), append(names, recorded.Task.Name)
		}
	}
	tasks = spread(slices.DeleteFunc(slices.Clone(s.Tasks), func(task study.Task) bool { return !slices.Contains(names, task.Name) }), cmp.Or(most, math.MaxInt))
	if most > 0 && len(tasks) > 0 {
		attempts = slices.DeleteFunc(attempts, func(attempt *history.Attempt) bool {
			return !slices.ContainsFunc(tasks, func(task study.Task) bool { return task.Name == attempt.Cell.Task.Name })
		})
	}
	return attempts, tasks
}

func checkReplayable(source *inspect.Source, attempts []*history.Attempt, tasks, traces int) error {
	m := &source.Run.Manifest
	refuse := func(cause, fix string) error { return problem.At(problem.Pos{File: source.Path}, cause, fix) }
	const another = "replay another run, or leave out --replay"
	switch {
	case m.Transcripts == manifest.Redacted:
		return refuse("the run is redacted, so it kept none of the model's replies", another)
	case m.Arms[0].MeterOff:
		return refuse("the run's control had the meter off, so none of its replies was recorded", another)
	case len(attempts) == 0:
		return refuse("the run's control has no valid cell", another)
	case !slices.ContainsFunc(attempts, func(attempt *history.Attempt) bool { return attempt.Trace() != "" }):
		return refuse("an earlier release recorded this run, and kept none of the model's replies", another)
	case traces == 0:
		return refuse("the model's replies are withheld or damaged here", "name the run's folder, or a bundle that was exported --with-text")
	case tasks == 0:
		return refuse("none of the run's tasks is in the study", "name a run of the same tasks")
	}
	return nil
}

// replay returns no outcome for an attempt that cannot be started.
func (b *bench) replay(ctx context.Context, recorded *history.Attempt, read trace.Trace, arm int) (direct.Replay, *runner.MemorySink, error) {
	was := recorded.Cell.Task
	task := slices.IndexFunc(b.Manifest.Tasks, func(task manifest.Task) bool { return task.Name == was.Name && task.Workspace == was.Workspace })
	if task < 0 {
		return direct.Replay{Departure: direct.TaskChanged}, nil, nil
	} else if !isWhole(recorded, read) {
		return direct.Replay{Departure: direct.NotRecorded}, nil, nil
	}
	p := newPlayer(recorded, read)
	seen, err := b.play(ctx, b.spec(task, arm, len(read.Steps)+fewRequests), rehearsal.Script{Recorded: p.answer}, attempt.Link{Placed: p.placed})
	if err != nil {
		return direct.Replay{}, nil, err
	}
	if why := p.verdict(seen.Receipt, arm == 0); why != "" {
		return direct.Replay{Departure: why}, seen, nil
	}
	replayed := direct.Replay{Cost: direct.Reprice(p.played, b.Manifest.Prices.Table())}
	if main := slices.IndexFunc(p.played, func(request direct.Replayed) bool { return request.Recorded.Request.Role == event.Main }); main >= 0 {
		replayed.Caching = p.played[main].Now.Caching
	}
	return replayed, seen, nil
}
