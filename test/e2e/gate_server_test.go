package e2e

import (
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"

	"paircheck/internal/provider/gate/gatetest"
)

func init() { commands["inference"] = command(1, inference) }

// inference FAULT starts an inference server at $INFERENCE. FAULT is one of gatetest's, healthy or no-cache.
func inference(ts *testscript.TestScript, args []string) {
	server := httptest.NewServer(&gatetest.Server{Fault: gatetest.Fault(args[0]), NoCache: args[0] == "no-cache"})
	ts.Defer(server.Close)
	ts.Setenv("INFERENCE", server.URL)
}
