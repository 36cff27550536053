package html

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/part"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

const (
	model   = "claude-sonnet-4-6"
	recipe  = `{"schema":"paircheck.recipe.v1"}`
	hostile = `</pre></article></title></script><img src=x onerror="document.title='taken'"><script>document.title='taken'</script>"'&amp;` + "\x1b[2J\u202e\x00"
)

// study describes a made-up run.
type study struct {
	tasks, repetitions, requests, diffLines int
	// prompts is the size of each arm's first prompt.
	prompts []int64
	// suffix ends every name and starts every text.
	suffix              string
	troubled, rehearsal bool
}

var studies = map[string]study{
	"saving":       {tasks: 40, repetitions: 3, requests: 12, diffLines: 20, prompts: []int64{18000, 9000}},
	"inconclusive": {tasks: 12, repetitions: 2, requests: 12, diffLines: 20, prompts: []int64{18000, 14000}},
	"no change":    {tasks: 40, repetitions: 2, requests: 12, diffLines: 5, prompts: []int64{18000, 18000}},
	"dearer":       {tasks: 40, repetitions: 1, requests: 4, diffLines: 5, prompts: []int64{9000, 30000}},
	"invalid":      {tasks: 14, repetitions: 3, requests: 12, diffLines: 20, prompts: []int64{18000, 9000, 30000}, troubled: true},
	"single":       {tasks: 3, repetitions: 1, requests: 1, diffLines: 5, prompts: []int64{18000}, rehearsal: true},
	"hostile":      {tasks: 6, repetitions: 1, requests: 3, diffLines: 5, prompts: []int64{18000, 9000}, suffix: hostile + strings.Repeat("W", 200)},
}

var (
	verbs = strings.Fields("fix add rename speed-up split test port")
	nouns = strings.Fields("login parser cache export retry search config upload router schema billing")
)

func (s study) manifest() manifest.Manifest {
	m := manifest.Manifest{
		Study: "lean-instructions" + s.suffix, Sandbox: "bwrap", Transcripts: manifest.Full, Repetitions: s.repetitions, Rehearsal: s.rehearsal,
		Analysis: manifest.Analysis{Metric: metric.USD, Scope: manifest.ScopeTasks, Margin: manifest.DefaultMargin}, Prices: manifest.Prices{List: price.Builtin()},
	}
	var specs []manifest.Spec
	for _, name := range []string{"baseline", "lean", "verbose"}[:len(s.prompts)] {
		m.Arms = append(m.Arms, manifest.Arm{Name: name + s.suffix, Agent: "claude", Provider: manifest.Provider{Name: "anthropic"}})
		specs = append(specs, manifest.Spec{Model: model})
		if len(m.Arms) > 1 {
			m.Arms[len(m.Arms)-1].Differences = []manifest.Difference{{Key: "prompt_prefix"}}
		}
	}
	for task := range s.tasks {
		m.Tasks = append(m.Tasks, manifest.Task{Name: fmt.Sprintf("%s-%s-%d%s", verbs[task%len(verbs)], nouns[task%len(nouns)], task, s.suffix), Specs: specs})
		for repetition := range s.repetitions {
			block := manifest.Block{Task: task, Repetition: repetition}
			for arm := range m.Arms {
				block.Cells = append(block.Cells, manifest.Cell{Arm: arm, ID: fmt.Sprintf("%d.%d.%d", task, repetition, arm)})
			}
			m.Blocks = append(m.Blocks, block)
		}
	}
	return m
}

// code returns lines with enough chance in them to compress no better than source code.
func code(random *rand.Rand, lines int) string {
	var text strings.Builder
	word := func() string { return fmt.Sprintf("%s%x", nouns[random.IntN(len(nouns))], random.IntN(4096)) }
	for range lines {
		fmt.Fprintf(&text, "%c    %s = %s(%s, %d)\n", "  +-+"[random.IntN(5)], word(), word(), word(), random.IntN(1000))
	}
	return text.String()
}

