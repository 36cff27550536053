// Package harbor translates Harbor's task folders into paircheck's own terms.
package harbor

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"paircheck/internal/base/opt"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/sandbox/container"
)

// Task is a Harbor task as a study needs it.
type Task struct {
	Prompt       string
	Tags         []string
	Timeout      opt.Value[time.Duration]
	CheckTimeout time.Duration
	Container    container.Settings
	// Context is the folder to build the image from, or empty if the image is named.
	Context string
	// Check is the checker, which finds the files of the folder Tests beside it, in a folder of that name.
	Check []byte
	Tests string
	// Solution is one script that holds the whole solution folder, or nil.
	Solution []byte
}

const (
	maxPromptBytes      = 8 << 20
	defaultCheckTimeout = 10 * time.Minute
)

// Read translates a task folder. It returns nil for a folder that has no task.toml, and else a task
// even where there are problems, of which it reports all.
func Read(folder string) (*Task, error) {
	pos := problem.Pos{File: filepath.Join(folder, "task.toml")}
	if !paths.Exists(pos.File) {
		return nil, nil
	}
	var problems problem.List
	c, ok := readConfig(&problems, pos.File)
	if !ok {
		return &Task{}, problems.Err()
	}
	c.refuseFeatures(&problems, pos)
	c.refuseHostVariables(&problems, pos)
	if len(c.Steps) > 0 {
		return &Task{}, problems.Err() // its other files are laid out by step
	}
	task := &Task{
		Prompt: readPrompt(&problems, filepath.Join(folder, "instruction.md")), Tags: c.tags(),
		Timeout:      duration(&problems, pos, "agent.timeout_sec", c.Agent.TimeoutSec),
		CheckTimeout: duration(&problems, pos, "verifier.timeout_sec", c.Verifier.TimeoutSec).Or(defaultCheckTimeout),
		Container: container.Settings{
			Image: c.Environment.DockerImage, InImage: true, Workdir: c.Environment.Workdir, Env: c.Environment.Env, PlainFaults: true,
			BuildSeconds: int64(math.Ceil(duration(&problems, pos, "environment.build_timeout_sec", c.Environment.BuildTimeoutSec).Or(0).Seconds())),
			Agent:        container.Phase{User: c.Agent.user(), Online: c.online(c.Agent), Fresh: []string{"/logs/agent", "/logs/artifacts", rewardFolder}},
			Check:        container.Phase{User: c.Verifier.user(), Online: c.online(c.Verifier.phase), Fresh: []string{testsFolder, rewardFolder}},
		},
		Tests: filepath.Join(folder, "tests"),
	}
	task.findImage(&problems, folder)
	if !isFile(filepath.Join(task.Tests, "test.sh")) {
		problems.At(problem.Pos{File: folder}, "the task has no tests/test.sh", "add one that writes 1 or 0 to "+rewardFolder+"/reward.txt")
	}
	var err error
	task.Check, err = checkScript(c.Verifier.Env)
	problems.Add(err)
	if solution := filepath.Join(folder, "solution"); isFile(filepath.Join(solution, "solve.sh")) {
		task.Solution, err = solutionScript(solution, c.Solution.Env)
		if err != nil {
			problems.At(problem.Pos{File: solution}, "cannot be read: "+err.Error(), "check the path and its permissions")
		}
	}
	return task, problems.Err()
}

func readPrompt(problems *problem.List, file string) string {
	text, err := textfile.Read(file, maxPromptBytes)
	problems.Add(err)
	if err == nil && strings.TrimSpace(string(text)) == "" {
		problems.At(problem.Pos{File: file}, "the instruction is empty", "write there what the agent is asked")
	}
	return string(text)
}

func (t *Task) findImage(problems *problem.List, folder string) {
	environment := filepath.Join(folder, "environment")
	for _, name := range []string{"docker-compose.yaml", "docker-compose.yml", "compose.yaml", "compose.yml"} {
		if file := filepath.Join(environment, name); paths.Exists(file) {
			problems.At(problem.Pos{File: file}, fmt.Sprintf("the task asks for Compose services (%s), which paircheck lacks", name),
				"leave this task out of the study")
			return
		}
	}
	switch {
	case t.Container.Image != "":
	case isFile(filepath.Join(environment, "Dockerfile")):
		t.Context = environment
	default:
		problems.At(problem.Pos{File: folder}, "the task has no image", "add environment/Dockerfile, or environment.docker_image in task.toml")
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
