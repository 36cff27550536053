package fleet

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestALongWaitIsAnnouncedOnce(t *testing.T) {
	for failures, want := range map[int][]string{
		2:   nil,
		100: {"Waiting for the fleet's database: refused", "The fleet's database is back."},
	} {
		synctest.Test(t, func(t *testing.T) {
			var told []string
			db, tries := &Database{Notice: func(text string) { told = append(told, text) }}, 0
			err := db.retry(t.Context(), func(context.Context) error {
				tries++
				if tries <= failures {
					return errors.New("refused")
				}
				return nil
			})
			if err != nil || !slices.Equal(told, want) {
				t.Errorf("after %d failures the user was told %q, want %q: %v", failures, told, want, err)
			}
		})
	}
}
