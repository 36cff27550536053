package verify

import "testing"

func TestLaterFields(t *testing.T) {
	const computed = `{"comparisons": [{"units": 3, "task_kinds": {"mined": 6}}], "unsolved_tasks": ["a"]}`
	for stored, holds := range map[string]bool{
		computed:                true,
		`{"comparisons": [{}]}`: true,
		`{"comparisons":[{"task_kinds":{"mined":6}}]}`:    true,
		`{"comparisons": [{"units": 6}]}`:                 false,
		`{"comparisons": [{"task_kinds": null}]}`:         false,
		`{"comparisons": [{"task_kinds": {"mined": 5}}]}`: false,
		`{"unsolved_tasks": []}`:                          false,
	} {
		if err := sameLaterFields([]byte(stored), []byte(computed)); (err == nil) != holds {
			t.Errorf("%s: %v", stored, err)
		}
	}
}
