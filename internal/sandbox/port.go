package sandbox

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"

	"paircheck/internal/sandbox/supervisor"
)

// lent holds the host's ports that were given to boxes which are still open.
var lent sync.Map

// Port returns a port on the command's loopback that nothing else will take before the box is closed.
func (b *Box) Port() (int, error) {
	if b.sandbox.Isolates() && !b.OpenNetwork {
		b.ownPorts++
		return supervisor.ListenerPort + b.ownPorts, nil
	}
	// Below the ports that the system gives out by itself.
	const lowest, choices = 20000, 8000
	for range 100 {
		port := lowest + rand.IntN(choices)
		if _, taken := lent.LoadOrStore(port, true); taken {
			continue
		}
		b.hostPorts = append(b.hostPorts, port)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, errors.New("no port on the loopback is free")
}

func (b *Box) returnPorts() {
	for _, port := range b.hostPorts {
		lent.Delete(port)
	}
	b.hostPorts = nil
}
