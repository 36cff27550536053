package rehearsal

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

type desk struct{ workspace, temp string }

func newDesk(t *testing.T) desk {
	t.Helper()
	d := desk{filepath.Join(t.TempDir(), "it's a workspace"), filepath.Join(t.TempDir(), "temp $x")}
	for _, dir := range []string{d.workspace, d.temp} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func (d desk) step(t *testing.T, solution []byte, step int) (status int) {
	t.Helper()
	line := command(solution, step, "mark")
	if len(line) > 70_000 {
		t.Errorf("step %d is %d bytes", step, len(line))
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = d.workspace, append(os.Environ(), "TMPDIR="+d.temp)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Logf("step %d: %v: %s", step, err, output)
	}
	return cmd.ProcessState.ExitCode()
}

// wantOnly checks that the workspace holds just one copy of the solution, and nothing else.
func (d desk) wantOnly(t *testing.T, solution []byte) {
	t.Helper()
	if got, _ := os.ReadFile(filepath.Join(d.workspace, "copy")); !bytes.Equal(got, solution) {
		t.Errorf("the solution ran as %d bytes, want the %d that were sent", len(got), len(solution))
	}
	if inWorkspace, _ := os.ReadDir(d.workspace); len(inWorkspace) > 1 {
		t.Errorf("left behind: %v", inWorkspace)
	}
}

// selfCopier is a solution of size bytes, mostly random, that appends itself to the file "copy".
func selfCopier(firstLine string, size int, seed byte) []byte {
	solution := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(solution)
	copy(solution, firstLine+"\ncat \"$0\" >>copy\nexit 7\n"+string(bytes.Repeat([]byte("\n"), 600)))
	return solution
}

func TestCommandsRunTheSolution(t *testing.T) {
	for name, solution := range map[string][]byte{
		"small":          selfCopier("#!/bin/sh", 1000, 0),
		"no #! line":     selfCopier("# plain", 1000, 0),
		"one full chunk": selfCopier("#!/bin/sh", chunkBytes, 0),
		"one byte more":  selfCopier("#!/bin/sh", chunkBytes+1, 0),
		"eleven chunks":  selfCopier("#!/bin/sh", 11*chunkBytes, 0),
	} {
		t.Run(name, func(t *testing.T) {
			d, last := newDesk(t), stepsFor(solution)-1
			for step := range last {
				if d.step(t, solution, step) != 0 {
					t.Fatalf("step %d failed", step)
				}
			}
			if status := d.step(t, solution, last); status != 7 {
				t.Errorf("status = %d, want the solution's own, 7", status)
			}
			d.wantOnly(t, solution)
		})
	}
}

func TestTheInterpreterLineIsHonoured(t *testing.T) {
	d := newDesk(t)
	if status := d.step(t, []byte("#!/usr/bin/env true\nexit 9\n"), 0); status != 0 {
		t.Errorf("status = %d, so a shell ran it", status)
	}
}

func TestASolutionWithAChunkMissingDoesNotRun(t *testing.T) {
	d, solution := newDesk(t), selfCopier("#!/bin/sh", 3*chunkBytes, 0)
	d.step(t, solution, 0)
	if d.step(t, solution, 2) == 0 {
		t.Error("the last step succeeded")
	}
	d.wantOnly(t, nil)
}

func TestWorkspacesCanShareATemporaryFolder(t *testing.T) {
	first, second := newDesk(t), newDesk(t)
	second.temp = first.temp
	solutions := map[desk][]byte{
		first:  selfCopier("#!/bin/sh", 2*chunkBytes, 1),
		second: selfCopier("#!/bin/sh", 2*chunkBytes, 2),
	}
	for step := range 2 {
		for d, solution := range solutions {
			d.step(t, solution, step)
		}
	}
	for d, solution := range solutions {
		d.wantOnly(t, solution)
	}
}
