// Package proxywrap runs an arm's proxy in the sandbox. It stands in front of the proxy and notes each model
// request that the agent sends, so that they can be compared with those that reach the meter.
package proxywrap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"time"

	"paircheck/internal/provider/wire"
	"paircheck/internal/sandbox/supervisor"
)

// Command is the first argument with which paircheck starts itself as the wrapper.
const Command = "__proxy"

const (
	startTime = 2 * time.Minute
	// Unreachable is noted for a request that found the proxy gone, and errorStatus before the status of one that it failed.
	Unreachable = "unreachable"
	errorStatus = "HTTP "
)

// Ports are where the wrapper and the proxy listen.
type Ports struct{ Front, Proxy int }

// URL returns the address at which a program in the sandbox reaches a port.
func URL(port int) string { return "http://" + address(port) }

func address(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// Wrap returns the command that runs a proxy. The wrapper appends to the file notes, and the proxy prints to output.
func Wrap(self string, ports Ports, notes, output string, proxy []string) []string {
	return append([]string{self, Command, strconv.Itoa(ports.Front), strconv.Itoa(ports.Proxy), notes, output}, proxy...)
}

// Main serves until it is killed, as a supervisor.Service. The arguments are those after Command.
func Main(args []string) int {
	_, _ = fmt.Println(serve(args))
	return 1
}

func serve(args []string) error {
	if len(args) < 5 {
		return fmt.Errorf("usage: paircheck %s FRONT PORT NOTES OUTPUT PROGRAM [ARGUMENT...]", Command)
	}
	front, frontErr := strconv.Atoi(args[0])
	port, portErr := strconv.Atoi(args[1])
	notes, notesErr := appendTo(args[2])
	output, outputErr := appendTo(args[3])
	listener, listenErr := net.Listen("tcp", address(front))
	if err := errors.Join(frontErr, portErr, notesErr, outputErr, listenErr); err != nil {
		return err
	}
	proxy, err := supervisor.Start(args[4:], func(proxy *exec.Cmd) { proxy.Stdout, proxy.Stderr = output, output })
	if err != nil {
		return err
	}
	if err := awaitPort(proxy, port); err != nil {
		return err
	}
	if _, err := io.WriteString(os.Stdout, supervisor.Ready); err != nil {
		return err
	}
	_ = os.Stdout.Close()
	return (&http.Server{Handler: relay(port, notes), ReadHeaderTimeout: time.Minute}).Serve(listener)
}

func appendTo(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// awaitPort goes on after an exit with status 0, since a proxy may put itself in the background.
func awaitPort(proxy *exec.Cmd, port int) error {
	ended := make(chan error, 1)
	go func() { ended <- proxy.Wait() }()
	for limit := time.After(startTime); ; {
		if connection, err := net.Dial("tcp", address(port)); err == nil {
			return connection.Close()
		}
		select {
		case err := <-ended:
			if err != nil {
				return fmt.Errorf("it ended before it listened (%w)", err)
			}
			limit = time.After(startTime / 12)
		case <-limit:
			return errors.New("it did not listen on 127.0.0.1:$PAIRCHECK_PROXY_PORT")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func generates(r *http.Request) bool {
	endpoint, known := wire.Route(r.Method, r.URL.Path)
	return known && endpoint.Generates()
}

// relay passes every request on as it came.
func relay(port int, notes io.Writer) http.Handler {
	forward := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: address(port)}) },
		Transport:     &http.Transport{DisableCompression: true, DisableKeepAlives: true},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ModifyResponse: func(reply *http.Response) error {
			if generates(reply.Request) && reply.StatusCode >= http.StatusBadRequest {
				_, _ = fmt.Fprintln(notes, errorStatus+strconv.Itoa(reply.StatusCode))
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if failed, is := errors.AsType[*net.OpError](err); is && failed.Op == "dial" && r.Context().Err() == nil {
				_, _ = fmt.Fprintln(notes, Unreachable)
			}
			http.Error(w, "the arm's proxy did not answer: "+err.Error(), http.StatusBadGateway)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if generates(r) {
			endpoint, _ := wire.Route(r.Method, r.URL.Path)
			body, _ := io.ReadAll(io.LimitReader(r.Body, wire.MaxBytes)) // the rest, or the error, comes when it is passed on
			r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
			if request, err := endpoint.ReadRequest(body); err == nil {
				_, _ = fmt.Fprintln(notes, Fingerprint(request))
			}
		}
		forward.ServeHTTP(w, r)
	})
}
