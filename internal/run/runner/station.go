package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/redact"
	"paircheck/internal/base/version"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/price"
	"paircheck/internal/files/blob"
	"paircheck/internal/provider/meter"
	"paircheck/internal/run/attempt"
	"paircheck/internal/run/fleet"
	"paircheck/internal/sandbox"
	"paircheck/internal/sandbox/container"
	"paircheck/internal/study"
)

// Machine is what a worker brings to a study.
type Machine struct {
	// Allowed, unless empty, lists the only providers that it will call, each with the only key that goes there.
	Allowed []fleet.Provider
	// Secrets are scrubbed from evidence, as the keys are.
	Secrets []string
	// Notice is called from any goroutine.
	Notice func(string)
}

// station is a machine that has been readied for one study.
type station struct {
	Machine
	// run holds the plan, and no events.
	run       *history.Run
	cells     map[string]*history.Cell
	host      *attempt.Host
	providers providers
}

// Equip readies the machine for a study. It refuses one that it would not run as the coordinator froze it.
func (m Machine) Equip(ctx context.Context, offer fleet.StudySpec, site fleet.Site) (fleet.Executor, error) {
	if offer.Version != version.String() || offer.Platform != platform {
		return nil, problem.New(fmt.Sprintf("it is paircheck %s on %s, and the coordinator is %s on %s", version.String(), platform, offer.Version, offer.Platform),
			"run the same release on the same kind of machine")
	}
	frozen, err := manifest.Decode(offer.Manifest)
	if err != nil {
		return nil, err
	}
	s := &station{Machine: m, run: history.New(frozen, digest.Of(offer.Manifest)), cells: map[string]*history.Cell{}}
	for _, cell := range slices.Concat(s.run.Canaries, s.run.Cells) {
		s.cells[cell.ID] = cell
	}
	// A folder that is not there cannot be covered up.
	private := sandbox.Private{Folders: slices.DeleteFunc(slices.Clone(offer.Hidden), func(folder string) bool { return !paths.Exists(folder) })}
	if paths.Exists(offer.StudyDir) {
		private.Study = offer.StudyDir
	}
	s.host = &attempt.Host{
		Sandbox: sandbox.New(sandbox.Level(frozen.Sandbox), site.Scratch, private), Scratch: site.Scratch, Inputs: site.Inputs, Programs: site.Inputs,
		Transport: meter.NewTransport(), StudyDir: offer.StudyDir, Secrets: slices.Clone(m.Secrets),
	}
	if err := errors.Join(m.permits(frozen, offer.Providers), s.checkSandbox(ctx), s.checkInterpreters(offer.Interpreters)); err != nil {
		return nil, err
	}
	if frozen.Rehearsal {
		s.providers, err = rehearsalOf(site.Inputs)
	} else {
		err = s.connect(offer.Providers)
	}
	if err != nil {
		return nil, err
	}
	if err = errors.Join(site.Fetch(), s.host.Sandbox.Prepare()); err == nil {
		err = s.checkAgents(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// permits holds a study to the machine's list of providers, and refuses what would get around that list.
func (m Machine) permits(frozen manifest.Manifest, wanted []fleet.Provider) error {
	if len(m.Allowed) == 0 {
		return nil
	}
	for _, provider := range wanted {
		if !slices.Contains(m.Allowed, provider) {
			return problem.New("the study needs "+strings.TrimPrefix(provider.KeyEnv+"="+provider.BaseURL, "=")+", which --allow does not list", "add it if you trust that address")
		}
	}
	if frozen.Sandbox == string(sandbox.Process) {
		return problem.New("under `sandbox: process` an agent can read this worker's keys, so --allow cannot hold", "run the study in bwrap or a container")
	}
	if slices.ContainsFunc(frozen.Arms, func(arm manifest.Arm) bool { return arm.MeterOff }) {
		return problem.New("without the meter an agent gets the key and the network, so --allow cannot hold", "run every arm with the meter")
	}
	return nil
}

func (s *station) checkSandbox(ctx context.Context) (err error) {
	switch level := s.host.Sandbox.Level; level {
	case sandbox.Process:
	case sandbox.Bwrap:
		err = sandbox.ProbeBwrap(ctx)
	case sandbox.Container:
		err = container.Find().Probe(ctx)
	default:
		err = errors.New("there is no such level")
	}
	if err != nil {
		return problem.New(fmt.Sprintf("the study's sandbox is %s, which does not work here: %v", s.host.Sandbox.Level, err), "install it on this machine")
	}
	return nil
}

func (s *station) checkInterpreters(frozen map[string]digest.Hash) error {
	for name, want := range frozen {
		path, err := exec.LookPath(name)
		var found digest.Hash
		if err == nil {
			found, _, err = blob.File(path).Hash()
		}
		if err != nil || found != want {
			return problem.New(fmt.Sprintf("the agent runs on %s, which here is missing or not the coordinator's build", name), "install the same one on every machine")
		}
		s.host.Guard.Watch(path, want)
	}
	return nil
}

// connect reads each arm's key from this machine's environment.
func (s *station) connect(offered []fleet.Provider) error {
	arms := s.run.Manifest.Arms
	if len(offered) != len(arms) {
		return errors.New("the study does not name one provider for each arm")
	}
	upstreams := map[string]meter.Upstream{}
	for i, provider := range offered {
		key := strings.TrimSpace(os.Getenv(provider.KeyEnv))
		switch {
		case digest.OfText(provider.BaseURL) != arms[i].Provider.URL:
			return fmt.Errorf("the provider of arm %q is not the one in the manifest", arms[i].Name)
		case provider.KeyEnv != "" && (key == "" || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' })):
			return problem.New(fmt.Sprintf("the key variable %s is not set here, or holds no key", provider.KeyEnv), "export it, and start the worker again")
		}
		upstreams[arms[i].Name] = meter.Upstream{API: arms[i].Provider.API, BaseURL: provider.BaseURL, Key: key}
		if s.host.Secrets = append(s.host.Secrets, key); (study.Provider{BaseURL: provider.BaseURL}).Private() {
			s.host.Secrets = append(s.host.Secrets, redact.URLSecrets(provider.BaseURL)...)
		}
	}
	s.providers = paidProviders(upstreams)
	return nil
}

// checkAgents finds each task's image, and starts each agent's snapshot.
func (s *station) checkAgents(ctx context.Context) error {
	frozen, pinned := &s.run.Manifest, map[manifest.Container]bool{}
	for i, task := range frozen.Tasks {
		if s.host.Sandbox.Level == sandbox.Container && task.Container != nil && !pinned[*task.Container] {
			pinned[*task.Container] = true
			if err := s.host.PinImage(ctx, &frozen.Tasks[i], problem.Pos{File: task.Name}); err != nil {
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

func (s *station) Study() string       { return s.run.Manifest.Study }
func (s *station) Prices() price.Table { return s.run.Prices() }
func (s *station) Close()              { s.providers.close() }

func (s *station) Run(ctx context.Context, claim *fleet.Claim) error {
	cell, planned := s.cells[claim.Cell]
	if !planned {
		return fmt.Errorf("the manifest has no cell %q", claim.Cell)
	}
	if err := cmp.Or(s.host.Guard.Check(), checkRoom(s.host.Scratch)); err != nil {
		return err
	}
	spec := specOf(s.run, cell)
	spec.ID = claim.Attempt
	s.Notice(fmt.Sprintf("Attempt %s: %s, %s.", spec.ID, cell.Task.Name, cell.Arm.Name))
	return runOn(ctx, s.host, s.providers, spec, claim, attempt.Link{Retries: claim.Retries, Admit: func() (event.Limit, bool) {
		budget, spent, err := claim.Totals()
		// The request cannot be recorded either, which stops it without blaming a limit.
		if err != nil {
			return "", true
		}
		return admit(budget, spent)
	}})
}
