package sandbox

import (
	"strings"
	"sync"
)

const (
	tailBytes = 4 << 10
	tailLines = 20
)

// Tail keeps the last lines that are written to it.
type Tail struct {
	mutex sync.Mutex
	kept  []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.kept = append(t.kept, data[max(0, len(data)-tailBytes):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	return len(data), nil
}

func (t *Tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(t.kept), "\uFFFD"), " \t\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
