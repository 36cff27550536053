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

func (l *namespaceListener) settle(listener net.Listener) (first bool) {
	l.once.Do(func() {
		l.listener, first = listener, true
		close(l.ready)
	})
	return first
}

func (l *namespaceListener) Accept() (net.Conn, error) {
	<-l.ready
	if l.listener == nil {
		return nil, net.ErrClosed
	}
	return l.listener.Accept()
}

func (l *namespaceListener) Close() error {
	if l.settle(nil) || l.listener == nil {
		return nil
	}
	return l.listener.Close()
}

func (l *namespaceListener) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: supervisor.ListenerPort}
}

// receive takes the socket that the supervisor passed.
func (l *namespaceListener) receive(control *net.UnixConn) error {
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
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err == nil && !l.settle(listener) {
		return listener.Close()
	}
	return err
}
