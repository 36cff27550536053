package history_test

import (
	"slices"
	"strings"
	"testing"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
)

func TestTamperingIsNoticed(t *testing.T) {
	fresh := func() *history.Run { return history.New(manifest.Manifest{}, "m") }
	run := fresh()
	var sound []history.Record
	for _, e := range []event.Event{{Frozen: &event.Frozen{Manifest: "m"}}, {Session: &event.Session{Version: "v1"}}, {Seal: &event.Seal{}}} {
		record, err := history.NextRecord(run, e)
		if err != nil || record.ApplyTo(run) != nil {
			t.Fatalf("%+v was refused: %v", record, err)
		}
		sound = append(sound, record)
	}
	if !run.Sealed || run.Head != sound[2].Hash {
		t.Errorf("got %+v", run)
	}
	rehashed := func(body string) history.Record {
		return history.Record{Seq: 2, Body: body, Hash: digest.OfText("paircheck.event.v1", string(sound[0].Hash), "2", body)}
	}
	edited := strings.Replace(sound[1].Body, "v1", "v2", 1)
	for _, c := range []struct {
		after []history.Record
		want  string
	}{
		{sound[2:], "event 2 is missing"},
		{[]history.Record{{Seq: 2, Body: edited, Hash: sound[1].Hash}}, "event 2: it does not match"},
		{[]history.Record{{Seq: 2, Body: sound[2].Body, Hash: sound[2].Hash}}, "event 2: it does not match"},
		{[]history.Record{rehashed(edited), sound[2]}, "event 3: it does not match"},
		{[]history.Record{rehashed(`{"future":1}`)}, "a newer paircheck"},
		{[]history.Record{rehashed(`{"seal":{},"seal":{}}`)}, "duplicate"},
	} {
		run := fresh()
		var err error
		for _, record := range slices.Concat(sound[:1], c.after) {
			if err == nil {
				err = record.ApplyTo(run)
			}
		}
		if err == nil || !strings.Contains(err.Error(), c.want) || run.Sealed {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
