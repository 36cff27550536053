package meter

import (
	"crypto/sha256"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/provider/wire"
)

// pieceBytes is how finely prompts are compared.
const pieceBytes = 256

var pieceSeed = maphash.MakeSeed()

// prompt is a request's text, in pieces.
type prompt struct {
	hash   label.Label
	pieces []piece
	bytes  int
}

type piece struct {
	hash  uint64
	bytes int
}

func promptOf(request wire.Request) (p prompt) {
	whole := sha256.New()
	for text := range request.PromptTexts() {
		whole.Write(text)
		p.bytes += len(text)
		for part := range slices.Chunk(text, pieceBytes) {
			p.pieces = append(p.pieces, piece{maphash.Bytes(pieceSeed, part), len(part)})
		}
	}
	p.hash = label.Label(digest.Sum(whole).Short())
	return p
}

// sentText remembers what an attempt has sent to each model, to tell its own cache entries from other attempts'.
// It ignores order, since agents put text that changes, and that the cache skips, in front of text that does not.
type sentText map[label.Label]map[uint64]*sender

// sender is the first request that held a piece.
type sender struct {
	// cached is when its reply began, before which no other request can read what it wrote.
	cached        time.Time
	tokensPerByte float64
}

// add notes a prompt of so many tokens, and returns how many of them had been sent before it was.
func (s sentText) add(model label.Label, p prompt, tokens int64, sent, cached time.Time) int64 {
	if s[model] == nil {
		s[model] = map[uint64]*sender{}
	}
	own := &sender{cached, float64(tokens) / float64(max(p.bytes, 1))}
	var before float64
	for _, piece := range p.pieces {
		switch first := s[model][piece.hash]; {
		case first == nil || cached.Before(first.cached):
			s[model][piece.hash] = own
		case first != own && !first.cached.After(sent):
			before += float64(piece.bytes) * max(first.tokensPerByte, own.tokensPerByte)
		}
	}
	return min(int64(math.Round(before)), tokens)
}
