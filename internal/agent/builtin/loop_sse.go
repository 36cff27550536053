package builtin

import (
	"bufio"
	"io"
	"iter"

	"paircheck/internal/provider/wire"
)

// events yields the data of each server-sent event, until the stream ends or breaks. Whether a reply
// is whole shows in its events, so the two need not be told apart.
func events(stream io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		scanner := wire.NewScanner(bufio.NewReader(stream))
		for {
			frame, err := scanner.Next()
			if len(frame.Data) > 0 && !yield(frame.Data) || err != nil {
				return
			}
		}
	}
}
