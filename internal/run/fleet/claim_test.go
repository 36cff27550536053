package fleet

import (
	"errors"
	"strings"
	"testing"
	"time"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/usage"
	"paircheck/test/testenv"
)

func TestOnlyOneClaimWritesAndOnlyUntilItIsGivenUp(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := Connect(ctx, testenv.StartPostgres(t).DSN)
	must(err)
	defer db.Close()
	spec, job := StudySpec{LeaseMillis: time.Hour.Milliseconds()}, Job{Run: "run", Attempt: "cell-1"}
	coordinate := func(run label.Label) *coordinator {
		c := &coordinator{db: db, run: run, lease: spec.lease(), spent: func() usage.Spend { return usage.Spend{} }}
		must(c.upload(ctx, spec, event.Budget{}, nil, inputStores{}))
		must(c.start(ctx))
		return c
	}
	first := coordinate(job.Run)
	must(errors.Join(first.submit(ctx, job, "worker"), first.submit(ctx, job, "worker")))
	if jobs, err := query[struct{ MaxAttempts int }](ctx, db, `SELECT max_attempts FROM paircheck.river_job`); err != nil || len(jobs) != 1 || jobs[0].MaxAttempts != 1 {
		t.Fatalf("submitting twice queued %v, %v", jobs, err)
	}

	// Another study is told that the fleet's worker is busy, and then that its own run is gone.
	_, err = (&Worker{Database: db, Slots: 1}).register(ctx, job.Run, "busy", spec, "")
	must(err)
	second := coordinate("second")
	if status := <-second.statuses; status.elsewhere != 1 {
		t.Errorf("the second study sees %+v", status)
	}
	must(db.exec(ctx, `DELETE FROM paircheck.runs WHERE id = 'second'`))
	if err := second.follow(ctx, "cell-1", 0, nil); !errors.Is(err, ErrRunGone) {
		t.Errorf("following a run that is gone got %v", err)
	}
	must(second.close(ctx, false))

	claim := &Claim{Job: job, db: db, ctx: ctx, spool: t.TempDir(), models: map[int]label.Label{}}
	for _, want := range []bool{true, false} {
		if taken, err := claim.take(); err != nil || taken != want {
			t.Fatalf("taken is %v, want %v: %v", taken, want, err)
		}
	}

	// A write whose answer was lost is repeated.
	reply := event.Event{Reply: &event.Reply{Number: 1, Usage: []usage.Usage{{Output: 7}}}}
	must(errors.Join(claim.write(1, reply), claim.write(1, reply)))
	must(db.exec(ctx, `UPDATE paircheck.attempts SET state = 'ended'`))
	if err := claim.write(2, reply); !errors.Is(err, errGivenUp) {
		t.Errorf("a late event got %v", err)
	}
	if _, spent, err := claim.Totals(); err != nil || spent.Tokens != 7 {
		t.Errorf("%d tokens are counted, want 7: %v", spent.Tokens, err)
	}

	must(first.close(ctx, true))
	if _, err := claim.Store(strings.NewReader("late")); !errors.Is(err, errGivenUp) {
		t.Errorf("a blob after the run's end got %v", err)
	}
}
