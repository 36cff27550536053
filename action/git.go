package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"paircheck/internal/base/problem"
)

// fetchBase returns the first parent of the merge that GitHub made for a pull request.
// The event's own base may be older than that, and the difference would pass for the pull request's.
func fetchBase(merge, pushed string) (string, error) {
	if _, err := git("rev-parse", "--git-dir"); err != nil {
		return "", problem.New("the workspace is not a clone: "+err.Error(), "put actions/checkout before this step, without `path`")
	}
	if _, err := git("rev-parse", "--verify", merge+"^2"); err != nil {
		if err := fetch(merge, "--depth=2"); err != nil {
			return "", err
		}
	}
	listing, err := git("rev-parse", merge+"^@")
	if parents := strings.Fields(listing); err == nil && len(parents) == 2 && parents[1] == pushed {
		return parents[0], nil
	}
	return "", problem.New(fmt.Sprintf("commit %.12s is not the pull request merged into its base", merge), "run this on an open pull request, and push to it again")
}

// fetch gets a commit. depth applies to a shallow clone only, since it would cut a whole one short.
func fetch(commit, depth string) error {
	arguments := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if shallow, _ := git("rev-parse", "--is-shallow-repository"); shallow == "true" {
		arguments = append(arguments, depth)
	}
	if _, err := git(append(arguments, "origin", commit)...); err != nil {
		return problem.New("cannot fetch the base: "+err.Error(), "give the job `contents: read`, or actions/checkout `fetch-depth: 0`")
	}
	return nil
}

// changesWorkflow reports whether the pull request edits the file that is running. GitHub takes that from the pull request.
func changesWorkflow(base, merge string) bool {
	ref, own := strings.CutPrefix(os.Getenv("GITHUB_WORKFLOW_REF"), os.Getenv("GITHUB_REPOSITORY")+"/")
	file, _, _ := strings.Cut(ref, "@refs/")
	if !own {
		return false
	}
	_, differs := git("--literal-pathspecs", "diff-tree", "-r", "--quiet", base, merge, "--", file)
	return differs != nil
}

// git brings the token itself, since the checkout may not have kept it. The empty header replaces one that it did keep.
func git(arguments ...string) (string, error) {
	header := "http." + os.Getenv("GITHUB_SERVER_URL") + "/.extraheader"
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + os.Getenv("GITHUB_TOKEN")))
	command := exec.Command("git", arguments...)
	command.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0="+header, "GIT_CONFIG_VALUE_0=", "GIT_CONFIG_KEY_1="+header, "GIT_CONFIG_VALUE_1=Authorization: Basic "+login)
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s (%w)", strings.TrimSpace(complaints.String()), err)
	}
	return strings.TrimSpace(string(output)), nil
}
