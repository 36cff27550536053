package check

import (
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/study"
)

// taggedDoubts are the tags by which the first release marked a doubt.
var taggedDoubts = map[string]string{
	"thin-prompt":   "the prompt may be too short to say what is wanted",
	"ungiven-names": "the tests need names that the prompt does not give",
}

func doubtsOf(task study.Task) (doubts []string) {
	for _, doubt := range task.Doubts {
		if strings.TrimSpace(doubt) != "" {
			doubts = append(doubts, strings.TrimSpace(doubt))
		}
	}
	if len(doubts) > 0 {
		return doubts
	}
	for _, tag := range task.Tags {
		if doubt, marks := taggedDoubts[tag]; marks {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

// doubtWarnings has one warning for each distinct doubt, the most common first.
func doubtWarnings(tasks []Task) (warnings []string) {
	var doubts []string
	doubted := map[string][]string{}
	for _, task := range tasks {
		for _, doubt := range task.Doubts {
			if doubted[doubt] == nil {
				doubts = append(doubts, doubt)
			}
			doubted[doubt] = slices.Compact(append(doubted[doubt], task.Name))
		}
	}
	slices.SortStableFunc(doubts, func(a, b string) int { return len(doubted[b]) - len(doubted[a]) })
	for _, doubt := range doubts {
		names := doubted[doubt]
		warnings = append(warnings, fmt.Sprintf("a doubt about %s (%s): %s", phrase.Count(len(names), "task"), problem.Some(names), doubt))
	}
	return warnings
}
