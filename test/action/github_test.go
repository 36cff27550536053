package action

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"paircheck/test/testenv"
)

const (
	token    = "made-up-token-0123456789"
	bot      = "github-actions[bot]"
	workflow = ".github/workflows/agent.yml"
)

var gitLogin = "basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))

type files = map[string]string

// deleted, as a file's text, takes the file out.
const deleted = "\x00"

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User user   `json:"user"`
}

type user struct {
	Login string `json:"login"`
}

// github holds one private repository, with pull request 7. It serves git and the comments' API.
type github struct {
	t           *testing.T
	url, folder string

	mutex    sync.Mutex
	pushed   string
	comments []comment
	// readOnly is what a fork's token is.
	readOnly bool
}

func newGitHub(t *testing.T, base files) *github {
	g := &github{t: t, folder: filepath.Join(t.TempDir(), "owner", "app")}
	must(t, os.MkdirAll(g.folder, 0o755))
	git(t, g.folder, "init", "-q", "-b", "main")
	g.commit(files{"README.md": "An app.\n", workflow: "on: pull_request\n"})
	g.commit(base)
	backend := &cgi.Handler{Path: testenv.Program(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(g.folder, "..", "..")}}
	routes := http.NewServeMux()
	routes.HandleFunc("/owner/app/", func(w http.ResponseWriter, r *http.Request) {
		if logins := r.Header.Values("Authorization"); len(logins) != 1 || !strings.EqualFold(logins[0], gitLogin) {
			http.Error(w, "one login is needed", http.StatusBadRequest)
			return
		}
		backend.ServeHTTP(w, r)
	})
	routes.HandleFunc("GET /api/repos/owner/app/pulls/7", g.api(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, g.pullRequest()) }))
	routes.HandleFunc("GET /api/repos/owner/app/issues/7/comments", g.api(g.list))
	routes.HandleFunc("POST /api/repos/owner/app/issues/7/comments", g.api(g.write))
	routes.HandleFunc("PATCH /api/repos/owner/app/issues/comments/{id}", g.api(g.write))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *github) pullRequest() string {
	return fmt.Sprintf(`{"number": 7, "title": "$(exit 1) ::add-mask::x", "head": {"sha": %q}}`, g.pushed)
}

func (g *github) api(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+token || g.readOnly && r.Method != http.MethodGet {
			http.Error(w, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
			return
		}
		handle(w, r)
	}
}

func (g *github) list(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	page, _ := strconv.Atoi(r.FormValue("page"))
	size = min(cmp.Or(size, 30), 100)
	rest := g.comments[min(len(g.comments), (max(page, 1)-1)*size):]
	_ = json.MarshalWrite(w, rest[:min(len(rest), size)])
}

func (g *github) write(w http.ResponseWriter, r *http.Request) {
	var sent comment
	if err := json.UnmarshalRead(r.Body, &sent); err != nil || utf8.RuneCountInString(sent.Body) > 65_536 {
		http.Error(w, `{"message": "Validation Failed"}`, http.StatusUnprocessableEntity)
		return
	}
	id, _ := strconv.Atoi(r.PathValue("id"))
	if r.Method == http.MethodPost {
		id = len(g.comments) + 1
		g.comments = append(g.comments, comment{ID: id, User: user{bot}})
		w.WriteHeader(http.StatusCreated)
	}
	g.comments[id-1].Body = sent.Body
	_ = json.MarshalWrite(w, g.comments[id-1])
}

// wantComment requires that the action has one comment, which is the job's summary.
func (g *github) wantComment(j *job) {
	g.t.Helper()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	own := slices.DeleteFunc(slices.Clone(g.comments), func(c comment) bool { return c.User.Login != bot })
	if len(own) != 1 || !strings.HasSuffix(own[0].Body, " -->\n"+j.summary) {
		g.t.Errorf("got the comments %+v, want one of:\n%s", own, j.summary)
	}
}

func git(t testing.TB, folder string, arguments ...string) string {
	t.Helper()
	command := exec.Command(testenv.Program(t, "git"), append([]string{"-c", "user.name=Ann", "-c", "user.email=ann@example.com"}, arguments...)...)
	command.Dir, command.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (g *github) commit(changes files) string {
	for name, text := range changes {
		switch {
		case text == deleted:
			must(g.t, os.Remove(filepath.Join(g.folder, name)))
		case strings.HasPrefix(text, "#!"):
			testenv.WriteFiles(g.t, g.folder, 0o755, files{name: text})
		default:
			testenv.WriteFiles(g.t, g.folder, 0o644, files{name: text})
		}
	}
	git(g.t, g.folder, "add", "-A")
	git(g.t, g.folder, "commit", "-q", "--allow-empty", "-m", "Change some files")
	return git(g.t, g.folder, "rev-parse", "HEAD")
}

// push makes the pull request one commit on main's, and then has main move on by others' changes.
func (g *github) push(changes files, others ...files) {
	git(g.t, g.folder, "checkout", "-q", "--detach", "main")
	pushed := g.commit(changes)
	git(g.t, g.folder, "checkout", "-q", "main")
	for _, other := range others {
		g.commit(other)
	}
	g.merge(pushed)
}

func (g *github) merge(pushed string) {
	git(g.t, g.folder, "checkout", "-q", "--detach", "main")
	git(g.t, g.folder, "merge", "-q", "--no-ff", "-m", "Merge", pushed)
	git(g.t, g.folder, "update-ref", "refs/pull/7/merge", "HEAD")
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.pushed = pushed
}

// checkOut does what actions/checkout does by default: it fetches the merge alone, and keeps the token in a file that the clone includes.
func (g *github) checkOut() (workspace, merge string) {
	workspace, merge = g.t.TempDir(), git(g.t, g.folder, "rev-parse", "refs/pull/7/merge")
	git(g.t, workspace, "init", "-q")
	git(g.t, workspace, "remote", "add", "origin", g.url+"/owner/app")
	credentials := filepath.Join(g.t.TempDir(), "credentials.config")
	git(g.t, workspace, "config", "--file", credentials, "http."+g.url+"/.extraheader", "AUTHORIZATION: "+gitLogin)
	git(g.t, workspace, "config", "includeIf.gitdir:"+workspace+"/.git.path", credentials)
	git(g.t, workspace, "fetch", "-q", "--no-tags", "--depth=1", "origin", "+"+merge+":refs/remotes/pull/7/merge")
	git(g.t, workspace, "checkout", "-q", "refs/remotes/pull/7/merge")
	return workspace, merge
}
