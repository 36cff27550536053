package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
	"paircheck/internal/evidence/price"
	"paircheck/internal/files/blob"
)

// Worker serves the studies in a database, one at a time, the oldest first.
type Worker struct {
	Database *Database
	Slots    int
	// Once ends the worker after one study.
	Once bool
	// Prepare readies this machine for a study, or says why it must take no work.
	Prepare func(context.Context, StudySpec, Site) (Executor, error)
	// Notice is called from any goroutine.
	Notice func(string)
}

// Site is a worker's private folder for one study.
type Site struct {
	Scratch string
	Inputs  blob.Store
	// Fetch fills Inputs.
	Fetch func() error
}

// Executor runs one study's attempts.
type Executor interface {
	Study() string
	Prices() price.Table
	// Run is attempt.Host.Run. An error means that the machine is fit for no more.
	Run(context.Context, *Claim) error
	Close()
}

// RefusalError is why a worker took no work from a study.
type RefusalError struct{ error }

type invitation struct {
	Run  label.Label
	Spec []byte
}

// Serve works until finish is closed and its attempts have ended. Ending ctx interrupts them.
func (w *Worker) Serve(ctx context.Context, finish <-chan struct{}) error {
	idle, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-finish:
			cancel()
		case <-idle.Done():
		}
	}()
	refused := []label.Label{}
	for waiting := false; idle.Err() == nil; {
		invitations, err := fetch[invitation](idle, w.Database, `SELECT id, offer FROM paircheck.runs WHERE attended_until > now() AND id <> ALL($1) ORDER BY created LIMIT 1`, refused)
		if err != nil && idle.Err() == nil {
			return err
		}
		if len(invitations) == 0 {
			if !waiting {
				w.Notice("Waiting for a study.")
			}
			waiting = true
			sleep(idle, 2*pollInterval)
			continue
		}
		waiting = false
		err = w.answer(ctx, idle, invitations[0], refused)
		if _, isRefusal := errors.AsType[RefusalError](err); isRefusal && !w.Once {
			w.Notice(err.Error())
			refused = append(refused, invitations[0].Run)
		} else if !errors.Is(err, errUnattended) && (err != nil || w.Once) {
			return err
		}
	}
	return nil
}

// answer serves one run. idle ends when the worker is to take no more work.
func (w *Worker) answer(ctx, idle context.Context, invited invitation, refused []label.Label) error {
	site := Site{Scratch: paths.NewScratch()}
	if err := os.Mkdir(site.Scratch, 0o700); err != nil {
		return err
	}
	defer func() { _ = paths.Remove(site.Scratch) }()
	site.Inputs = blob.Store{Dir: filepath.Join(site.Scratch, "inputs")}
	site.Fetch = func() error { return w.Database.downloadInputs(idle, invited.Run, site.Inputs) }

	var spec StudySpec
	var executor Executor
	err := json.Unmarshal(invited.Spec, &spec)
	if err == nil {
		executor, err = w.Prepare(idle, spec, site)
	}
	if err != nil {
		return w.refuse(idle, invited.Run, spec, err)
	}
	defer executor.Close()
	for {
		m := &membership{Worker: w, id: NewID(), run: invited.Run, lease: spec.lease(), executor: executor, spool: site.Scratch, refused: refused}
		if joined, err := w.register(idle, m.run, m.id, spec, ""); !joined {
			return unlessEnded(idle, err)
		}
		w.Notice(fmt.Sprintf("Working on %s as worker %s, %d at a time.", executor.Study(), m.id, w.Slots))
		if err := m.serve(ctx, idle); !errors.Is(err, errGivenUp) {
			return err
		}
		w.Notice("The coordinator gave this worker up, and replaces its attempts.")
	}
}

func (w *Worker) refuse(ctx context.Context, run label.Label, spec StudySpec, cause error) error {
	// A study that ended while its inputs were being fetched was not refused.
	if exists, err := w.register(ctx, run, NewID(), spec, "it takes no work: "+cause.Error()); !exists {
		return unlessEnded(ctx, err)
	}
	return RefusalError{fmt.Errorf("this worker takes no work from the study: %w", cause)}
}

// unlessEnded drops the error of a wait that the user ended.
func unlessEnded(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

// register adds a worker to a run, and reports whether the run is still there.
func (w *Worker) register(ctx context.Context, run, id label.Label, spec StudySpec, gone string) (bool, error) {
	host, _ := os.Hostname()
	added, err := fetch[struct{ ID string }](ctx, w.Database, `
		INSERT INTO paircheck.workers (id, run, host, slots, lease, gone) SELECT $1, id, $3, $4, $5, $6 FROM paircheck.runs WHERE id = $2 FOR KEY SHARE
		ON CONFLICT (id) DO UPDATE SET renewed = now() RETURNING id`, id, run, storable(host), w.Slots, spec.lease(), storable(gone))
	return len(added) > 0, err
}

// storable makes text fit for a column, which takes only UTF-8 without NUL.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "?")
}
