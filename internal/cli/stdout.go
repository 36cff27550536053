package cli

import (
	"cmp"
	"os"
	"sync"
)

// checkedStdout remembers the first failed write, for code that prints as it goes and must not stop for one.
type checkedStdout struct {
	mutex sync.Mutex
	err   error
}

func (c *checkedStdout) Write(text []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	n, err := os.Stdout.Write(text)
	c.err = cmp.Or(c.err, err)
	return n, err
}
