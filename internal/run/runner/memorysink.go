package runner

import (
	"cmp"
	"io"
	"sync"

	"paircheck/internal/base/digest"
	"paircheck/internal/evidence/event"
)

// MemorySink is the sink of an attempt that is no part of a run. Read it once the attempt has ended.
type MemorySink struct {
	Requests []event.Request
	Receipt  event.Receipt

	mutex sync.Mutex
	texts map[digest.Hash][]byte
}

func (s *MemorySink) Emit(e event.Event) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch receipt := cmp.Or(e.Receipt, e.Unchecked); {
	case e.Request != nil:
		s.Requests = append(s.Requests, *e.Request)
	case receipt != nil:
		s.Receipt = *receipt
	case e.Check != nil:
		s.Receipt.Check = e.Check
	}
	return nil
}

// Store keeps only the start of a text, which is all of a rehearsal's trace.
func (s *MemorySink) Store(content io.Reader) (digest.Hash, error) {
	const kept = 4 << 20
	start, err := io.ReadAll(io.LimitReader(content, kept))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.texts == nil {
		s.texts = map[digest.Hash][]byte{}
	}
	s.texts[digest.Of(start)] = start
	return digest.Of(start), err
}

// Text returns what was stored under a hash, or nil.
func (s *MemorySink) Text(hash digest.Hash) []byte { return s.texts[hash] }
