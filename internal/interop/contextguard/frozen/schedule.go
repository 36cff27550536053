package frozen

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
)

// The arms of the two studies.
const (
	Baseline  = "baseline"
	Treatment = "treatment"

	Host      = "host_unmodified"
	Legacy    = "legacy_trim"
	Reference = "bash_reference_v1"
)

// Block is one task and repetition, with the arms in the order of launch.
type Block struct {
	ID         digest.Hash `json:"block_id"`
	Task       string      `json:"task_id"`
	Repetition int         `json:"repetition"`
	Arms       []string    `json:"arm_order"`
}

func blocks(tasks []string, label string, order func(block int) []string) (all []Block) {
	for _, task := range tasks {
		for repetition := range Repetitions {
			all = append(all, Block{DomainHash(label, []jsontext.Value{compact(task), compact(repetition)}), task, repetition, order(len(all))})
		}
	}
	return all
}

// TwoArmSchedule has each arm go first in half of the blocks.
func TwoArmSchedule(tasks []string, seed Seed) []Block {
	orders := make([][]string, len(tasks)*Repetitions)
	for i := range orders {
		orders[i] = []string{Baseline, Treatment}
		if i >= len(orders)/2 {
			slices.Reverse(orders[i])
		}
	}
	shuffle(&seed, orders)
	return blocks(tasks, "pair-id.v1", func(block int) []string { return orders[block] })
}

// ThreeArmSchedule shuffles each block on its own.
func ThreeArmSchedule(tasks []string, seed Seed) []Block {
	return blocks(tasks, "v2.block-id.v1", func(int) []string {
		arms := []string{Host, Legacy, Reference}
		shuffle(&seed, arms)
		return arms
	})
}

// Pair is a block as the two-arm study writes it.
type Pair struct {
	ID         digest.Hash `json:"pair_id"`
	Task       string      `json:"task_id"`
	Repetition int         `json:"repetition"`
	First      string      `json:"first_arm"`
	Second     string      `json:"second_arm"`
}

// Pairs rewrites a two-arm schedule.
func Pairs(schedule []Block) (pairs []Pair) {
	for _, block := range schedule {
		pairs = append(pairs, Pair{block.ID, block.Task, block.Repetition, block.Arms[0], block.Arms[1]})
	}
	return pairs
}
