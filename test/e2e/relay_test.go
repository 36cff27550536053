package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"time"
)

// relay is a proxy for an arm:
//
//	relay [-cut WORD] [-summarise] [-inflate] [-once] [-tag] [-fail] PORT URL
//
// It takes a word out of each request, asks the model a question of its own first, tells the agent of more
// tokens than were used, ends after one request, adds metadata that no model sees, or drops the provider's reply.
func relay(args []string) int {
	flags := flag.NewFlagSet("relay", flag.ExitOnError)
	cut := flags.String("cut", "", "")
	summarise, inflate, once := flags.Bool("summarise", false, ""), flags.Bool("inflate", false, ""), flags.Bool("once", false, "")
	tag, fail := flags.Bool("tag", false, ""), flags.Bool("fail", false, "")
	_ = flags.Parse(args) // it exits on an error
	target, err := url.Parse(flags.Arg(1))
	if err != nil || target.Host == "" {
		fmt.Fprintf(os.Stderr, "relay: %q is no address\n\nusage: relay PORT URL\n", flags.Arg(1))
		return 3
	}
	server, forward := &http.Server{Addr: "127.0.0.1:" + flags.Arg(0)}, httputil.NewSingleHostReverseProxy(target)
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if *cut != "" {
			body = bytes.ReplaceAll(body, []byte(*cut), nil)
		}
		if *tag {
			body = bytes.Replace(body, []byte("{"), []byte(`{"metadata":{"user_id":"relay"},`), 1)
		}
		if *summarise {
			ask([]string{"-model", "claude-haiku-4-5", "summarise"})
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		reply := httptest.NewRecorder()
		forward.ServeHTTP(reply, r)
		if *fail {
			http.Error(w, "relay: cannot read the reply", http.StatusBadGateway)
			return
		}
		text := reply.Body.String()
		if *inflate {
			text = strings.ReplaceAll(text, `"output_tokens":`, `"output_tokens":9`)
		}
		if *once {
			go func() { _ = server.Shutdown(r.Context()) }()
		}
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, text)
	})
	fmt.Fprintln(os.Stderr, "relay:", server.ListenAndServe())
	time.Sleep(time.Hour) // so that the last reply gets out
	return 1
}
