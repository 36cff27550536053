package speed

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// parse is the floor of a report.
func parse(argv []string) error {
	file, err := os.Open(argv[0])
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = csv.NewReader(file).ReadAll()
	return err
}

// results returns 100,000 rows in which the spend and the outcomes vary.
func results(tasks int) []byte {
	const rows = 100_000
	text, repetitions := []byte("task,arm,repetition,success,tokens,cost_usd\n"), rows/2/tasks
	for i := range rows {
		tokens := 50_000 + i*7919%90_000
		text = fmt.Appendf(text, "task-%05d,%s,%d,%t,%d,%.6f\n",
			i/2/repetitions, []string{"baseline", "lean"}[i%2], i/2%repetitions, i%11 != 0, tokens, float64(tokens)*3e-6)
	}
	return text
}

func BenchmarkReport(b *testing.B) {
	for _, tasks := range []int{1000, 50_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			program, file := paircheck(b), filepath.Join(b.TempDir(), "results.csv")
			self, err := os.Executable()
			must(b, err, os.WriteFile(file, results(tasks), 0o600))
			var took, floor []time.Duration
			var peak int64
			for b.Loop() {
				for range 9 {
					spent := measure(b, nil, program, "report", file)
					took, floor, peak = append(took, spent.cpu), append(floor, bare(b, self, "__parse", file).cpu), max(peak, spent.peak)
				}
			}
			ratio(b, fmt.Sprintf("`report`, %d tasks: CPU", tasks), median(took), median(floor), 3, peak).inLittleMemory().add()
		})
	}
}
