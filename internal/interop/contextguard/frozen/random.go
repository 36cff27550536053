package frozen

import (
	"errors"
	"regexp"
	"strconv"
)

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

var seedForm = regexp.MustCompile(`^0x[0-9A-F]{16}$`)

// UnmarshalText reads a seed as plans write it.
func (s *Seed) UnmarshalText(text []byte) error {
	if !seedForm.Match(text) {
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
