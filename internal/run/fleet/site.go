package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/redact"
	"paircheck/internal/base/version"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/files/blob"
	"paircheck/internal/provider/meter"
	"paircheck/internal/provider/wire"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/runner"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
)

// site is a worker's machine, readied for one study.
type site struct {
	// plan has the study's cells, and no events.
	plan    *history.Run
	cells   map[string]*history.Cell
	host    *attempt.Host
	machine *runner.Machine
}

// prepare refuses a study that this machine would not run as the coordinator froze it. It downloads nothing.
func (w *Worker) prepare(ctx context.Context, spec StudySpec, scratch string) (*site, error) {
	if spec.Version != version.String() || spec.Platform != platform {
		return nil, problem.New(
			fmt.Sprintf("it is paircheck %s on %s, and the coordinator is %s on %s", version.String(), platform, spec.Version, spec.Platform),
			"run the same release on the same kind of machine")
	}
	frozen, err := manifest.Decode(spec.Manifest)
	if err != nil {
		return nil, err
	}
	s := &site{plan: history.New(frozen, digest.Of(spec.Manifest)), cells: map[string]*history.Cell{}}
	for _, cell := range slices.Concat(s.plan.Canaries, s.plan.Cells) {
		s.cells[cell.ID] = cell
	}
	// A sandbox can hide only a folder that exists.
	private := sandbox.Private{Folders: slices.DeleteFunc(slices.Clone(spec.Hidden), func(folder string) bool { return !paths.Exists(folder) })}
	if paths.Exists(spec.StudyDir) {
		private.Study = spec.StudyDir
	}
	level, inputs := sandbox.Level(frozen.Sandbox), blob.Store{Dir: filepath.Join(scratch, "inputs")}
	s.host = &attempt.Host{
		Sandbox: sandbox.New(level, scratch, private), Scratch: scratch, Inputs: inputs, Programs: inputs,
		Transport: meter.NewTransport(), StudyDir: spec.StudyDir,
	}
	if err := errors.Join(w.permits(frozen, spec.Providers), checkSandbox(ctx, level), s.checkInterpreters(spec.Interpreters)); err != nil {
		return nil, err
	}
	w.warnUnisolated(ctx, frozen)
	variables, err := study.ReadVariables(frozen.Variables, os.Getenv)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, provider := range spec.Providers {
		keys = append(keys, provider.key())
	}
	s.host.UseVariables(variables, keys)
	if frozen.Rehearsal {
		s.machine, err = runner.RehearseOn(s.host)
		return s, err
	}
	return s, s.connect(spec.Providers)
}

// install downloads the study's inputs, and tries its agents.
func (s *site) install(ctx context.Context, database *Database, run label.Label) error {
	s.host.Secrets = append(s.host.Secrets, database.password())
	if err := errors.Join(database.downloadInputs(ctx, run, s.host.Inputs), s.host.Sandbox.Prepare()); err != nil {
		return err
	}
	return s.checkAgents(ctx)
}

func checkSandbox(ctx context.Context, level sandbox.Level) error {
	if err := level.Probe(ctx); err != nil {
		return problem.New(fmt.Sprintf("the study's sandbox is %s, which does not work here: %v", level, err),
			sandbox.Fix(err, "Start the worker again once it works."))
	}
	return nil
}

// warnUnisolated tells the worker's owner, who may never have seen the study.
func (w *Worker) warnUnisolated(ctx context.Context, frozen manifest.Manifest) {
	if frozen.Sandbox != manifest.Unisolated {
		return
	}
	warning := sandbox.Unisolated{Obstacle: sandbox.Bwrap.Probe(ctx), Stake: sandbox.Paid, Step: sandbox.RemoveLine("the coordinator's study")}
	if frozen.Rehearsal {
		warning.Stake = sandbox.Scripted
	}
	warning.Warn(w.Notice)
}

// permits holds a study to the worker's list of providers, and refuses what would get around that list.
func (w *Worker) permits(frozen manifest.Manifest, wanted []Provider) error {
	if len(w.Allowed) == 0 {
		return nil
	}
	for _, provider := range wanted {
		if !slices.Contains(w.Allowed, provider) {
			return problem.New("the study needs "+strings.TrimPrefix(provider.KeyEnv+"="+provider.BaseURL, "=")+", which --allow does not list",
				"add it if you trust that address")
		}
	}
	if frozen.Sandbox == manifest.Unisolated {
		return problem.New("under `sandbox: process` an agent can read this worker's keys, so --allow cannot hold", "run the study in bwrap or a container")
	}
	if len(frozen.Variables) > 0 {
		return problem.New("`harbor.env` would give the tasks this worker's "+problem.Some(frozen.Variables)+", so --allow cannot hold", "run the study without `harbor.env`")
	}
	if slices.ContainsFunc(frozen.Arms, func(arm manifest.Arm) bool { return arm.MeterOff }) {
		return problem.New("without the meter an agent gets the key and the network, so --allow cannot hold", "run every arm with the meter")
	}
	return nil
}

