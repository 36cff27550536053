package estimate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"paircheck/internal/analysis/direct"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/provider/rehearsal"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/runner"
	"paircheck/internal/study"
)

const (
	fewTasks = 3
	// patience is by when the default number of tasks should be done. Some agents take 15 seconds to start.
	patience = 40 * time.Second
	// fewRequests is enough for one tool call, and the side calls around it.
	fewRequests = 8
)

// Requests compares what the arms send on a few tasks, up to and after one tool call.
func Requests(ctx context.Context, s *study.Study, typical direct.Typical, options Options) (direct.Estimate, error) {
	began := time.Now()
	b, err := newBench(ctx, s, spread(s.Tasks, cmp.Or(options.Tasks, fewTasks)), options)
	if err != nil {
		return direct.Estimate{}, err
	}
	defer b.Close()
	result, samples := direct.New(options.Design, nil), make([][]direct.Sample, len(s.Arms))
	for task, frozen := range b.Manifest.Tasks {
		options.Progress("Comparing the arms' requests on " + frozen.Name + ".")
		round, outcomes := time.Now(), make([]*runner.MemorySink, len(s.Arms))
		var group errgroup.Group
		group.SetLimit(options.Parallel)
		for arm := range s.Arms {
			group.Go(func() (err error) {
				spec := b.spec(task, arm, fewRequests)
				spec.Unjudged = true
				outcomes[arm], err = b.play(ctx, spec, rehearsal.Script{Commands: []string{"echo ok"}}, attempt.Link{})
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return direct.Estimate{}, err
		}
		for arm, seen := range outcomes {
			sample, found := sampleOf(seen)
			if !found {
				return direct.Estimate{}, problem.New(fmt.Sprintf("the main loop of arm %q made no request on task %q", s.Arms[arm].Name, frozen.Name),
					"`paircheck check` says more about what is wrong")
			}
			samples[arm] = append(samples[arm], sample)
			// These are all the add-ons that failed, the workspace's too. One makes its arm seem to change more or less than it would.
			for failure := range strings.Lines(string(seen.Text(seen.Receipt.Error))) {
				result.Note(fmt.Sprintf("The figure may be wrong, since in %s %s", s.Arms[arm].Name, strings.TrimSpace(failure)))
			}
		}
		result.Tasks = append(result.Tasks, frozen.Name)
		if options.Tasks == 0 && time.Since(began)+time.Since(round) > patience {
			break
		}
	}
	noteEffort(&b.Manifest, result.Note)
	result.CompareRequests(options.Design, samples, typical, b.Manifest.Prices.Table())
	return result, nil
}

func sampleOf(seen *runner.MemorySink) (sample direct.Sample, found bool) {
	read, _ := trace.Read(bytes.NewReader(seen.Text(seen.Receipt.Trace))) // without it there is no sample
	for _, step := range read.Steps {
		switch request := seen.Requests[step.Number-1]; {
		case request.Role != event.Main:
			sample.Others++
		case !found:
			sample.Model, sample.Caching, sample.First, found = request.Model, step.Caching, step.Blocks, true
		case sample.Second == nil && step.Calls > 0:
			sample.Second = step.Blocks
		}
	}
	return sample, found
}
