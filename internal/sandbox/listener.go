package sandbox

import (
	"errors"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"paircheck/internal/sandbox/supervisor"
)

// namespaceListener is a listener inside a network namespace, served from outside it. The supervisor opens the
// socket and passes it out, so no forwarder stands between the agent and the meter.
type namespaceListener struct {
	once     sync.Once
	ready    chan struct{}
	listener net.Listener
}

func newNamespaceListener() *namespaceListener { return &namespaceListener{ready: make(chan struct{})} }

func (d *namespaceListener) settle(listener net.Listener) (first bool) {
	d.once.Do(func() {
		d.listener, first = listener, true
		close(d.ready)
	})
	return first
}

func (d *namespaceListener) Accept() (net.Conn, error) {
	<-d.ready
	if d.listener == nil {
		return nil, net.ErrClosed
	}
	return d.listener.Accept()
}

func (d *namespaceListener) Close() error {
	if d.settle(nil) || d.listener == nil {
		return nil
	}
	return d.listener.Close()
}

func (d *namespaceListener) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: supervisor.ListenerPort}
}

// receive takes the socket that the supervisor passed.
func (d *namespaceListener) receive(control *net.UnixConn) error {
	rights := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return errors.Join(errors.New("the sandbox passed no socket"), err)
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(descriptors[0]), "door")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err == nil && !d.settle(listener) {
		return listener.Close()
	}
	return err
}
