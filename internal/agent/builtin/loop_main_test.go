package builtin

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"paircheck/internal/provider/rehearsal"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// apis has the default protocol of each API, and Responses.
var apis = []string{"anthropic", "openai", responses}

// session is one run of the agent against a test's server.
type session struct {
	dir, prompt, key string

	exit           int
	stdout, stderr bytes.Buffer
	waits          []time.Duration
}

func (s *session) run(t testing.TB, baseURL, api string, args ...string) *session {
	t.Helper()
	if s.dir == "" {
		s.dir = t.TempDir()
	}
	env := map[string]string{"OPENAI_BASE_URL": baseURL + "/v1", "OPENAI_API_KEY": s.key}
	if api == "anthropic" {
		env = map[string]string{"ANTHROPIC_BASE_URL": baseURL + "/", "ANTHROPIC_API_KEY": s.key}
	}
	if api == responses {
		api, env[protocolEnv] = "openai", responses
	}
	s.exit = run(append([]string{"--api", api, "--model", "m-1"}, args...), host{
		stdin: strings.NewReader(cmp.Or(s.prompt, "Fix it.")), stdout: &s.stdout, stderr: &s.stderr,
		getenv: func(name string) string { return env[name] }, dir: s.dir,
		sleep: func(wait time.Duration) { s.waits = append(s.waits, wait) },
	})
	return s
}

// wantResult checks the transcript's first and last lines, and the exit status.
func (s *session) wantResult(t testing.TB, want status, turns int, cause string) {
	t.Helper()
	lines := bytes.Split(bytes.TrimSpace(s.stdout.Bytes()), []byte("\n"))
	got, err := decode[struct {
		Type   string `json:"type"`
		Status status `json:"status"`
		Turns  int    `json:"turns"`
		Error  string `json:"error"`
	}](lines[len(lines)-1])
	if err != nil || !bytes.HasPrefix(lines[0], []byte(`{"type":"start"`)) || got.Type != "result" ||
		got.Status != want || got.Turns != turns || !strings.Contains(got.Error, cause) {
		t.Errorf("want %s after %d turns, because of %q; got\n%s", want, turns, cause, &s.stdout)
	}
	if (s.exit == 0) != (want == done) || !strings.Contains(s.stderr.String(), cause) {
		t.Errorf("exit status %d, with %q", s.exit, &s.stderr)
	}
}

func (s *session) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(text)
}

// server gives its replies in order, and then repeats the last.
type server struct {
	url string

	mu       sync.Mutex
	requests []string
	last     *http.Request
}

func serve(t *testing.T, replies ...http.HandlerFunc) *server {
	t.Helper()
	s := &server{}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		reply := replies[min(len(s.requests), len(replies)-1)]
		s.requests, s.last = append(s.requests, string(body)), r
		s.mu.Unlock()
		reply(w, r)
	}))
	t.Cleanup(listening.Close)
	s.url = listening.URL
	return s
}

func (s *server) seen() ([]string, *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests, s.last
}

