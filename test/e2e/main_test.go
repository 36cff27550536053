// Package e2e tests paircheck as a user meets it: each file in testdata is a testscript.
//
// Besides testscript's own commands, a script has the programs paircheck, [ask] and [relay], those
// in [commands], and a paid provider at $PROVIDER that wants the key in $PROVIDER_KEY (see [provider]).
//
// Unless a study says otherwise, its agent is sh, so a task's prompt is the agent's script.
package e2e

import (
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"paircheck/internal/cli"
	"paircheck/internal/cli/selfexec"
	"paircheck/internal/sandbox"
	"paircheck/internal/study"
	"paircheck/test/testenv"
)

func TestMain(m *testing.M) {
	gjson.AddModifier("distinct", distinct)
	selfexec.Dispatch()
	testscript.Main(m, map[string]func(){
		"paircheck": func() {
			study.Today = today
			os.Exit(cli.Main())
		},
		// Not os.Exit, in which the race detector sleeps: GORACE does not reach into a sandbox.
		"ask":   func() { syscall.Exit(ask(os.Args[1:])) },
		"relay": func() { syscall.Exit(relay(os.Args[1:])) },
	})
}

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"needs":    command(1, needs),
	"status":   command(2, status),
	"study":    command(1, writeStudy),
	"task":     command(2, writeTask),
	"replace":  command(3, replace),
	"provider": command(1, scriptProvider),
	"metered":  command(1, metered),
	"spent":    command(1, spent),
	"json":     command(3, queryJSON),
	"cells":    command(1, cells),
	"image":    command(1, importImage),
	"await":    command(2, await),
	"dockerd":  command(0, dockerd),
	"adds-up":  command(2, addsUp),
	"found":    command(5, found),
	"pprof":    command(2, checkPprof),
	"near":     command(5, near),
	"holds":    holds,
	"postgres": command(1, postgres),
	"registry": command(1, registry),

	"store":   command(1, store),
	"stored":  command(1, stored),
	"bundles": command(1, bundles),
	"keeps":   command(2, keeps),

	"hosted":         command(1, host),
	"llama":          command(0, startLlama),
	"llama-counts":   command(0, llamaCounts),
	"fake-claude":    command(1, writeFakeClaude),
	"frozen-studies": command(0, writeFrozenStudies),
}

func TestScripts(t *testing.T) {
	// Under nohup the scripts' programs would inherit an ignored SIGHUP. A handled one is reset for them.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	params := scriptsIn("testdata")
	if testing.Short() {
		params.Dir = ""
		for name := range strings.FieldsSeq(quickScripts) {
			params.Files = append(params.Files, filepath.Join("testdata", name+".txtar"))
		}
	}
	testscript.Run(t, params)
}

// quickScripts run under -short. Between them they use most commands.
const quickScripts = "bench_replay board_sources budget check_arms dry_run estimate export first_steps html meter plan profile reconcile refusals resume_changed show"

func scriptsIn(folder string) testscript.Params {
	return testscript.Params{Dir: folder, Setup: setUp, Cmds: commands, RequireExplicitExec: true, RequireUniqueNames: true}
}

// The keys of a script's values.
type (
	testKey     struct{}
	providerKey struct{}
	hostedKey   struct{}
	llamaKey    struct{}
)

func setUp(env *testscript.Env) error {
	paid := newProvider()
	server := httptest.NewServer(paid)
	env.Defer(server.Close)
	env.Values[testKey{}], env.Values[providerKey{}] = env.T(), paid
	env.Values[llamaKey{}], env.Values[hostedKey{}] = &testenv.LlamaServer{}, &hosted{}
	env.Values[postgresKey{}] = &testenv.Postgres{}

	// The rest of PATH is left out, so that no script finds the user's own agent or toolchains.
	programs, _, _ := strings.Cut(env.Getenv("PATH"), ":")
	env.Setenv("PROGRAMS", programs)
	env.Setenv("PATH", programs+":/usr/bin:/bin")
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Setenv("PAIRCHECK_CACHE", filepath.Join(env.WorkDir, ".cache"))
	env.Setenv("PROVIDER", server.URL)
	env.Setenv("RECORDED", filepath.Join(testenv.Root(), "internal", "interop", "testdata"))
	// These are for paircheck to expand, so `study` leaves them as they are.
	for _, name := range []string{"PAIRCHECK_PROXY_PORT", "PAIRCHECK_METER_URL"} {
		env.Setenv(name, "$"+name)
	}
	env.Setenv("PROVIDER_KEY", realKey)
	if *dockerHost != "" {
		useDocker(env.Setenv, *dockerClient, *dockerHost, filepath.Join(env.WorkDir, ".docker"))
	}
	return nil
}

// command adapts a command that cannot be negated and takes at least so many arguments.
func command(least int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes at least %d arguments, and no !", least)
		}
		run(ts, args)
	}
}

// needs NAME... skips the script, or fails it in CI, unless it can have each program.
// A pinned agent is then at $CLAUDE, $CODEX, $GEMINI or $OPENCODE, Harbor at $HARBOR, and any other program on PATH.
func needs(ts *testscript.TestScript, names []string) {
	t := ts.Value(testKey{}).(testing.TB)
	for _, name := range names {
		if slices.Contains([]string{"claude", "codex", "gemini", "opencode"}, name) {
			ts.Setenv(strings.ToUpper(name), testenv.Agent(t, name))
			continue
		}
		if name == "slirp4netns" && *dockerHost != "" {
			continue // docker has a bridge
		}
		if name == "harbor" {
			ts.Setenv("HARBOR", testenv.Harbor(t))
			continue
		}
		if slices.Contains([]string{"jest", "vitest", "mocha"}, name) {
			ts.Setenv("PATH", ts.Getenv("PATH")+":"+filepath.Dir(testenv.Agent(t, name)))
			continue
		}
		ts.Setenv("PATH", ts.Getenv("PATH")+":"+filepath.Dir(testenv.Program(t, name)))
		var err error
		switch name {
		case "bwrap":
			err = sandbox.Bwrap.Probe(t.Context())
		case "pytest": // of the Python that the script finds first
			err = ts.Exec("python3", "-m", "pytest", "--version")
		case "slirp4netns":
			err = unix.Access("/dev/net/tun", unix.R_OK|unix.W_OK)
		}
		if err != nil {
			testenv.Missing(t, name+" does not work here: "+err.Error())
		}
	}
}
