package attempt

import (
	"hash/maphash"
	"strings"

	"paircheck/internal/provider/wire"
)

// maxSentBytes bounds the memory for what an attempt's requests told the model.
const maxSentBytes = 64 << 20

// sentTexts keeps each text that was given to the model once, to confirm what hooks say they did.
type sentTexts struct {
	seed maphash.Seed
	seen map[uint64]bool
	text strings.Builder
}

func newSentTexts() *sentTexts { return &sentTexts{seed: maphash.MakeSeed(), seen: map[uint64]bool{}} }

func (s *sentTexts) add(items []wire.Item) {
	for _, item := range items {
		if item.Role == wire.ModelRole || item.Kind == wire.Definition || item.Media || s.text.Len() > maxSentBytes {
			continue
		}
		if hash := maphash.Bytes(s.seed, item.Value); !s.seen[hash] {
			s.seen[hash] = true
			if item.Value.Is('"') {
				s.text.WriteString(item.Value.Text())
			} else {
				s.text.Write(item.Value)
			}
		}
	}
}

// holds is agent.End.Sent. Past the bound, it takes a hook's word.
func (s *sentTexts) holds(text string) bool {
	return s.text.Len() > maxSentBytes || strings.Contains(s.text.String(), text)
}
