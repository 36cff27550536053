package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/label"
	"paircheck/internal/base/paths"
)

// Worker serves the studies in a database, one at a time, the oldest first.
type Worker struct {
	Database *Database
	Slots    int
	// Once ends the worker after one study.
	Once bool
	// Allowed, unless empty, lists the only providers that it will call, each with the only key that goes there.
	Allowed []Provider
	// Notice is called from any goroutine.
	Notice func(string)
}

// RefusalError is why a worker took no work from a study.
type RefusalError struct{ error }

type invitation struct {
	Run  label.Label
	Spec []byte
}

// Serve works until finish is closed and its attempts have ended. Ending ctx interrupts them.
func (w *Worker) Serve(ctx context.Context, finish <-chan struct{}) error {
	accepting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-finish:
			cancel()
		case <-accepting.Done():
		}
	}()
	refused := []label.Label{}
	for waiting := false; accepting.Err() == nil; {
		invitations, err := fetch[invitation](accepting, w.Database, `SELECT id, offer FROM paircheck.runs WHERE attended_until > now() AND id <> ALL($1) ORDER BY created LIMIT 1`, refused)
		if err != nil && accepting.Err() == nil {
			return err
		}
		if len(invitations) == 0 {
			if !waiting {
				w.Notice("Waiting for a study.")
			}
			waiting = true
			sleep(accepting, 2*pollInterval)
			continue
		}
		waiting = false
		err = w.serveRun(ctx, accepting, invitations[0], refused)
		if _, isRefusal := errors.AsType[RefusalError](err); isRefusal && !w.Once {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				w.Notice(line)
			}
			refused = append(refused, invitations[0].Run)
		} else if !errors.Is(err, errUnattended) && (err != nil || w.Once) {
			return err
		}
	}
	return nil
}

// serveRun serves one run. accepting ends when the worker is to take no more work.
func (w *Worker) serveRun(ctx, accepting context.Context, invited invitation, refused []label.Label) error {
	scratch := paths.NewScratch()
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	defer func() { _ = paths.Remove(scratch) }()
	var spec StudySpec
	if err := json.Unmarshal(invited.Spec, &spec); err != nil {
		return w.refuse(accepting, invited.Run, spec, err)
	}
	site, err := w.prepare(accepting, spec, scratch)
	if err != nil {
		return w.refuse(accepting, invited.Run, spec, err)
	}
	defer site.machine.Close()
	if err := site.install(accepting, w.Database, invited.Run); err != nil {
		return w.refuse(accepting, invited.Run, spec, err)
	}
	for {
		m := &membership{Worker: w, id: newID(), run: invited.Run, lease: spec.lease(), site: site, refused: refused}
		if joined, err := w.register(accepting, m.run, m.id, spec, ""); !joined {
			return unlessEnded(accepting, err)
		}
		w.Notice(fmt.Sprintf("Working on %s as worker %s, %d at a time.", site.plan.Manifest.Study, m.id, w.Slots))
		if err := m.serve(ctx, accepting); !errors.Is(err, errGivenUp) {
			return err
		}
		w.Notice("The coordinator gave this worker up, and replaces its attempts.")
	}
}

func (w *Worker) refuse(ctx context.Context, run label.Label, spec StudySpec, cause error) error {
	// A study that ended while its inputs were being fetched was not refused.
	if exists, err := w.register(ctx, run, newID(), spec, "it takes no work: "+cause.Error()); !exists {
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
