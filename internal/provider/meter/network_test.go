package meter

import (
	"context"
	"net"
	"sync"
	"testing"
)

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// network returns a new listener, and a way to reach it.
type network func(testing.TB) (net.Listener, dialer)

func loopback(t testing.TB) (net.Listener, dialer) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener, new(net.Dialer).DialContext
}

// pipes is a network in memory. Tests on a fake clock need it, since that stands still while a socket is read.
func pipes(testing.TB) (net.Listener, dialer) {
	listener := newPipeListener()
	return listener, func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		select {
		case listener.connections <- server:
			return client, nil
		case <-listener.closed:
			return nil, net.ErrClosed
		}
	}
}

type pipeListener struct {
	connections chan net.Conn
	closed      chan struct{}
	once        sync.Once
}

func newPipeListener() *pipeListener {
	return &pipeListener{connections: make(chan net.Conn), closed: make(chan struct{})}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.connections:
		return connection, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }
