package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// registry FOLDER serves a folder's files at $REGISTRY, with that variable expanded in those that are no archive.
func registry(ts *testscript.TestScript, args []string) {
	folder := ts.MkAbs(args[0])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := os.ReadFile(folder + r.URL.Path)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		if !strings.HasSuffix(r.URL.Path, ".tgz") {
			w.Header().Set("Content-Type", "application/json")
			content = bytes.ReplaceAll(content, []byte("$REGISTRY"), []byte("http://"+r.Host))
		}
		_, _ = w.Write(content)
	}))
	ts.Defer(server.Close)
	ts.Setenv("REGISTRY", server.URL)
}
