package speed

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// built is the folder of the binary under test, once a benchmark has asked for it.
var built string

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	before := load()
	m.Run()
	_ = os.RemoveAll(built)
	if len(table) > 0 {
		fmt.Printf("\n%s/%s, %d cores, load %s before and %s after.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), before, load())
		fmt.Printf("| What | Measured | Floor | Result | Peak memory | Target | Holds |\n|---|---|---|---|---|---|---|\n%s\n", strings.Join(table, ""))
	}
}

// roles are the programs that this binary starts itself as.
var roles = map[string]func([]string) error{"__account": account, "__parse": parse}

func load() string {
	averages, _ := os.ReadFile("/proc/loadavg")
	minute, _, _ := strings.Cut(string(averages), " ")
	return cmp.Or(minute, "unknown")
}

var build = sync.OnceValue(func() (err error) {
	built, err = os.MkdirTemp("", "speed-")
	if err != nil {
		return err
	}
	command := exec.Command("go", "build", "-o", filepath.Join(built, "paircheck"), "paircheck")
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return command.Run()
})

var otherProgram = flag.String("program", "", "measure this `paircheck`, such as an earlier release, in place of the checkout")

func paircheck(b *testing.B) string {
	if *otherProgram != "" {
		return *otherProgram
	}
	must(b, build())
	return filepath.Join(built, "paircheck")
}

func must(b *testing.B, errs ...error) {
	b.Helper()
	if err := cmp.Or(errs...); err != nil {
		b.Fatal(err)
	}
}

const (
	megabyte  = 1e6
	maxMemory = 150 * megabyte
)

var table []string

// row is a line of the table. A target that is missed shows there, and fails nothing.
type row struct {
	what, measured, floor, result, target string
	// peak is in bytes, and 0 if it was not measured.
	peak  int64
	holds bool
}

func (r row) add() {
	peak, holds := "", "no"
	if r.peak > 0 {
		peak = fmt.Sprintf("%.0f MB", float64(r.peak)/megabyte)
	}
	if r.holds {
		holds = "yes"
	}
	table = append(table, "| "+strings.Join([]string{r.what, r.measured, r.floor, r.result, peak, r.target, holds}, " | ")+" |\n")
}

// ratio is a row whose target is at most so many times its floor.
func ratio(b *testing.B, what string, measured, floor time.Duration, most float64, peak int64) row {
	times := float64(measured) / float64(floor)
	b.ReportMetric(times, "x-floor")
	return row{what, show(measured), show(floor), fmt.Sprintf("%.2fx", times), fmt.Sprintf("%gx", most), peak, times <= most}
}

func (r row) inLittleMemory() row {
	r.target, r.holds = r.target+", 150 MB", r.holds && r.peak < maxMemory
	return r
}

func show(d time.Duration) string {
	if d >= 999*time.Millisecond {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}
