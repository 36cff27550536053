package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/version"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/files/blob"
	"paircheck/internal/report/verify"
	"paircheck/internal/run/fleet"
	"paircheck/internal/study"
)

const platform = runtime.GOOS + "/" + runtime.GOARCH

// coordinatorKeys returns the keys that are at hand, to keep them out of the inputs. Only a gate needs one here.
func coordinatorKeys(s *study.Study) ([]string, error) {
	var problems problem.List
	_, err := s.Keys(func(name string) string {
		if slices.ContainsFunc(s.Arms, func(arm study.Arm) bool { return arm.Provider.Gate != nil && arm.Provider.KeyEnv == name }) {
			return os.Getenv(name)
		}
		return "a worker's"
	})
	problems.Add(err)
	keys, _ := s.Keys(os.Getenv)
	for i, arm := range s.Arms {
		if arm.Settings.Login {
			problems.At(arm.Pos("auth"), "`auth: login` cannot run on a fleet: the study is frozen to one token, and each worker brings its own", "use a key, or run without --fleet")
		}
		if keys[i] != "" && strings.Contains(arm.Provider.BaseURL, keys[i]) {
			problems.At(arm.Pos("provider.base_url"), "base_url holds the key, which must not enter the fleet's database", "give the key through key_env alone")
		}
	}
	return keys, problems.Err()
}

// checkNoneWithFleet refuses to close as cut off what workers may still be running, or have finished.
func (p *Prepared) checkNoneWithFleet() error {
	if p.options.Fleet != "" || p.options.DryRun || !p.awaitsFleet() {
		return nil
	}
	return problem.At(problem.Pos{File: string(p.Folder)}, "some of this run's attempts are still with a fleet", bringThemIn)
}

const bringThemIn = "resume it with the same --fleet as before, which brings them in; if that database is lost, add --abandon"

func (p *Prepared) awaitsFleet() bool {
	return !p.options.Abandon && p.earlier != nil && p.earlier.Session.Fleet != "" && hasOpenAttempts(p.earlier)
}

// checkSameFleet refuses another database, where paid attempts would pass for lost and be run again.
func (p *Prepared) checkSameFleet(ctx context.Context, database *fleet.Database) error {
	if !p.awaitsFleet() {
		return nil
	}
	if held, err := database.Holds(ctx, p.earlier.Session.Fleet); held || err != nil {
		return err
	}
	return problem.At(problem.Pos{File: string(p.Folder)}, "some of this run's attempts are still with a fleet, and this database does not know the run", bringThemIn)
}

// coordinate puts the run before the fleet's workers.
func (p *Prepared) coordinate(ctx context.Context, database *fleet.Database, writer *ledger.Writer) (*crew, error) {
	stores := inputStores{p.host.Inputs, p.host.Programs}
	offered := fleet.Study{
		Budget: p.study.Budget,
		Open:   func(hash digest.Hash) (io.ReadCloser, error) { return stores.holding(hash).Open(hash) },
		Spent: func() (spent usage.Spend) {
			writer.View(func(run *history.Run) { spent = run.Spent })
			return spent
		},
	}
	writer.View(func(run *history.Run) { offered.Run = run.Session.Fleet })
	var err error
	if offered.Spec, err = p.offer(); err == nil {
		offered.Inputs, err = verify.Inputs(&p.Manifest, stores)
	}
	if err != nil {
		return nil, err
	}
	coordinator, err := database.Coordinate(ctx, offered)
	if err != nil {
		return nil, problem.New("cannot put the study in the fleet's database: "+err.Error(), "put that right, and run the command again")
	}
	return &crew{Coordinator: coordinator, placement: newPlacement(), told: map[label.Label]string{}}, nil
}

func (p *Prepared) offer() (fleet.StudySpec, error) {
	// The stored one, since a resumed plan does not repeat the preflight that resolved aliases.
	encoded, err := p.Folder.Manifest()
	offer := fleet.StudySpec{
		Version: version.String(), Platform: platform, Manifest: encoded, StudyDir: p.study.Dir, Hidden: p.private().Folders,
		Interpreters: map[string]digest.Hash{}, LeaseMillis: p.options.Lease.Milliseconds(),
	}
	for path, hash := range p.frozen.Interpreters {
		// A worker's PATH may lead elsewhere to the same program.
		if found, _ := exec.LookPath(filepath.Base(path)); found == path {
			path = filepath.Base(path)
		}
		offer.Interpreters[path] = hash
	}
	for _, arm := range p.study.Arms {
		if !p.Manifest.Rehearsal {
			offer.Providers = append(offer.Providers, fleet.Provider{BaseURL: arm.Provider.BaseURL, KeyEnv: arm.Provider.KeyEnv})
		}
	}
	return offer, err
}

// dismiss lets the fleet go, and takes a sealed run out of its database.
func (s *session) dismiss(ctx context.Context) {
	sealed := false
	s.writer.View(func(run *history.Run) { sealed = run.Sealed })
	if err := s.crew.Close(ctx, sealed); err != nil {
		s.observer.Notice(fmt.Sprintf("The run is finished, but its rows could not be removed from the fleet's database: %v", err))
	}
}

// inputStores reads from a run's inputs and its agents' snapshots, which a redacted run keeps apart.
type inputStores struct{ inputs, programs blob.Store }

func (s inputStores) holding(hash digest.Hash) blob.Store {
	if s.inputs.Has(hash) {
		return s.inputs
	}
	return s.programs
}

func (s inputStores) Read(hash digest.Hash) ([]byte, error) { return s.holding(hash).Read(hash) }
