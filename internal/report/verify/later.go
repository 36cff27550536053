package verify

import (
	"fmt"

	"github.com/tidwall/gjson"
)

// laterFields lists the numbers and decisions that reports have gained since the contract. An old bundle lacks them.
var laterFields = []string{
	"comparisons.#.question", "comparisons.#.decision", "arms.#.time_ms", "arms.#.requests", "cells.#.time_ms", "cells.#.requests",
}

// sameLaterFields names the first of those that a stored report has, and that is not the computed one's.
func sameLaterFields(stored, computed []byte) error {
	for _, path := range laterFields {
		if said, found := gjson.GetBytes(stored, path).Raw, gjson.GetBytes(computed, path).Raw; said != "[]" && said != found {
			return fmt.Errorf("report.json does not follow from the events: for %s it has %.80s, and they give %.80s", path, said, found)
		}
	}
	return nil
}
