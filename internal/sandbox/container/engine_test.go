package container

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"paircheck/test/testenv"
)

func TestPodmanIsKnownUnderDockersName(t *testing.T) {
	podman := testenv.Program(t, "podman")
	t.Setenv("HOME", t.TempDir())
	linked, wrapped := filepath.Join(t.TempDir(), "docker"), filepath.Join(t.TempDir(), "docker")
	script := "#!/bin/sh\necho this is podman >&2\nexec " + podman + ` "$@"`
	if err := errors.Join(os.Symlink(podman, linked), os.WriteFile(wrapped, []byte(script), 0o755)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{linked, wrapped} {
		if line := Engine(name).New().CommandLine("image", NoNetwork, false, nil, "true"); !slices.Contains(line, "--image-volume=ignore") {
			t.Errorf("podman is run as if it were docker: %s", line)
		}
	}
}

func TestInAContainerNoEngineIsToBeInstalled(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	t.Setenv("PATH", t.TempDir())
	t.Setenv(EngineVariable, "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "set")
	if err := Probe(t.Context()); err == nil || !strings.Contains(err.Error(), "outside it") || strings.Contains(err.Error(), "install") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingImagePointsToTheOtherEngine(t *testing.T) {
	for _, test := range []struct {
		installed, chosen string
		points            bool
	}{{"podman docker", "", true}, {"podman docker", "podman", false}, {"podman", "", false}} {
		folder := t.TempDir()
		for name := range strings.FieldsSeq(test.installed) {
			testenv.WriteFiles(t, folder, 0o755, map[string]string{name: "#!/bin/sh\n"})
		}
		t.Setenv("PATH", folder)
		t.Setenv(EngineVariable, test.chosen)
		step := Find().NextStep(errors.New("no such image"), "pull it")
		if strings.Contains(step, EngineVariable+"=docker") != test.points {
			t.Errorf("%+v: the next step is %q", test, step)
		}
	}
}
