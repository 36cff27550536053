package gate

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/opt"
	"paircheck/internal/provider/gate/judge"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestViews(t *testing.T) {
	reply := func(text string, cached int64) judge.Reply {
		return judge.Reply{Text: text, Finish: "stop", Cached: opt.Of(cached), Completion: opt.Of[int64](6)}
	}
	trial := func(warm judge.Reply) []judge.Trial {
		return []judge.Trial{{Round: 1, Step: judge.FirstTurn, Anchors: judge.Anchors{Texts: []string{"Oslo"}}, Cold: reply("It is Oslo.", 0), Warm: warm}}
	}
	result := judge.Run([]judge.Evidence{
		{Probe: judge.Replay, Trials: trial(reply("It is <b>Rome</b> | \x1b[2J", 900))},
		{Probe: judge.Abort, Trials: trial(reply("It is Oslo.", 900))},
		{Probe: judge.Evict, Trials: trial(reply("It is Oslo.", 0))},
	})
	result.Model = "small"
	for _, ending := range []string{".txt", ".json", ".md", ".xml"} {
		var got strings.Builder
		if err := Write(&got, result, doc.Format(FormatOf(ending)), doc.Style{}); err != nil {
			t.Fatal(err)
		}
		file := "testdata/mixed" + ending
		if *update {
			if err := os.WriteFile(file, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
			t.Error(file, err, diff)
		}
	}
}
