package verify

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// laterFields lists the numbers and decisions that reports have gained since the contract. An old bundle lacks them.
var laterFields = []string{
	"comparisons.#.question", "comparisons.#.decision", "arms.#.time_ms", "arms.#.requests", "cells.#.time_ms", "cells.#.requests",
	"comparisons.#.units", "comparisons.#.task_kinds", "unsolved_tasks",
}

// sameLaterFields names the first of those that a stored report has, and that is not the computed one's.
func sameLaterFields(stored, computed []byte) error {
	for _, path := range laterFields {
		said, found := compactAt(stored, path), compactAt(computed, path)
		lacking := said == "" || said == "[]" && strings.Contains(path, "#")
		if !lacking && said != found {
			return fmt.Errorf("report.json does not follow from the events: for %s it has %.80s, and they give %.80s", path, said, found)
		}
	}
	return nil
}

func compactAt(report []byte, path string) string {
	return gjson.GetBytes(report, path).Get("@ugly").Raw
}
