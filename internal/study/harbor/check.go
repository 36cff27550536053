package harbor

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/sandbox"
)

// CheckCommand is the first argument with which paircheck starts itself as the checker of a Harbor task.
const CheckCommand = "__reward"

const (
	testsFolder  = "/tests"
	rewardFolder = "/logs/verifier"
	noOutcome    = 125
)

// checkScript returns a checker whose interpreter is paircheck, and whose body is the tests' variables.
func checkScript(env map[string]string) ([]byte, error) {
	body, err := json.Marshal(env, json.Deterministic(true))
	return fmt.Appendf(nil, "#!%s %s\n%s\n", sandbox.Self, CheckCommand, body), err
}

// Check runs in the checker's container, where the tests' and the reward's folders are fresh. It
// returns the reward as a checker's exit status.
func Check(script string) int {
	reward, err := runTests(script)
	if err != nil {
		fmt.Println("paircheck:", err)
		return noOutcome
	}
	fmt.Println("paircheck: the reward is", reward)
	if reward >= 1 {
		return 0
	}
	return 1
}

func runTests(script string) (float64, error) {
	text, err := os.ReadFile(script)
	if err != nil {
		return 0, err
	}
	var env map[string]string
	_, body, _ := bytes.Cut(text, []byte("\n"))
	test := filepath.Join(testsFolder, "test.sh")
	if err := errors.Join(json.Unmarshal(body, &env), os.CopyFS(testsFolder, os.DirFS(filepath.Join(filepath.Dir(script), "tests"))), os.Chmod(test, 0o755)); err != nil {
		return 0, err
	}
	// Through a shell, which runs a script that has no #! line on its first line, as many have not.
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	tests := exec.Command(shell, "-c", test)
	tests.Env, tests.Stdout, tests.Stderr = os.Environ(), os.Stdout, os.Stderr
	for name, value := range env {
		tests.Env = append(tests.Env, name+"="+value)
	}
	if err := tests.Start(); err != nil {
		return 0, err
	}
	_ = tests.Wait() // the reward decides, not the status
	return readReward(os.DirFS(rewardFolder))
}

// readReward wants the two files to agree where there are both, since Harbor's versions differ on which comes first.
func readReward(folder fs.FS) (float64, error) {
	var rewards []float64
	for i, name := range []string{"reward.txt", "reward.json"} {
		content, err := fs.ReadFile(folder, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return 0, err
		}
		reward, ok := []func([]byte) (float64, bool){textReward, JSONReward}[i](content)
		if !ok {
			return 0, fmt.Errorf("%s holds no reward: %.100q", name, content)
		}
		rewards = append(rewards, reward)
	}
	switch {
	case len(rewards) == 0:
		return 0, errors.New("the tests wrote neither reward.txt nor reward.json to " + rewardFolder)
	case len(rewards) == 2 && rewards[0] != rewards[1]:
		return 0, fmt.Errorf("reward.txt says %v and reward.json says %v", rewards[0], rewards[1])
	}
	return rewards[0], nil
}

func textReward(content []byte) (float64, bool) {
	reward, err := strconv.ParseFloat(strings.TrimSpace(string(content)), 64)
	return reward, err == nil && !math.IsNaN(reward) && !math.IsInf(reward, 0)
}

// JSONReward takes the member named reward, or else the only one.
func JSONReward(content []byte) (float64, bool) {
	var rewards map[string]*float64
	if json.Unmarshal(content, &rewards) != nil {
		return 0, false
	}
	for name, reward := range rewards {
		if reward != nil && (name == "reward" || len(rewards) == 1) {
			return *reward, true
		}
	}
	return 0, false
}
