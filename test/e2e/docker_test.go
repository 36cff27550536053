package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"paircheck/internal/sandbox/container"
	"paircheck/test/testenv"
)

var (
	dockerScripts = flag.String("docker-scripts", "container container_files container_killed harbor_services", "the scripts that TestDocker runs")
	dockerClient  = flag.String("docker-client", "", "the path of a docker command to use in place of Debian's")
	dockerHost    = flag.String("docker-host", "", "the daemon that TestDocker has started for a script")
)

// TestDocker runs some of the scripts that TestScripts runs under podman. The daemon is root, and the user is in its group.
func TestDocker(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for script := range strings.FieldsSeq(*dockerScripts) {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			account := testenv.OtherUser(t)
			docker := testenv.StartDocker(t, "--group", fmt.Sprint(account.Gid))
			runScriptAs(t, account, script, "-docker-host", docker.Host, "-docker-client", cmp.Or(*dockerClient, docker.Client))
		})
	}
}

// dockerd [FLAG...] starts a daemon for this script alone, and makes it the engine.
func dockerd(ts *testscript.TestScript, flags []string) {
	docker := testenv.StartDocker(ts.Value(testKey{}).(testing.TB), flags...)
	useDocker(ts.Setenv, cmp.Or(*dockerClient, docker.Client), docker.Host, ts.MkAbs(".docker"))
}

func useDocker(setenv func(name, value string), client, host, config string) {
	setenv("ENGINE", client)
	setenv(container.EngineVariable, client)
	setenv("DOCKER_HOST", host)
	setenv("DOCKER_CONFIG", config)
}
