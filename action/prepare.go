package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
	"paircheck/internal/run/compare"
)

func input(name string) string {
	return strings.TrimSpace(os.Getenv("INPUT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))))
}

// prepare finds what changed, and says which of the later steps are needed. If it fails, none is.
func (j *job) prepare() error {
	if err := j.readEvent(); err != nil {
		return err
	}
	hasKey, hasBudget := os.Getenv("HAS_KEY") == "true", input("budget") != ""
	if hasKey && !hasBudget {
		return problem.New("api-key is given without a budget", "add `budget:` in dollars, or take the key out for the free estimate")
	}
	merge := os.Getenv("GITHUB_SHA")
	base, err := fetchBase(merge, j.Pushed)
	if err != nil {
		return err
	}
	free := append([]string{base, merge}, flagsOf("agent", "model", "study", "tasks", "base-url")...)
	for line := range strings.Lines(input("paths")) {
		if pattern := strings.TrimSpace(line); pattern != "" {
			free = append(free, "--path="+pattern)
		}
	}
	j.Arguments = slices.Concat(free, flagsOf("budget", "require"))
	result, err := j.runCompare(append(j.Arguments, "--dry-run")...)
	if err != nil || result.Failure.Known() || result.Decision == compare.Unchanged {
		return err
	}
	if hasBudget {
		j.Failure = whyNotPay(hasKey, changesWorkflow(base, merge))
	}
	if j.Failure != "" {
		j.Arguments = free
	} else if hasBudget && input("study")+input("tasks") != "" {
		// Tasks may start from old commits.
		if err := fetch(merge, "--unshallow"); err != nil {
			return err
		}
	}
	if err := j.chooseAgent(result.Agent); err != nil {
		return err
	}
	return setOutput("changed", "true")
}

// flagsOf joins each value to its flag, so that none is read as another flag.
func flagsOf(inputs ...string) (flags []string) {
	for _, name := range inputs {
		if value := input(name); value != "" {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	return flags
}

// whyNotPay says why a gate cannot run. The pull request then gets the free estimate, and fails.
func whyNotPay(hasKey, changesWorkflow bool) string {
	switch {
	case !hasKey:
		return "the study did not run, since api-key is empty\n" +
			"GitHub gives no secret to a fork or to Dependabot. Review the change, and push it to a branch of this repository. Otherwise, check the secret's name."
	case changesWorkflow:
		return "the study did not run, since this pull request also changes the workflow that sets its rules\nMerge the workflow's change on its own first."
	}
	return ""
}

func (j *job) readEvent() error {
	switch name := os.Getenv("GITHUB_EVENT_NAME"); name {
	case "pull_request":
	case "pull_request_target":
		return problem.New("pull_request_target would run a stranger's hooks with your secrets and budget", "use `on: pull_request`")
	default:
		return problem.New(fmt.Sprintf("a %s event has no pull request to compare with its base", name),
			"use `on: pull_request`, or give this step `if: github.event_name == 'pull_request'`")
	}
	var event struct {
		PullRequest pullRequest `json:"pull_request"`
	}
	if err := readJSON(os.Getenv("GITHUB_EVENT_PATH"), &event); err != nil {
		return fmt.Errorf("cannot read the event: %w", err)
	}
	j.Pull, j.Pushed = event.PullRequest.Number, event.PullRequest.Head.SHA
	switch strings.ToLower(input("comment")) {
	case "true":
		// Each job, and each agent or model of a matrix, has a comment of its own.
		step := fmt.Sprintf("%q", []string{os.Getenv("GITHUB_WORKFLOW"), os.Getenv("GITHUB_JOB"), input("agent"), input("model")})
		j.Marker = fmt.Sprintf("<!-- paircheck %.16s -->\n", digest.OfText(step))
	case "false":
	default:
		return problem.New(fmt.Sprintf("comment cannot be %q", input("comment")), "write true or false")
	}
	return nil
}

// chooseAgent writes a package.json for the agent, unless the job has installed its own. The version is the one that the tests run.
func (j *job) chooseAgent(agent compare.Agent) error {
	if _, missing := exec.LookPath(agent.Executable); missing == nil || agent.Package == "" {
		return nil
	}
	var pinned struct {
		Dependencies map[string]string `json:"dependencies"`
		AllowScripts map[string]bool   `json:"allowScripts"`
	}
	if err := readJSON(filepath.Join(os.Getenv("GITHUB_ACTION_PATH"), ".ci", "agents", "package.json"), &pinned); err != nil {
		return err
	}
	version, known := pinned.Dependencies[agent.Package]
	if !known {
		return problem.New("no version of "+agent.Package+" is pinned", "install it in an earlier step")
	}
	pinned.Dependencies = map[string]string{agent.Package: version}
	return errors.Join(os.MkdirAll(j.path("agent"), 0o755), writeJSON(j.path("agent", "package.json"), pinned), setOutput("install", "true"))
}
