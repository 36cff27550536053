package bench

import (
	"context"
	"errors"
	"os"

	"paircheck/internal/interop/contextguard"
	"paircheck/internal/interop/contextguard/frozen"
)

// frozenStudy does one action of either frozen study.
func frozenStudy(ctx context.Context, o Options, console Console) (err error) {
	step := frozen.Step{TotalUSD: o.TotalUSD, Parallel: o.Parallel, KeepGoing: o.KeepGoing, Out: console.Out, Err: console.Err, Finish: console.Finish}
	step.Progress = console.Progress
	step.BaseURL = os.Getenv("ANTHROPIC_BASE_URL")
	step.Translate = func(s contextguard.Suite) (*contextguard.Translation, error) {
		return (&live{Options: o, Console: console}).translate(ctx, s.Targets("", ""))
	}
	v := o.V2
	if v.Action == "" {
		step.Action, step.Root = o.Measurement.Action, o.Measurement.OutputRoot
		err = step.TwoArms(ctx, o.Measurement.Plan, o.Tasks, o.Variants)
	} else {
		step.Action, step.Root = v.Action, v.OutputRoot
		err = step.ThreeArms(ctx, frozen.Inputs{Plan: v.Plan, Tasks: v.Tasks, CheckersDir: v.CheckersDir, Candidate: frozen.Candidate{
			Manifest: v.CandidateManifest, Checksums: v.CandidateChecksums, Hash: v.CandidateHash,
			Commit: v.SourceCommit, Ref: v.RetainedRef, Remote: v.Remote, Hook: v.Hook,
		}})
	}
	if _, stopped := errors.AsType[frozen.StoppedError](err); stopped {
		return withStatus(statusStopped, err)
	}
	if _, refused := errors.AsType[frozen.RefusedError](err); refused || v.Action != "" {
		return withStatus(statusRefused, err)
	}
	return err
}
