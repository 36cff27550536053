package meter

import (
	"errors"
	"io"
	"time"

	"paircheck/internal/base/awake"
)

var errStalled = errors.New("the provider went silent")

// silence times the waits for the provider. Time spent on the client or the recorder is not silence.
type silence struct {
	// limit bounds one wait, and idleLimit all those since the reply last advanced. Both are 0 for no limit.
	limit, idleLimit time.Duration
	expired          func()

	idle time.Duration
}

// watch starts timing one wait, and returns what ends it.
func (s *silence) watch() (stop func()) {
	if s.limit <= 0 {
		return func() {}
	}
	timer := awake.AfterFunc(min(s.limit, s.idleLimit-s.idle), s.expired)
	return func() { s.idle += timer.Stop() }
}

// advance notes that the provider sent more than a ping.
func (s *silence) advance() { s.idle = 0 }

// watchedReader applies a silence to each read.
type watchedReader struct {
	source  io.Reader
	silence *silence
	bytes   int
}

func (r *watchedReader) Read(buffer []byte) (int, error) {
	defer r.silence.watch()()
	n, err := r.source.Read(buffer)
	r.bytes += n
	return n, err
}