func plain(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func stream(events ...string) http.HandlerFunc {
	return plain("data: " + strings.Join(events, "\n\ndata: ") + "\n\n")
}

// finished is a last reply in all protocols at once.
var finished = plain(`{"content":[{"type":"text","text":"Done."}],"choices":[{"message":{"content":"Done."}}],
	"output":[{"type":"message","content":[{"type":"output_text","text":"Done."}]}]}`)

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := gocmp.Diff(string(want), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func rehearse(t testing.TB, solution string) (*rehearsal.Provider, string) {
	t.Helper()
	provider := rehearsal.New()
	listening := httptest.NewServer(provider)
	t.Cleanup(listening.Close)
	return provider, listening.URL + provider.Add("task", rehearsal.Script{Solution: []byte(solution), Subagent: true})
}

// threeSteps is long enough for the rehearsal provider to send it as three commands.
var threeSteps = "echo solved >>answer\n" + strings.Repeat("# padding\n", 10_000)

func TestItSolvesARehearsal(t *testing.T) {
	for _, api := range apis {
		t.Run(api, func(t *testing.T) {
			provider, url := rehearse(t, threeSteps)
			for range 2 {
				s := new(session).run(t, url, api)
				s.wantResult(t, done, 4, "")
				if got := s.file("answer"); got != "solved\n" {
					t.Errorf("answer = %q", got)
				}
			}
			log := provider.Log()
			if diff := gocmp.Diff(log[:4], log[4:]); diff != "" {
				t.Errorf("a run in another folder used other tokens:\n%s", diff)
			}
			for turn, served := range log[:4] {
				u := served.Usage
				if (u.CacheRead > 0) != (turn > 0) || (u.CacheWrite5m > 0) != (api == "anthropic") || served.Model != "m-1" {
					t.Errorf("turn %d: %+v", turn, served)
				}
			}
		})
	}
}

func TestLimits(t *testing.T) {
	_, url := rehearse(t, threeSteps)
	for _, test := range []struct {
		arg    string
		want   status
		turns  int
		solved bool
	}{
		{"--max-turns=2", outOfTurns, 2, false},
		{"--max-turns=3", outOfTurns, 3, true},
		{"--max-turns=4", done, 4, true},
		{"--no-tools", done, 1, false},
	} {
		for _, api := range apis {
			t.Run(api+test.arg, func(t *testing.T) {
				s := new(session).run(t, url, api, test.arg)
				s.wantResult(t, test.want, test.turns, "")
				if solved := s.file("answer") != ""; solved != test.solved {
					t.Errorf("solved = %v", solved)
				}
			})
		}
	}
}

func TestMainUsesTheProcess(t *testing.T) {
	_, url := rehearse(t, "echo solved >answer")
	s := &session{dir: t.TempDir()}
	t.Chdir(s.dir)
	t.Setenv("ANTHROPIC_BASE_URL", url)
	t.Setenv("ANTHROPIC_API_KEY", "made-up")
	s.exit = Main([]string{"--api", "anthropic", "--model", "m-1"}, strings.NewReader("Fix it."), &s.stdout, &s.stderr)
	s.wantResult(t, done, 2, "")
	if s.file("answer") == "" {
		t.Error("the solution did not run in the current folder")
	}
}

func TestBadInputIsRefusedBeforeAnyRequest(t *testing.T) {
	listening := serve(t, finished)
	for cause, args := range map[string][]string{
		`unknown --api "gemini"`:   {"--api", "gemini"},
		`no --protocol "soap"`:     {"--protocol", "soap"},
		"--model is missing":       {"--model", ""},
		"not defined: -turns":      {"--turns", "3"},
		`invalid value "-1"`:       {"--max-turns", "-1"},
		`unexpected argument "hi"`: {"hi"},
	} {
		new(session).run(t, listening.url, "openai", args...).wantResult(t, failed, 0, cause)
	}
	(&session{prompt: " \n"}).run(t, listening.url, "openai").wantResult(t, failed, 0, "the prompt is empty")
	new(session).run(t, "", "anthropic").wantResult(t, failed, 0, "ANTHROPIC_BASE_URL")
	new(session).run(t, "no-scheme", "openai").wantResult(t, failed, 0, "OPENAI_BASE_URL")
	if requests, _ := listening.seen(); len(requests) > 0 {
		t.Errorf("it sent %q", requests)
	}
}

func TestInstructionFiles(t *testing.T) {
	write := func(dir, name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	for name, test := range map[string]struct {
		arrange func(dir string) error
		want    string
	}{
		"both": {func(dir string) error {
			return errors.Join(write(dir, "AGENTS.md", "One."), write(dir, "CLAUDE.md", "Two."))
		}, "\n\n# AGENTS.md\n\nOne.\n\n# CLAUDE.md\n\nTwo."},
		"one links to the other": {func(dir string) error {
			return errors.Join(write(dir, "AGENTS.md", "One."), os.Symlink("AGENTS.md", filepath.Join(dir, "CLAUDE.md")))
		}, "\n\n# AGENTS.md\n\nOne."},
		"a folder and a broken link": {func(dir string) error {
			return errors.Join(os.Mkdir(filepath.Join(dir, "AGENTS.md"), 0o700), os.Symlink("gone", filepath.Join(dir, "CLAUDE.md")))
		}, ""},
	} {
		dir := t.TempDir()
		if err := test.arrange(dir); err != nil {
			t.Fatal(err)
		}
		if got, err := systemPrompt(dir, true); err != nil || got != systemWithShell+test.want {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func BenchmarkRehearsal(b *testing.B) {
	_, url := rehearse(b, "true")
	dir := b.TempDir()
	for _, api := range apis {
		b.Run(api, func(b *testing.B) {
			for b.Loop() {
				(&session{dir: dir}).run(b, url, api).wantResult(b, done, 2, "")
			}
		})
	}
}

func describe(r *http.Request) string {
	return fmt.Sprintf("%s %s\nx-api-key: %q\nauthorization: %q\nanthropic-version: %q\n", r.Method, r.URL,
		r.Header["X-Api-Key"], r.Header["Authorization"], r.Header["Anthropic-Version"])
}
