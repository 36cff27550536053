package speed

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"paircheck/test/testenv"
)

// session writes a made-up log in Claude Code's form, with the sizes that real ones have: about 20 kB for each reply.
type session struct {
	out    *bufio.Writer
	random *rand.Rand
	id     int
	lines  int
	bytes  int64
	code   []string
}

func (s *session) line(format string, values ...any) {
	s.lines++
	written, _ := fmt.Fprintf(s.out, `{"parentUuid":"%08x-0000-4000-8000-%012x","isSidechain":false,"userType":"external","cwd":"/home/dev/app",`+
		`"sessionId":"%08[1]x-0000-4000-8000-000000000000","version":"2.1.39","gitBranch":"main",%[3]s}`+"\n", s.id, s.lines-1,
		strings.Replace(fmt.Sprintf(format, values...), "STAMP", fmt.Sprintf(`"uuid":"%08x-0000-4000-8000-%012x","timestamp":"2026-12-%02dT10:%02d:%02d.000Z"`,
			s.id, s.lines, 1+s.id%28, s.lines/60%60, s.lines%60), 1))
	s.bytes += int64(written)
}

// text returns about so many bytes of source code, as they stand within a JSON string.
func (s *session) text(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(s.code[s.random.IntN(len(s.code))])
	}
	return text.String()
}

func (s *session) write(replies int) {
	s.line(`"type":"user","message":{"role":"user","content":"Make the tests pass."},STAMP`)
	read, written := 0, 20_000
	for turn := range replies {
		call, size := fmt.Sprintf("toolu_%012x%012x", s.id, turn), int(s.random.ExpFloat64()*3000)
		tool, input := "Read", fmt.Sprintf(`{"file_path":"/home/dev/app/lib/file%d.go"}`, s.random.IntN(300))
		switch turn % 4 {
		case 0:
			tool, input = "Bash", `{"command":"go test ./... 2>&1 | tail -40","description":"Run the tests"}`
		case 1:
			tool, input = "Bash", `{"command":"cd /home/dev/app && git diff --stat","description":"See the change"}`
		case 2:
			tool, input = "Edit", fmt.Sprintf(`{"file_path":"/home/dev/app/lib/file%d.go","old_string":"%s","new_string":"%s"}`, s.random.IntN(300), s.text(300), s.text(500))
		}
		for _, block := range []string{
			fmt.Sprintf(`{"type":"text","text":"%s"}`, s.text(100)), fmt.Sprintf(`{"type":"tool_use","id":"%s","name":"%s","input":%s}`, call, tool, input),
		} {
			s.line(`"message":{"model":"claude-opus-4-6","id":"msg_%s","type":"message","role":"assistant","content":[%s],"stop_reason":"tool_use","stop_sequence":null,`+
				`"usage":{"input_tokens":3,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation":{"ephemeral_5m_input_tokens":%[3]d,`+
				`"ephemeral_1h_input_tokens":0},"output_tokens":%[5]d,"service_tier":"standard"}},"requestId":"req_%[1]s","type":"assistant",STAMP`,
				call[6:], block, written, read, 40+len(input)/4)
		}
		for range 4 {
			s.line(`"type":"progress","data":{"type":"bash_progress","output":"%s"},"toolUseID":"%s",STAMP`, s.text(1200), call)
		}
		result := s.text(size)
		s.line(`"type":"user","message":{"role":"user","content":[{"tool_use_id":"%s","type":"tool_result","content":"%s"}]},STAMP,"toolUseResult":{"stdout":"%s"}`,
			call, result, result+s.text(3000))
		read, written = read+written, 80+(len(input)+len(result))/4
	}
}

// writeLogs fills a folder with so many bytes of sessions.
func writeLogs(b *testing.B, folder string, size int64) {
	s := session{random: rand.New(rand.NewPCG(1, 2))}
	for i := range 500 {
		quoted, err := json.Marshal(fmt.Sprintf([]string{
			"\tvalue%d, err := store.Read(ctx, key)\n", "\t\treturn fmt.Errorf(\"cannot read entry %d\")\n", "// Entry %d is kept until its owner lets go of it.\n",
		}[i%3], i))
		must(b, err)
		s.code = append(s.code, string(quoted[1:len(quoted)-1]))
	}
	for s.bytes < size {
		s.id, s.lines = s.id+1, 0
		path := filepath.Join(folder, "projects", fmt.Sprintf("-home-dev-app%d", s.id%20), fmt.Sprintf("%08x-0000-4000-8000-000000000000.jsonl", s.id))
		must(b, os.MkdirAll(filepath.Dir(path), 0o755))
		file, err := os.Create(path)
		must(b, err)
		s.out = bufio.NewWriter(file)
		s.write(10 + s.random.IntN(170))
		must(b, errors.Join(s.out.Flush(), file.Close()))
	}
}

// ccusage returns the command that totals the logs in a folder, without a network or the user's settings.
func ccusage(b *testing.B, folder string) []string {
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	program := filepath.Join(testenv.Root(), ".ci", "agents", "node_modules", "@ccusage", "ccusage-"+platform, "bin", "ccusage")
	if os.Chmod(program, 0o755) != nil { // its own launcher does that on first use
		testenv.Missing(b, "ccusage is not installed: run `npm install --prefix .ci/agents`")
	}
	return []string{
		testenv.Program(b, "unshare"), "--map-root-user", "--net", "env", "-i", "HOME=" + b.TempDir(), "CLAUDE_CONFIG_DIR=" + folder,
		program, "claude", "daily", "--offline", "--json",
	}
}

func BenchmarkProfile(b *testing.B) {
	folder := b.TempDir()
	theirs := ccusage(b, folder)
	ours := []string{paircheck(b), "profile", folder, "--format", "json"}
	writeLogs(b, folder, 1e9)
	tokens := func(argv []string, query string) int64 {
		printed, err := exec.Command(argv[0], argv[1:]...).Output()
		must(b, err)
		return gjson.GetBytes(printed, query).Int()
	}
	if got, want := tokens(ours, "arms.0.tokens"), tokens(theirs, "totals.totalTokens"); got != want || got == 0 {
		b.Fatalf("the profile has %d tokens, and ccusage %d", got, want)
	}
	var took, floor []time.Duration
	var peak int64
	for b.Loop() {
		for range 7 {
			spent := measure(b, nil, ours...)
			took, floor, peak = append(took, spent.wall), append(floor, measure(b, nil, theirs...).wall), max(peak, spent.peak)
		}
	}
	r := ratio(b, "`profile`, 1 GB of logs", median(took), median(floor), 1, peak)
	r.target, r.holds = r.target+", 200 MB", r.holds && peak < 200*megabyte
	r.add()
}
