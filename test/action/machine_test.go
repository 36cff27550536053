package action

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"paircheck/internal/evidence/trace"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/rehearsal"
	"paircheck/test/testenv"
)

const key = "made-up-key-0123456789abcdef"

// built holds what the first job's build step made, which the other jobs share.
var built struct {
	sync.Mutex
	folder string
	done   bool
}

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "action")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	built.folder = folder
	m.Run()
}

func output(t testing.TB, program string, arguments ...string) string {
	t.Helper()
	text, err := exec.Command(program, arguments...).Output()
	must(t, err)
	return strings.TrimSpace(string(text))
}

var tryBubblewrap = sync.OnceValue(exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true").Run)

// job sets up a runner that has Go, bubblewrap and the pinned agent, and checks the pull request out.
func (g *github) job(inputs map[string]string) *job {
	t := g.t
	testenv.Slow(t)
	path := []string{filepath.Dir(testenv.Agent(t, "claude"))}
	for _, program := range []string{"go", "git", "node", "bwrap"} {
		path = append(path, filepath.Dir(testenv.Program(t, program)))
	}
	if err := tryBubblewrap(); err != nil {
		testenv.Missing(t, "needs bubblewrap to work: "+err.Error())
	}
	workspace, merge := g.checkOut()
	temp, caches := t.TempDir(), strings.Split(output(t, "go", "env", "GOCACHE", "GOMODCACHE"), "\n")
	testenv.WriteFiles(t, temp, 0o644, files{"event.json": `{"pull_request": ` + g.pullRequest() + `}`})
	j := &job{t: t, workspace: workspace, inputs: inputs, env: map[string]string{
		"PATH": strings.Join(append(path, "/usr/bin", "/bin"), ":"), "HOME": t.TempDir(), "GOCACHE": caches[0], "GOMODCACHE": caches[1], "GOPROXY": "off",
		// A workflow may set these for its own project.
		"GOFLAGS": "-mod=vendor", "GOOS": "windows",
		"RUNNER_OS": "Linux", "RUNNER_ENVIRONMENT": "self-hosted", "RUNNER_TEMP": temp,
		"GITHUB_ACTION_PATH": testenv.Root(), "GITHUB_SERVER_URL": g.url, "GITHUB_API_URL": g.url + "/api", "GITHUB_REPOSITORY": "owner/app",
		"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": temp + "/event.json", "GITHUB_SHA": merge,
		"GITHUB_WORKFLOW": "agent", "GITHUB_WORKFLOW_REF": "owner/app/" + workflow + "@refs/pull/7/merge", "GITHUB_JOB": "paircheck", "GITHUB_RUN_ID": "42",
	}}
	// Go would write its counters to HOME while the test removes it.
	testenv.WriteFiles(t, j.env["HOME"], 0o644, files{".config/go/telemetry/mode": "off"})
	j.standIn = j.shareBuild
	return j
}

func (j *job) shareBuild(s step) bool {
	if s.ID != "build" {
		return false
	}
	built.Lock()
	defer built.Unlock()
	from, to := built.folder, j.expand(s.Env["FOLDER"])
	if !built.done {
		if !j.script(s) {
			j.t.Fatal(j.log)
		}
		from, to, built.done = to, from, true
	}
	for _, program := range []string{"paircheck", "action"} {
		must(j.t, os.Link(filepath.Join(from, program), filepath.Join(to, program)))
	}
	return true
}

// paircheck runs the built program, and returns what it printed.
func paircheck(t *testing.T, arguments ...string) string {
	t.Helper()
	return output(t, filepath.Join(built.folder, "paircheck"), arguments...)
}

// provider charges as a real one would. Its model answers at once, and at great length if it reads the word "verbose".
type provider struct {
	url string
	// asked, if set, is called with the number of each request before it is answered.
	asked func(number int, r *http.Request)

	mutex  sync.Mutex
	bodies []string
}

func newProvider(t *testing.T) *provider {
	p, model := &provider{}, rehearsal.New()
	model.SetDefault(func([]byte) rehearsal.Script {
		return rehearsal.Script{Recorded: func(_ string, body []byte) (trace.Answer, usage.Usage) {
			if bytes.Contains(body, []byte("Be very verbose")) {
				return trace.Answer{Text: "Done, at length."}, usage.Usage{Input: 100, Output: 30_000}
			}
			return trace.Answer{Text: "Done."}, usage.Usage{Input: 100, Output: 2}
		}}
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("X-Api-Key") != key {
			http.Error(w, `{"type": "error", "error": {"type": "authentication_error"}}`, http.StatusUnauthorized)
			return
		}
		p.mutex.Lock()
		p.bodies = append(p.bodies, string(body))
		number := len(p.bodies)
		p.mutex.Unlock()
		if p.asked != nil {
			p.asked(number, r)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		model.ServeHTTP(reply, r)
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		// Replies that share an id would be taken for a cache's.
		fmt.Fprint(w, strings.ReplaceAll(reply.Body.String(), `"id":"msg_`, fmt.Sprintf(`"id":"msg_%06d`, number)))
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// received returns all that it was sent.
func (p *provider) received() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return strings.Join(p.bodies, "\n")
}
