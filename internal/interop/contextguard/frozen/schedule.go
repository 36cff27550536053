package frozen

import (
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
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
			all = append(all, Block{domainHash(label, []jsontext.Value{compact(task), compact(repetition)}), task, repetition, order(len(all))})
		}
	}
	return all
}

// twoArmSchedule has each arm go first in half of the blocks.
func twoArmSchedule(tasks []string, seed Seed) []Block {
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

// threeArmSchedule shuffles each block on its own.
func threeArmSchedule(tasks []string, seed Seed) []Block {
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

func pairsOf(schedule []Block) (pairs []Pair) {
	for _, block := range schedule {
		pairs = append(pairs, Pair{block.ID, block.Task, block.Repetition, block.Arms[0], block.Arms[1]})
	}
	return pairs
}

// The size of both studies.
const (
	Tasks       = 12
	Repetitions = 3
)

// Seed is a state of SplitMix64. Each draw moves it on.
type Seed uint64

// The seeds that no plan can change.
const (
	InferenceSeed  Seed = 0x434F4E5445585447
	CorrectionSeed Seed = 0x434F525245435433
)

var seedForm = lazy.Regexp(`^0x[0-9A-F]{16}$`)

func (s *Seed) UnmarshalText(text []byte) error {
	if !seedForm().Match(text) {
		return errors.New("a seed is 0x and 16 upper-case hex digits")
	}
	value, err := strconv.ParseUint(string(text[2:]), 16, 64)
	*s = Seed(value)
	return err
}

func (s *Seed) next() uint64 {
	*s += 0x9E3779B97F4A7C15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// below discards the outputs in the last, incomplete run of bound values.
func (s *Seed) below(bound uint64) uint64 {
	for excess := -bound % bound; ; {
		if value := s.next(); value <= ^excess {
			return value % bound
		}
	}
}

func shuffle[T any](s *Seed, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.below(uint64(i + 1))
		items[i], items[j] = items[j], items[i]
	}
}