func (s study) run(t testing.TB) (report.Report, *inspect.Source) {
	t.Helper()
	hash, random, blobs := digest.OfText("manifest"), rand.New(rand.NewPCG(1, 2)), map[digest.Hash]string{}
	run := history.New(s.manifest(), hash)
	emit := func(e event.Event) {
		if err := run.Apply(e, digest.OfText("head")); err != nil {
			t.Fatal(err)
		}
	}
	keep := func(text string) digest.Hash {
		hash := digest.OfText(s.suffix + text)
		blobs[hash] = s.suffix + text
		return hash
	}
	emit(event.Event{Frozen: &event.Frozen{Manifest: hash}})
	for i, c := range run.Cells {
		trouble := func(every int) bool { return s.troubled && i%every == every-1 }
		if s.troubled && i >= len(run.Cells)-4 {
			break
		}
		id, task := c.NextID(), c.Block/s.repetitions
		emit(event.Event{Attempt: id, Reserved: &event.Reserved{Cell: c.ID}})
		cached, added := int64(0), s.prompts[i%len(s.prompts)]
		var tracker profile.Tracker
		traced, opening := trace.NewWriter("/workspace"), int(added)*4
		step := trace.Step{Outline: trace.Outline{Blocks: []part.Block{
			{ID: 1, Path: part.Of(part.Tools, "Bash"), Bytes: 16_000}, {ID: 2, Path: part.Of(part.System, "prompt"), Bytes: 12_000},
			{ID: 3, Path: part.Of(part.Instructions, "CLAUDE.md", "Testing"+s.suffix), Bytes: opening - 28_400}, {ID: 4, Path: part.Of(part.Prompt), Bytes: 400},
		}}}
		for n := range 1 + s.requests*(2+task%5)/4 + random.IntN(1+s.requests/3) {
			reply := event.Reply{
				Number: n + 1, Outcome: event.Answered, Status: 200, Model: model, FinalUsage: !trouble(37) || n > 0, Millis: 900 + random.Int64N(9000), Tools: []label.Label{"Bash"},
				Usage: []usage.Usage{{Input: 3 + random.Int64N(200), CacheRead: cached, CacheWrite5m: added, Output: 40 + random.Int64N(500)}},
			}
			if trouble(29) {
				reply.Model = "claude-haiku-4-5"
			}
			context := tracker.Follow(step.Blocks)
			context.Send(profile.Request{Model: model, Usage: reply.Usage[0]})
			reply.Parts = []event.Split{context.Split(reply.Usage[0])}
			command := fmt.Sprintf("Bash: pytest tests/test_%s.py -k case_%d%s", nouns[n%len(nouns)], i%7, s.suffix)
			step.Number, step.Answer = n+1, trace.Answer{Calls: []trace.Call{{Name: "Bash", Summary: command}}}
			traced.Add(step)
			emit(event.Event{Attempt: id, Request: &event.Request{Number: n + 1, Endpoint: "messages", Generates: true, Role: event.Main, Model: model}})
			emit(event.Event{Attempt: id, Reply: &reply})
			cached, added = cached+added, 200+random.Int64N(2000)
			step.Results = []trace.Result{{Call: command, Bytes: int(added) * 4}}
			step.Blocks = append(step.Blocks,
				part.Block{ID: uint64(10 + 2*n), Path: part.Calls.Child("Bash"), Bytes: 200},
				part.Block{ID: uint64(11 + 2*n), Path: part.Of(part.ToolResults, "Bash", "pytest"), Bytes: int(added) * 4})
		}
		status, last := 0, "ok\n"
		if task%13 == 5 || trouble(11) {
			status, last = 1, "FAILED test_login\n"
		}
		stored, err := io.ReadAll(traced.Reader())
		if err != nil {
			t.Fatal(err)
		}
		blobs[digest.Of(stored)] = string(stored)
		emit(event.Event{Attempt: id, Receipt: &event.Receipt{
			Trace:  digest.Of(stored),
			Ending: event.Exited, ExitCode: opt.Of(0), Millis: 61000, Diff: keep("--- a/app.py\n+++ b/app.py\n@@ -1,9 +1,9 @@\n" + code(random, s.diffLines)),
			Check: &event.Check{ExitCode: opt.Of(status), Output: keep(code(random, s.diffLines/5) + last)},
		}})
	}
	if !s.troubled {
		emit(event.Event{Seal: &event.Seal{}})
	}
	read := func(wanted map[digest.Hash]bool, visit func(digest.Hash, io.Reader) error) error {
		for hash := range wanted {
			if err := visit(hash, strings.NewReader(blobs[hash])); err != nil {
				return err
			}
		}
		return nil
	}
	for arm := range s.prompts {
		spec := &run.Manifest.Tasks[0].Specs[arm]
		spec.Prompt, spec.Recipe = keep("Fix the login.\n"+strings.Repeat("Be brief.\n", arm)), digest.OfText(recipe)
		blobs[spec.Recipe] = recipe
	}
	source := inspect.New(run, "runs/lean", read)
	source.Inputs = read
	r, err := report.Build(report.FromRun(run)).WithParts(source.Traces)
	if err != nil {
		t.Fatal(err)
	}
	return r, source
}

func written(t testing.TB, r report.Report, source *inspect.Source) string {
	t.Helper()
	var page strings.Builder
	if err := Write(&page, r, source); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func (s study) page(t testing.TB) string {
	t.Helper()
	r, source := s.run(t)
	return written(t, r, source)
}
