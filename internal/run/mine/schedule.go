package mine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// candidate is a commit or an edit that may give a task.
type candidate struct {
	// screen is quick, and is called in order. It gives a draft its outcome's names, or drops it.
	screen func(context.Context, *draft) (Reason, error)
	// fill completes the draft, or drops it.
	fill func(context.Context, *draft) (Reason, error)
}

// report is from a candidate's goroutine: that it has entered a phase, or else that it has ended.
type report struct {
	index   int
	phase   Phase
	outcome Outcome
	tried   bool
	err     error
}

// schedule starts a candidate only if Max may still need it, so the tasks are the first sound ones whatever Parallel is.
// One that is slow goes to the end of the queue, where it has all the time that it needs.
func (m *miner) schedule(ctx context.Context, candidates []candidate, observer Observer) ([]Outcome, error) {
	var (
		outcomes = make([]Outcome, len(candidates))
		reports  = make(chan report)
		queue    []int
		running  int
		progress = Progress{Candidates: len(candidates)}
		begun    = map[Step]bool{}
		screened = map[int]draft{}
		failure  error
	)
	for index := range candidates {
		queue = append(queue, index)
	}
	settle := func(index int, outcome Outcome) {
		outcomes[index] = outcome
		if outcome.Dropped == Slow {
			queue = append(queue, index)
			return
		}
		delete(screened, index)
		progress.Seen++
		if outcome.Dropped == "" {
			progress.Kept++
		}
	}
	for ; ; observer.Update(progress) {
		if failure == nil && len(queue) > 0 && running < m.Parallel && (m.Max == 0 || progress.Kept+running < m.Max) {
			index := queue[0]
			d, putOff := screened[index]
			settled := !putOff && m.screen(ctx, candidates[index], &d)
			queue, failure, d.patient = queue[1:], ctx.Err(), putOff
			if failure == nil && settled {
				settle(index, d.Outcome)
			} else if failure == nil {
				screened[index] = d
				running++
				go func() {
					d.enter = func(phase Phase) { reports <- report{index: index, phase: phase} }
					tried, err := m.try(ctx, candidates[index], &d)
					reports <- report{index: index, outcome: d.Outcome, tried: tried, err: err}
				}()
			}
			continue
		}
		if running == 0 {
			return slices.DeleteFunc(outcomes, func(o Outcome) bool { return o.Commit == "" }), failure
		}
		r := <-reports
		step := Step{screened[r.index].Task, r.phase}
		progress.Running = slices.DeleteFunc(progress.Running, func(other Step) bool { return other.Task == step.Task })
		if r.phase != "" {
			progress.Running = append(progress.Running, step)
			if !begun[step] {
				begun[step] = true
				observer.Began(step, progress)
			}
			continue
		}
		running--
		failure = cmp.Or(failure, r.err)
		if r.err == nil {
			settle(r.index, r.outcome)
		}
		if r.err == nil && r.tried {
			observer.Tried(r.outcome, progress)
		}
	}
}

// screen reports whether a candidate is settled without more work.
func (m *miner) screen(ctx context.Context, c candidate, d *draft) bool {
	d.drop(c.screen(ctx, d))
	return d.Dropped != "" || m.wasKept(d)
}

// pace learns how long a run of this repository's tests takes.
type pace struct {
	mutex sync.Mutex
	runs  []time.Duration
}

func (p *pace) note(run time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	at, _ := slices.BinarySearch(p.runs, run)
	p.runs = slices.Insert(p.runs, at, run)
}

// slowFactor is how many times longer than usual a slow run is.
const slowFactor = 5

// patience returns the time after which a run is slow. Those that are cut short count too, so it grows where all are slow.
func (p *pace) patience() time.Duration {
	const least, first = 30 * time.Second, time.Minute
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.runs) == 0 {
		return first
	}
	return max(least, slowFactor*p.runs[(len(p.runs)-1)/2])
}
