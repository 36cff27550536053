package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/paths"
	"paircheck/internal/run/compare"
)

// publish runs after a failure or a cancellation too. It is the gate: it fails unless the comparison finished and passed.
func (j *job) publish() error {
	result, _ := j.result() // without one there is no decision
	result.Decision = cmp.Or(result.Decision, compare.None)
	if result.Decision == compare.None && !result.Failure.Known() {
		j.Failure = cmp.Or(j.Failure, "the comparison did not finish\nThe job's log says why.")
	}
	unkept := j.keepEvidence(result.Run.Or(""))
	page, file := j.page(result)+j.footer(), j.path("report.md")
	unwritten := errors.Join(
		os.WriteFile(file, []byte(page), 0o644), appendTo("GITHUB_STEP_SUMMARY", page),
		setOutput("decision", string(result.Decision)), setOutput("report", file),
	)
	failure := cmp.Or(j.Failure, result.Failure.Or(""))
	if j.Marker != "" {
		// Most pull requests leave the configuration alone, and need no comment that says so.
		if err := j.comment(page, result.Decision != compare.Unchanged); err != nil {
			annotate("warning", "The result is in the job summary only, since no comment could be posted: "+err.Error())
		}
	}
	if failure != "" {
		return errors.Join(errors.New(failure), unkept, unwritten)
	}
	return errors.Join(unkept, unwritten)
}

// page puts the job's own failure above what the comparison found.
func (j *job) page(result compare.Result) string {
	found, _ := os.ReadFile(j.path("out", compare.MarkdownFile))
	if j.Failure == "" {
		return string(found)
	}
	page := doc.NewDocument(doc.Markdown, doc.Style{})
	compare.WriteFailure(page, j.Failure)
	if result.Decision == compare.None && !result.Failure.Known() {
		return page.String()
	}
	return page.String() + "\n" + string(found)
}

// footer names the push, since the head that was compared is a merge that the pull request does not show.
func (j *job) footer() string {
	if j.Pushed == "" {
		return ""
	}
	run := os.Getenv("GITHUB_SERVER_URL") + "/" + os.Getenv("GITHUB_REPOSITORY") + "/actions/runs/" + os.Getenv("GITHUB_RUN_ID")
	return fmt.Sprintf("\n<sub>For %s, merged into its base. [Log and artifacts](%s)</sub>\n", j.Pushed, run)
}

// keepEvidence exports the run. One that cannot be exported was paid for all the same, so it is packed as it is.
func (j *job) keepEvidence(run string) error {
	if !paths.IsFolder(run) {
		return nil
	}
	file := j.path("run.tar.gz")
	if err := j.paircheck("export", run, "--with-text", "--output="+file); err != nil {
		annotate("warning", "The run could not be exported, so the artifact holds its folder.")
		if output, err := exec.Command("tar", "-czf", file, "-C", filepath.Dir(run), filepath.Base(run)).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot pack %s: %s (%w)", run, output, err)
		}
	}
	// An artifact's name can be used once in a workflow's run, and the folder's is random.
	return errors.Join(setOutput("evidence", file), setOutput("artifact", filepath.Base(j.folder)))
}
