package builtin

import (
	"fmt"
	"strings"
	"sync"
)

// clipBytes is how much is kept of each end of a command's output.
const clipBytes = 8 << 10

// clip keeps the two ends of a stream in fixed memory. It may be read while it is being written.
type clip struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (c *clip) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(data))

	fits := min(len(data), clipBytes-len(c.head))
	c.head = append(c.head, data[:fits]...)

	fresh := data[max(fits, len(data)-clipBytes):]
	stale := max(0, len(c.tail)+len(fresh)-clipBytes)
	c.tail = append(c.tail[:copy(c.tail, c.tail[stale:])], fresh...)
	return len(data), nil
}

// String returns what was kept, as valid UTF-8.
func (c *clip) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var gap string
	if cut := c.total - int64(len(c.head)+len(c.tail)); cut > 0 {
		gap = fmt.Sprintf("\n[%d bytes cut]\n", cut)
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(c.tail), "\uFFFD")
}
