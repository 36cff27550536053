package packet

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"paircheck/internal/agent"
	"paircheck/internal/analysis/review"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

func TestPacketHidesTheArm(t *testing.T) {
	store := blob.Store{Dir: t.TempDir()}
	put := func(text string) digest.Hash {
		hash, err := store.Put(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return hash
	}
	settings, _ := agent.Recipe{Probes: []agent.Probe{{Text: "MARK-7"}}}.Encode()
	files := tree.Tree{"RULES.md": {Kind: tree.File, Hash: put("- Prefer short command output.\n"), Size: 31}}
	task := manifest.Task{Specs: []manifest.Spec{
		{Model: "big-1", Prompt: put("Fix the bug.\n"), Recipe: put(string(settings))},
		{Model: "small-1", Prompt: put("Be terse.\n\nFix the bug.\n"), Recipe: put(string(settings))},
	}}
	run := &history.Run{Manifest: manifest.Manifest{Arms: []manifest.Arm{
		{Name: "a", Agent: "codex"}, {Name: "lean", Agent: "claude", Files: put(string(files.Encode()))},
	}}}
	receipt := &event.Receipt{
		Diff:       put("--- a/x\n+clean LEAN_MODE leanMode \x1b[2J\n"),
		Transcript: put(`{"type":"result","result":"Claude (small-1) read RULES.md: Prefer short command output. Be terse. MARK-7"}`),
	}
	packet := &review.Packet{ID: "p1", Cell: &history.Cell{Task: &task, Arm: &run.Manifest.Arms[1], Attempts: []*history.Attempt{{}, {Receipt: receipt}}}}
	check := func(want string) {
		t.Helper()
		printer, err := NewPrinter(run, store, store)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := printer.Text(packet); got != want || err != nil {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
	const start = "Packet p1\n\n===== Task =====\nFix the bug.\n\n===== Changes =====\n--- a/x\n+clean [hidden]_MODE [hidden]Mode \\x1b[2J\n"
	check(start + "\n===== Final answer =====\n[hidden] ([hidden]) read [hidden]: [hidden] [hidden] [hidden]\n")
	run.Manifest.Arms[0].Agent = "command"
	check(start)
}

func TestCommonPrompt(t *testing.T) {
	for want, prompts := range map[string][]string{
		"Fix it.":                       {"Think hard.\n\nFix it.", "Fix it."},
		"Repair the parser.\nRun make.": {"Repair the parser.\nRun make.", "The parser is broken: mend it.\nRun make."},
	} {
		if got, _ := commonPrompt(prompts); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnswers(t *testing.T) {
	for agent, transcript := range map[string]string{
		"claude":   `{"type":"result","result":"All done."} {"type":"result","result":"cut`,
		"codex":    `{"item":{"type":"agent_message","text":"x"}} {"item":{"type":"agent_message","text":"All done."}} {"item":{"type":"reasoning","text":"x"}}`,
		"opencode": `{"type":"text","part":{"text":"All done."}} {"type":"step_finish"}`,
		"builtin":  `{"type":"assistant","text":"All done."} {"type":"result"}`,
		"gemini":   `{"role":"assistant","content":"x"} {"type":"tool_use"} {"role":"assistant","content":"All "} {"role":"assistant","content":"done."}`,
	} {
		if got, err := answerReader(agent).From(strings.NewReader(strings.ReplaceAll(transcript, "} {", "}\n{"))); got != "All done." || err != nil {
			t.Errorf("%s: got %q, %v", agent, got, err)
		}
	}
}

func packets(count int) (list []*review.Packet) {
	for i := range count {
		list = append(list, &review.Packet{ID: fmt.Sprint("p", i), Cell: &history.Cell{ID: fmt.Sprint("c", i)}, Scores: map[label.Label]event.Score{}})
	}
	return list
}

func TestReadSheet(t *testing.T) {
	for sheet, want := range map[string]string{
		"packet,score\np0,1\np1,\n":                                 "map[c0:1]",
		"sep=;\nNote;Score;Packet\n\"a;\nb\";2,0;P1\n;;\n; U ;p0\n": "map[c0:unknown c1:2]",
		"packet\tscore\np0\t0\np1\n":                                "map[c0:0]",
		"Title\npacket,score\np0,1\np1,1.5\n":                       `s.csv:4: "1.5" is not a score`,
		"packet,score\np0,1,5\n":                                    "s.csv:2: this row has more fields",
		"packet,score\np0,1\np0,2\n":                                "s.csv:3: packet p0 is also on line 2",
		"packet,score\np0,1\np9,2\n":                                `s.csv:3: this run has no packet "p9"`,
		"packet,score\np0,\"1\n":                                    "s.csv:2: a quotation mark",
		"packet,score,score\np0,1,2\n":                              "two columns are named score",
		"packet,score\np0,\n":                                       "has no scores",
		"p0,1\n":                                                    "no row names the columns",
	} {
		scores, err := ReadSheet([]byte(sheet), "s.csv", &review.Review{Packets: packets(2)}, "r1")
		got := fmt.Sprint(scores.Cells)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", sheet, got, want)
		}
	}
}

func TestDialogueResumesAndSealsEachScore(t *testing.T) {
	list := packets(6)
	list[0].Scores["r1"], list[1].Scores["r2"] = "0", "0"
	var sealed string
	err := Dialogue{
		In: bufio.NewScanner(strings.NewReader("\n7\n2\ns\nu\nq\n1\n")), Out: io.Discard,
		Text: func(p *review.Packet) (string, error) { return p.ID, nil },
		Seal: func(scores event.Scores) error { sealed += fmt.Sprint(scores.Cells); return nil },
	}.Ask(list, "r1")
	if want := "map[c2:2]map[c4:unknown]"; sealed != want || err != nil {
		t.Errorf("sealed %s, %v; want %s", sealed, err, want)
	}
}