func (s *site) checkInterpreters(frozen map[string]digest.Hash) error {
	for name, want := range frozen {
		path, err := exec.LookPath(name)
		var found digest.Hash
		if err == nil {
			found, _, err = blob.File(path).Hash()
		}
		if err != nil || found != want {
			return problem.New(fmt.Sprintf("the agent runs on %s, which here is missing or not the coordinator's build", name),
				"install the same one on every machine")
		}
		s.host.Guard.Watch(path, want)
	}
	return nil
}

// connect reads each arm's key from this machine's environment.
// key is this worker's own.
func (p Provider) key() string { return strings.TrimSpace(os.Getenv(p.KeyEnv)) }

func (s *site) connect(providers []Provider) error {
	arms := s.plan.Manifest.Arms
	if len(providers) != len(arms) {
		return errors.New("the study does not name one provider for each arm")
	}
	upstreams := map[string]meter.Upstream{}
	for i, provider := range providers {
		key := provider.key()
		switch {
		case wire.HashBase(provider.BaseURL) != arms[i].Provider.URL:
			return fmt.Errorf("the provider of arm %q is not the one in the manifest", arms[i].Name)
		case provider.KeyEnv != "" && (key == "" || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' })):
			return problem.New(fmt.Sprintf("the key variable %s is not set here, or holds no key", provider.KeyEnv), "export it, and start the worker again")
		}
		upstreams[arms[i].Name] = meter.Upstream{API: arms[i].Provider.API, BaseURL: provider.BaseURL, Key: key}
		s.host.Secrets = append(s.host.Secrets, key)
		if (study.Provider{BaseURL: provider.BaseURL}).Private() {
			s.host.Secrets = append(s.host.Secrets, redact.URLSecrets(provider.BaseURL)...)
		}
	}
	s.machine = runner.PayOn(s.host, upstreams)
	return nil
}

// checkAgents finds each task's image, and starts each agent's snapshot.
func (s *site) checkAgents(ctx context.Context) error {
	frozen, pinned := &s.plan.Manifest, map[manifest.Container]bool{}
	for i, task := range frozen.Tasks {
		if task.Container != nil && !pinned[*task.Container] {
			pinned[*task.Container] = true
			if _, err := s.host.PinImage(ctx, &frozen.Tasks[i], problem.Pos{File: task.Name}); err != nil {
				return err
			}
		}
	}
	probed := map[digest.Hash]bool{"": true}
	for _, arm := range frozen.Arms {
		if probed[arm.Program.Tree] {
			continue
		}
		probed[arm.Program.Tree] = true
		if found, err := s.host.Version(ctx, arm.Program, &frozen.Tasks[0]); err != nil {
			return fmt.Errorf("the agent of arm %q does not run here: %w", arm.Name, err)
		} else if found != arm.Program.Version {
			return problem.New(fmt.Sprintf("the agent of arm %q is version %s here, and %s in the manifest", arm.Name, found, arm.Program.Version), "install that version")
		}
	}
	return nil
}

// run runs a claimed attempt. An error means that the machine must take no more.
func (s *site) run(ctx context.Context, claim *Claim, notice func(string)) error {
	cell, planned := s.cells[claim.Cell]
	if !planned {
		return fmt.Errorf("the manifest has no cell %q", claim.Cell)
	}
	if err := s.machine.Check(); err != nil {
		return err
	}
	spec := runner.SpecOf(s.plan, cell)
	spec.ID, spec.Unchecked = claim.Attempt, claim.Unchecked
	notice(fmt.Sprintf("Attempt %s: %s, %s.", spec.ID, cell.Task.Name, cell.Arm.Name))
	return s.machine.Run(ctx, spec, claim, attempt.Link{
		Retries: claim.Retries, Typical: claim.Typical, Changes: claim.Changes,
		Reserve: func(amount usage.Spend) meter.Totals {
			totals, err := claim.Reserve(amount)
			if err != nil {
				return meter.Totals{} // recording the request will fail too, which stops it without blaming a limit
			}
			return totals
		},
	})
}
