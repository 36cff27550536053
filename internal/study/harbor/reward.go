package harbor

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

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
