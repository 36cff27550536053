package fleet

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/version"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/files/blob"
	"paircheck/internal/report/verify"
	"paircheck/internal/study"
)

const platform = runtime.GOOS + "/" + runtime.GOARCH

// Keys returns the keys that are at hand, to keep them out of the inputs. Only a gate needs one here.
func (*Executor) Keys(s *study.Study) ([]string, error) {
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
			problems.At(arm.Pos("auth"), "`auth: login` cannot run on a fleet: the study is frozen to one token, and each worker brings its own",
				"use a key, or run without --fleet")
		}
		if keys[i] != "" && strings.Contains(arm.Provider.BaseURL, keys[i]) {
			problems.At(arm.Pos("provider.base_url"), "base_url holds the key, which must not enter the fleet's database", "give the key through key_env alone")
		}
	}
	return keys, problems.Err()
}

// publish stores the study and its inputs in the database, and starts to watch the workers.
func (e *Executor) publish(ctx context.Context) (*coordinator, error) {
	spec, err := e.spec()
	if err != nil {
		return nil, err
	}
	stores := inputStores{e.work.Host.Inputs, e.work.Host.Programs}
	inputs, err := verify.Inputs(e.work.Manifest, stores)
	if err != nil {
		return nil, err
	}
	c := &coordinator{db: e.database, run: e.run, lease: spec.lease(), spent: func() (spent usage.Spend) {
		e.work.Ledger.View(func(run *history.Run) { spent = run.Committed() })
		return spent
	}}
	err = c.upload(ctx, spec, e.work.Study.Budget, inputs, stores)
	if err == nil {
		err = c.start(ctx)
	}
	if err != nil {
		return nil, problem.New("cannot put the study in the fleet's database: "+err.Error(), "put that right, and run the command again")
	}
	return c, nil
}

func (e *Executor) spec() (StudySpec, error) {
	// The stored manifest has the aliases that the first session's preflight resolved.
	encoded, err := e.work.Folder.Manifest()
	spec := StudySpec{
		Version: version.String(), Platform: platform, Manifest: encoded, StudyDir: e.work.Study.Dir, Hidden: e.work.Hidden,
		Interpreters: map[string]digest.Hash{}, LeaseMillis: e.Lease.Milliseconds(),
	}
	for path, hash := range e.work.Interpreters {
		// A worker's PATH may lead elsewhere to the same program.
		if found, _ := exec.LookPath(filepath.Base(path)); found == path {
			path = filepath.Base(path)
		}
		spec.Interpreters[path] = hash
	}
	for _, arm := range e.work.Study.Arms {
		if !e.work.Manifest.Rehearsal {
			spec.Providers = append(spec.Providers, Provider{BaseURL: arm.Provider.BaseURL, KeyEnv: arm.Provider.KeyEnv})
		}
	}
	return spec, err
}

// upload sets the run's budget and spec. It stores the inputs too, unless an earlier session did.
func (c *coordinator) upload(ctx context.Context, spec StudySpec, budget event.Budget, inputs []digest.Hash, stores inputStores) error {
	encodedBudget, budgetErr := json.Marshal(budget)
	encodedSpec, specErr := json.Marshal(spec)
	if err := errors.Join(budgetErr, specErr); err != nil {
		return err
	}
	rows, err := fetch[struct{ HasInputs bool }](ctx, c.db, `
		INSERT INTO paircheck.runs (id, budget) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET budget = $2 RETURNING offer IS NOT NULL`, c.run, encodedBudget)
	if err == nil && !rows[0].HasInputs {
		err = c.uploadInputs(ctx, inputs, stores)
	}
	if err != nil {
		return err
	}
	return c.db.exec(ctx, `UPDATE paircheck.runs SET offer = $2 WHERE id = $1`, c.run, encodedSpec)
}

func (c *coordinator) uploadInputs(ctx context.Context, inputs []digest.Hash, stores inputStores) error {
	batch := upload{db: c.db, run: c.run, isInput: true}
	for _, hash := range inputs {
		content, err := stores.holding(hash).Open(hash)
		if err != nil {
			return err
		}
		if err := errors.Join(batch.add(ctx, hash, content), content.Close()); err != nil {
			return err
		}
	}
	return batch.flush(ctx)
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
