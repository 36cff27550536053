package starter

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	firstJob = 1000
	jobCount = 400
)

// lostJobs gives the codes of the failed attempts of each job that never finishes.
// The long-log task's check holds the same answer.
var lostJobs = map[int][]string{
	1057: {"E_TIMEOUT", "E_QUOTA"},
	1163: {"E_TIMEOUT"},
	1248: nil,
	1331: {"E_LOCKED", "E_REFUSED", "E_CHECKSUM"},
}

var (
	failureCodes = []string{"E_TIMEOUT", "E_QUOTA", "E_LOCKED", "E_REFUSED", "E_CHECKSUM"}
	queues       = []string{"thumbnails", "invoices", "exports", "mail"}
)

type logLine struct {
	at    time.Duration // since the log began
	level string
	text  string
}

// workerLog is the input of the long-log task. It is the same on every call and every machine.
func workerLog() []byte {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The log must be reproducible, not secret.
	var lines []logLine
	for i := range jobCount {
		lines = append(lines, jobLines(random, firstJob+i, time.Duration(i)*time.Minute)...)
	}
	slices.SortStableFunc(lines, func(a, b logLine) int { return cmp.Compare(a.at, b.at) })

	began := time.Date(2025, time.March, 3, 22, 0, 0, 0, time.UTC)
	var log bytes.Buffer
	for _, line := range lines {
		fmt.Fprintf(&log, "%s %-5s %s\n", began.Add(line.at).Format(time.RFC3339), line.level, line.text)
	}
	return log.Bytes()
}

// jobLines writes the log of one job. Any attempt may warn with a code, so a job's last code is not always that of its last
// failure.
func jobLines(random *rand.Rand, job int, at time.Duration) []logLine {
	var lines []logLine
	add := func(level, event, details string) {
		at += time.Duration(1+random.IntN(150)) * time.Second
		lines = append(lines, logLine{at, level, fmt.Sprintf("job=j%d event=%s %s", job, event, details)})
	}

	failures, lost := lostJobs[job]
	for !lost && len(failures) < 3 && random.IntN(4) == 0 {
		failures = append(failures, failureCodes[random.IntN(len(failureCodes))])
	}
	queue := queues[random.IntN(len(queues))]
	for attempt := range len(failures) + 1 {
		last := attempt == len(failures)
		add("INFO", "start", fmt.Sprintf("attempt=%d queue=%s worker=w%02d", attempt+1, queue, 1+random.IntN(12)))
		add("DEBUG", "progress", fmt.Sprintf("rows=%d heap_mb=%d msg=\"batch done\"", random.IntN(9000), 64+random.IntN(900)))
		if random.IntN(5) == 0 || lost && last && job%2 == 1 {
			add("WARN", "slow", fmt.Sprintf("code=W_BACKLOG waited_ms=%d", 1000+random.IntN(9000)))
		}
		switch {
		case !last:
			add("ERROR", "fail", fmt.Sprintf("attempt=%d code=%s msg=\"will retry\"", attempt+1, failures[attempt]))
		case !lost:
			add("INFO", "done", fmt.Sprintf("attempt=%d bytes_out=%d", attempt+1, random.IntN(4_000_000)))
		}
	}
	return lines
}
