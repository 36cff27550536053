package freeze

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"paircheck/internal/base/clip"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/paths"
	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
	"paircheck/internal/files/workspace"
	"paircheck/internal/sandbox"
)

// setupJob is one setup. Tasks whose jobs have the same ID share a result.
type setupJob struct {
	Command string
	// Files is what the command sees, and Content holds them.
	Files   tree.Tree
	Content *blob.Batch
	Timeout time.Duration
	// Arm is set for an arm's setup, whose Files are its mounts.
	Arm *armJob
}

// ID names what decides the result, apart from the machine and the network.
func (j setupJob) ID() digest.Hash {
	job := fmt.Appendf(nil, "%q\n%s", j.Command, j.Files.Encode())
	if j.Arm != nil {
		job = fmt.Appendf(job, "arm %q", j.Arm.Env)
	}
	return digest.Of(job)
}

// setupResult is the workspace and HOME as the command left them.
type setupResult struct{ Workspace, Home tree.Tree }

// setupFailure describes a command that did not succeed.
func setupFailure(how, output string) error {
	if output == "" {
		return errors.New("setup " + how)
	}
	return errors.New("setup " + how + ":\n    " + strings.ReplaceAll(output, "\n", "\n    "))
}

// mirrorVariables are the variables by which a machine reaches its package mirrors.
var mirrorVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"GOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST",
	"UV_INDEX_URL", "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_REGISTRY",
}

// certificateVariables are the variables that name a file of trusted authorities.
var certificateVariables = []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CURL_CA_BUNDLE", "CARGO_HTTP_CAINFO"}

// run works in folder, which it makes, and adds what the command wrote to written.
func (c setupCache) run(ctx context.Context, job setupJob, box *sandbox.Box, folder string, written *blob.Batch) (setupResult, error) {
	var inputs blob.Batch
	for _, entry := range job.Files {
		inputs.Borrow(entry.Hash, job.Content)
	}
	store := blob.Store{Dir: filepath.Join(folder, "inputs")}
	if err := inputs.Save(store); err != nil {
		return setupResult{}, err
	}
	if err := (workspace.Dir{Path: box.HostWorkspace(), Start: job.Files}).Create(ctx, store, c.Git && job.Arm == nil); err != nil {
		return setupResult{}, err
	}
	printed := &clip.Writer{Limit: clip.LogBytes}
	command := sandbox.Command{Argv: []string{"/bin/sh", "-ec", job.Command}, Env: openNetwork(box), Stdout: printed, Stderr: printed, Timeout: job.Timeout}
	if job.Arm != nil {
		job.Arm.prepare(&command, box, c.Level)
	}
	exit, err := box.Run(ctx, command)
	switch {
	case err != nil || ctx.Err() != nil:
		return setupResult{}, errors.Join(err, ctx.Err())
	case exit.Stopped:
		return setupResult{}, setupFailure(fmt.Sprintf("ran out of its %s (setup_timeout)", job.Timeout), printed.LastLines())
	case exit.Code != 0:
		return setupResult{}, setupFailure(fmt.Sprintf("exited %d", exit.Code), printed.LastLines())
	}
	home, homeErr := tree.Scan(box.HostHome(), written, nil)
	if job.Arm != nil {
		return setupResult{Home: home}, errors.Join(homeErr, finishHome(home, box, written))
	}
	files, filesErr := tree.Scan(box.HostWorkspace(), written, nil)
	return setupResult{files, home}, errors.Join(filesErr, homeErr)
}

// openNetwork gives the box the host's network, and returns the variables that go with it.
func openNetwork(box *sandbox.Box) map[string]string {
	box.OpenNetwork = true
	if paths.Exists("/etc/hosts") {
		box.Mount("/etc/hosts", "/etc/hosts")
	}
	// Files lose their times in the cache. This makes Python check its compiled files by content instead.
	env := map[string]string{"SOURCE_DATE_EPOCH": "1577880000"}
	for _, name := range mirrorVariables {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	for _, name := range certificateVariables {
		if file := os.Getenv(name); paths.Exists(file) {
			env[name] = box.Mount(paths.Real(file), sandbox.Inputs+"/certificates/"+name)
		}
	}
	return env
}
