package calibration

import (
	"encoding/csv"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"paircheck/test/testenv"
)

type run struct {
	spend  float64
	solved bool
}

// realSet names two arms of published runs. If they are one arm, the candidate's effect varies between tasks.
type realSet struct{ file, control, candidate string }

const terminalBench = "terminal-bench-repeats.csv"

var withRepeats = map[string]realSet{
	"kira-metaharness": {terminalBench, "kira-opus46", "metaharness-opus46"},
	"terminus-kira":    {terminalBench, "terminus2-opus46", "kira-opus46"},
	"gemini-itself":    {terminalBench, "kira-gemini31", "kira-gemini31"},
}

var runOnce = map[string]realSet{
	"rtk-swe":      {"claude-code-savers-swe.csv", "baseline", "rtk"},
	"rtk-terminal": {"claude-code-savers-terminal.csv", "baseline", "rtk"},
	"masking-qwen": {"swe-context-management.csv", "qwen480b-raw", "qwen480b-masking"},
}

var oneDearRun = realSet{"claude-code-savers-terminal.csv", "baseline", "headroom"}

// resampled draws tasks, and then runs, with replacement. A candidate's spend is rescaled to its true saving; its success stays as published.
type resampled struct {
	// tasks holds the control's runs and the candidate's.
	tasks [][2][]run
	// sizes are the logarithms of the control's mean spend.
	sizes []float64
	// plain and linked take a candidate's spend per solved task to the control's.
	plain, linked float64
	effect, mean  float64
}

func (set realSet) load(t *testing.T) *resampled {
	file, err := os.Open(testenv.Shared(t, "runs", set.file))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	byTask, unpriced := map[string][2][]run{}, map[string]bool{}
	for _, row := range rows[1:] {
		for arm, name := range []string{set.control, set.candidate} {
			if task := row[0]; row[1] == name {
				spend, _ := strconv.ParseFloat(row[4], 64)
				runs := byTask[task]
				runs[arm] = append(runs[arm], run{spend, row[3] == "1"})
				byTask[task], unpriced[task] = runs, unpriced[task] || spend == 0
			}
		}
	}
	r := &resampled{}
	if set.control == set.candidate {
		r.effect = 0.2
	}
	var before, after, linked, solvedBefore, solvedAfter float64
	for _, name := range slices.Sorted(maps.Keys(byTask)) {
		if runs := byTask[name]; !unpriced[name] && len(runs[0]) > 0 && len(runs[1]) > 0 {
			a, p := means(runs[0])
			b, q := means(runs[1])
			r.tasks, r.sizes = append(r.tasks, runs), append(r.sizes, math.Log(a))
			before, after, linked, solvedBefore, solvedAfter = before+a, after+b, linked+b*math.Pow(a, sizeLink), solvedBefore+p, solvedAfter+q
		}
	}
	even := before * solvedAfter / solvedBefore
	r.plain, r.linked, r.mean = even/after, even/linked, before/float64(len(r.tasks))
	return r
}

func means(runs []run) (spend, solved float64) {
	for _, r := range runs {
		spend += r.spend / float64(len(runs))
		if r.solved {
			solved += 1 / float64(len(runs))
		}
	}
	return spend, solved
}

func (r *resampled) meanSpend() float64 { return r.mean }

func (r *resampled) task(random *rand.Rand, changes []change) func(int) (float64, bool) {
	index := random.IntN(len(r.tasks))
	scales := []float64{1}
	for _, c := range changes {
		scale := r.plain
		if c.sizeLinked {
			scale = r.linked * math.Exp(sizeLink*r.sizes[index])
		}
		scales = append(scales, scale*(1-c.saving)*math.Exp(r.effect*random.NormFloat64()-r.effect*r.effect/2))
	}
	return func(arm int) (float64, bool) {
		runs := r.tasks[index][min(arm, 1)]
		drawn := runs[random.IntN(len(runs))]
		if arm > 0 {
			drawn.spend *= scales[arm] * changes[arm-1].blow(random)
		}
		return drawn.spend, drawn.solved
	}
}
