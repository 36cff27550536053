// Package clip keeps the two ends of a stream in fixed memory.
package clip

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
)

// LogBytes is enough of a program's last output to show why it failed.
const LogBytes = 4 << 10

// Writer keeps the first and the last Limit bytes. It may be read while it is being written.
type Writer struct {
	Limit int

	mutex      sync.Mutex
	head, tail []byte
	total      int64
}

func (w *Writer) Write(data []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.total += int64(len(data))
	w.head = append(w.head, data[:min(len(data), w.Limit-len(w.head))]...)
	w.tail = append(w.tail, data[max(0, len(data)-w.Limit):]...)
	w.tail = w.tail[max(0, len(w.tail)-w.Limit):]
	return len(data), nil
}

// Ends returns what was kept. The two overlap in a short stream.
func (w *Writer) Ends() (head, tail []byte) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return bytes.Clone(w.head), bytes.Clone(w.tail)
}

// String returns both ends as valid UTF-8, and says how much was cut between them.
func (w *Writer) String() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	cut, gap := w.total-int64(len(w.head)+len(w.tail)), ""
	if cut > 0 {
		gap = fmt.Sprintf("\n[%d bytes cut]\n", cut)
	}
	return strings.ToValidUTF8(string(w.head)+gap+string(w.tail[max(0, -cut):]), "\uFFFD")
}

// LastLines returns the last twenty lines that were kept, as valid UTF-8.
func (w *Writer) LastLines() string {
	_, tail := w.Ends()
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(tail), "\uFFFD"), " \t\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
