package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paircheck/internal/agent"
	"paircheck/internal/agent/outline"
	"paircheck/internal/base/awake"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/provider/meter"
	"paircheck/internal/sandbox"
)

const (
	// maxDrain bounds the wait for the usage of replies that outlast their agent.
	maxDrain         = 30 * time.Second
	interruptedDrain = time.Second
	// haltGrace lets an agent that the meter turned away print its own ending.
	haltGrace = 2 * time.Second
)

// running is an agent at work.
type running struct {
	proxy          *meter.Meter
	reader         agent.Reader
	stdout, stderr *output
}

func (a *attempt) runAgent(ctx context.Context, box *sandbox.Box, link Link) error {
	stdout, err := a.newOutput()
	if err != nil {
		return err
	}
	defer stdout.close()
	stderr, err := a.newOutput()
	if err != nil {
		return err
	}
	defer stderr.close()

	record := &recorder{attempt: a, offered: map[label.Label]bool{}}
	tracer := NewTracer(outline.Place{Workspace: box.Workspace(), Servers: slices.Sorted(maps.Keys(a.recipe.MCP))})
	if link.Placed != nil {
		link.Placed(tracer.place)
	}
	run := running{a.newMeter(link, record, tracer), a.adapter.Reader(), stdout, stderr}
	stdout.onLine = a.follow(run.reader)
	exit, ending, err := a.supervise(ctx, box, link, run)

	drain := min(maxDrain, time.Duration(a.Limits.Stall))
	if ctx.Err() != nil || ending == event.Interrupted {
		drain = interruptedDrain
	}
	summary := run.proxy.Close(drain)
	a.fail(summary.Err)
	a.receipt.Limit, a.receipt.Requests, a.receipt.Spend, a.receipt.Blocked = summary.Limit, summary.Requests, summary.Spend, summary.Blocked
	a.receipt.Found, a.receipt.Trace = record.found, a.keepText(tracer.content())
	a.receipt.Transcript, a.receipt.Stderr = a.keepTranscript(stdout.content()), a.keepText(stderr.content())
	if _, unstarted := errors.AsType[*sandbox.StartError](err); unstarted {
		return fmt.Errorf("the agent did not start: %w", err)
	} else if err != nil {
		return err
	}
	a.receipt.Outside = a.readOutside(box)
	a.receipt.Ending, a.receipt.ExitCode = ending, opt.Of(exit.Code)
	if exit.Suspended && ending != event.Interrupted {
		a.receipt.Fault = event.Suspended
	} else if summary.WoreOut(exit.Code) && summary.Limit == "" && ending != event.Interrupted {
		a.receipt.Fault = event.HeldBack
	}
	a.receipt.SelfReport, a.receipt.CandidateModified = a.selfReport(run.reader, box, exit), a.candidateModified()
	return a.fatal
}

func (a *attempt) newMeter(link Link, record *recorder, tracer *Tracer) *meter.Meter {
	return meter.New(meter.Config{
		Upstream: link.Upstream, Reserve: link.Reserve, Prices: a.Prices, Transport: a.Transport,
		Model: a.Bound(), Typical: link.Typical, ServedAs: a.Arm.ServedAs,
		Limits: meter.Limits{
			Requests: a.Limits.Requests, USD: a.Limits.USD.Value, Tokens: a.Limits.Tokens, Stall: time.Duration(a.Limits.Stall), Retries: link.Retries,
		},
		Recorder: record, Inspect: record.inspect, InspectReply: record.inspectReply, Observe: tracer.Observe,
	})
}

// supervise starts the agent and returns when it and all its children have ended.
func (a *attempt) supervise(ctx context.Context, box *sandbox.Box, link Link, run running) (sandbox.Exit, event.Ending, error) {
	// An agent wants some key, even for a server that needs none.
	baseURL, key := link.Upstream.BaseURL, cmp.Or(link.Upstream.Key, run.proxy.Key())
	if !a.Arm.MeterOff {
		listener, err := box.Listen()
		if err != nil {
			return sandbox.Exit{}, "", err
		}
		run.proxy.Serve(listener)
		baseURL, key = "http://"+listener.Addr().String(), run.proxy.Key()
	}
	launch, err := a.launch(box, a.Inputs, baseURL, key)
	if err == nil {
		err = a.fillHome(box.HostHome(), launch.Files)
	}
	if err != nil {
		return sandbox.Exit{}, "", err
	}
	command := sandbox.Command{Argv: launch.Argv, Env: launch.Env, Stdin: strings.NewReader(a.prompt), Stdout: run.stdout.piped(), Stderr: run.stderr.piped()}
	if a.adapter.Traits().FileOutput {
		command.Stdout = run.stdout.file
	}

	clock, ready := awake.Stopwatch(), make(chan struct{})
	var starting time.Duration
	command.Ready = func() {
		starting = clock.Elapsed()
		close(ready)
	}
	a.began = time.Now()
	ctx, stop := context.WithCancel(ctx)
	reason := make(chan event.Ending, 1)
	go func() {
		select {
		case <-ready:
		case <-ctx.Done():
		}
		reason <- a.watch(ctx, run)
		stop()
	}()
	exit, err := box.Run(ctx, command)
	stop()
	a.receipt.Millis = (clock.Stop() - starting).Milliseconds()
	if ending := <-reason; exit.Stopped {
		return exit, ending, err
	}
	return exit, event.Exited, err
}

// fillHome writes the arm's files, and the adapter's over them.
func (a *attempt) fillHome(home string, files map[string][]byte) error {
	if err := errors.Join(a.copySetupHome(home), a.write(a.Arm.Home, home)); err != nil {
		return err
	}
	// os.Root, since the arm's files may hold a link out of HOME.
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.RemoveAll(name), root.WriteFile(name, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// watch returns when the agent should be ended, and why.
func (a *attempt) watch(ctx context.Context, run running) event.Ending {
	quiet := time.Duration(a.Limits.Quiet)
	clock := awake.Stopwatch()
	defer clock.Stop()
	look := time.NewTicker(min(max(quiet/4, time.Millisecond), 100*time.Millisecond))
	defer look.Stop()
	for {
		select {
		case <-ctx.Done():
			return event.Interrupted
		case <-run.proxy.Halted():
			select {
			case <-ctx.Done():
			case <-time.After(haltGrace):
			}
			return event.Halted
		case <-look.C:
			if a.monitor.look() {
				return event.Interrupted
			}
			// Time spent waiting for the provider, or for room under a cap, does not count against the agent.
			if clock.Elapsed()-run.proxy.Waited() >= time.Duration(a.Limits.Timeout) {
				return event.TimedOut
			}
			run.stdout.look(maxCatchUp)
			run.stderr.look(maxCatchUp)
			lastReply, idle := run.proxy.IdleSince()
			if idle && run.reader.Resting() && min(time.Since(lastReply), time.Since(run.stdout.grown), time.Since(run.stderr.grown)) >= quiet {
				return event.Quiet
			}
		}
	}
}
