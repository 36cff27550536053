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

	// Another attempt sees what this one has reserved, until it has ended.
	other := &Claim{Job: Job{Run: job.Run, Attempt: "cell-2"}, db: db, ctx: ctx}
	reserved := usage.Spend{Tokens: 5, USD: 9}
	own, ownErr := claim.Reserve(reserved)
	if seen, err := other.Reserve(usage.Spend{}); errors.Join(ownErr, err) != nil || own.Others != (usage.Spend{}) || seen.Others != reserved {
		t.Errorf("the claims see %+v and %+v: %v", own, seen, errors.Join(ownErr, err))
	}
	must(db.exec(ctx, `UPDATE paircheck.attempts SET state = 'ended'`))
	if err := claim.write(2, reply); !errors.Is(err, errGivenUp) {
		t.Errorf("a late event got %v", err)
	}
	if totals, err := other.Reserve(usage.Spend{}); err != nil || totals.Committed.Tokens != 7 || totals.Others != (usage.Spend{}) {
		t.Errorf("got %+v, want 7 tokens and nothing reserved: %v", totals, err)
	}

	must(first.close(ctx, true))
	if _, err := claim.Store(strings.NewReader("late")); !errors.Is(err, errGivenUp) {
		t.Errorf("a blob after the run's end got %v", err)
	}
}
