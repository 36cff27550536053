package needlebench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"paircheck/internal/report/board"
)

const benchmarkScore = `{
  "benchmark": "task-%d",
  "agent": "%s",
  "arm": "kernel",
  "requested_arm": "kernel",
  "executed_arm": "kernel",
  "control_type": "kernel",
  "difficulty_tier": "medium",
  "timestamp": "2026-07-01T12:00:00Z",
  "resolved": %v,
  "stop_reason": "end_turn",
  "summary": "Found the off-by-one error in the pager, fixed it, and ran the tests again.",
  "turns_to_fix": 7,
  "tool_uses": 12,
  "wall_clock": 34.302,
  "input_tokens": 2343,
  "output_tokens": %d,
  "token_cost": 4155,
  "fresh_input_tokens": 2343,
  "cache_read_tokens": 50000,
  "cache_create_tokens": 4000,
  "cache_create_5m_tokens": 4000,
  "cache_create_1h_tokens": 0,
  "billed_tokens": 56343,
  "estimated_cost_usd": 0.0642,
  "bench_binary": {"version": "7.7.2", "build_sha": "unknown"}
}`

// cpuOf counts user and system time in all threads, so the garbage collector's too.
func cpuOf(work func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	before := used()
	work()
	return (used() - before).Seconds()
}

// BenchmarkHundredThousandFiles sets reading, judging and pricing score files against listing them and reading their bytes.
func BenchmarkHundredThousandFiles(b *testing.B) {
	const rows, tasks = 50, 2000
	root, rules := b.TempDir(), defaultRules(b)
	for row := range rows {
		files, name := map[string]string{}, fmt.Sprintf("claude-sonnet-4-6-202601%02d-kernel", row+1)
		for task := range tasks {
			files[fmt.Sprintf("%s/task-%d.score.json", name, task)] = fmt.Sprintf(benchmarkScore, task, name, task*(row+7)%101 < 50+row, 1000+task)
		}
		write(b, root, files)
	}
	var bytes, cells, ranked float64
	for b.Loop() {
		bytes += cpuOf(func() {
			if err := filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					_, err = os.ReadFile(path)
				}
				return err
			}); err != nil {
				b.Fatal(err)
			}
		})
		var entries []board.Entry
		cells += cpuOf(func() { entries, _ = Read(root, rules) })
		ranked += cpuOf(func() {
			if built := board.Build(entries, board.Options{}); len(built.Cells) != rows*tasks || built.Rows[rows-1].Cells.Valid != tasks {
				b.Fatal("cells are missing, or not valid")
			}
		})
	}
	b.ReportMetric(bytes/float64(b.N), "bytes-cpu-s")
	b.ReportMetric(cells/bytes, "read/bytes")
	b.ReportMetric((cells+ranked)/bytes, "read+rank/bytes")
}
