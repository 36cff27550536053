package freeze

import "testing"

func TestTwelveHourRatesOfAPriceFileDoNotStrandAnOlderRun(t *testing.T) {
	withFile := func(more string) map[string]string {
		return map[string]string{
			"study.yaml":  studyText + "prices: prices.json\n",
			"prices.json": `{"m": {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6` + more + `}}`,
		}
	}
	written := func(more string) map[string]string {
		return map[string]string{"study.yaml": studyText + "prices: {m: {input: 1, output: 2" + more + "}}\n"}
	}
	const key = `, "cache_creation_input_token_cost_above_12hr": `
	for name, c := range map[string]struct {
		before, after map[string]string
		changes       int
	}{
		"a rate that was not read": {withFile(""), withFile(key + "2e-6"), 0},
		"the same rate":            {withFile(key + "2e-6"), withFile(key + "2e-6"), 0},
		"another rate":             {withFile(key + "2e-6"), withFile(key + "3e-6"), 1},
		"a rate that is written":   {written(""), written(", cache_write_12h: 2"), 1},
	} {
		earlier := mustFreeze(t, c.before, nil)
		if got := mustFreeze(t, c.after, &earlier.Manifest).Changes(earlier.Manifest, earlier.Inputs); len(got) != c.changes {
			t.Errorf("%s: %q", name, got)
		}
	}
}
