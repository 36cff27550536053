package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"time"
)

// fault answers a request in place of the model, which it may consult.
type fault func(w http.ResponseWriter, r *http.Request, model http.Handler)

var (
	modelMember = regexp.MustCompile(`"model":"[^"]*"`)
	usageMember = regexp.MustCompile(`"usage":`)
	shellName   = regexp.MustCompile(`"name":"Bash"`)
	output      = regexp.MustCompile(`_delta"|\.delta"|"content":"[^"]`)
	toolInput   = regexp.MustCompile(`"partial_json":"\{`)
)

// newFault knows these kinds:
//
//	status CODE [MESSAGE]   an error
//	page CODE                 a gateway's own HTML
//	slow                      the reply takes half a second
//	model NAME              the reply names another model
//	reply FILE [BINDING]    the reply is a file's text, with another's in the header X-Binding
//	tool NAME               a call of Claude Code's shell becomes one of another tool
//	no-usage                the reply has no usage
//	background              a streamed call of Claude Code's shell runs in the background
//	cut                     the connection breaks after a stream's first output
//	silent                  nothing follows a stream's first output
//	hang                    no reply comes
//	in-pairs                a request waits for another, and then both are answered
func newFault(kind, argument, text string, read func(file string) string) (fault, error) {
	switch kind {
	case "status":
		code, err := strconv.Atoi(argument)
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			refuse(w, code, cmp.Or(text, http.StatusText(code)))
		}, err
	case "page":
		code, err := strconv.Atoi(argument)
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(code)
			_, _ = io.WriteString(w, "<html>Back soon</html>")
		}, err
	case "slow":
		return func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			time.Sleep(time.Second / 2)
			model.ServeHTTP(w, r)
		}, nil
	case "model":
		return rewrite(modelMember, `"model":"`+argument+`"`), nil
	case "reply":
		body, header := read(argument), http.Header{}
		if text != "" {
			header.Set("X-Binding", read(text))
		}
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			maps.Copy(w.Header(), header)
			_, _ = io.WriteString(w, body)
		}, nil
	case "tool":
		return rewrite(shellName, `"name":"`+argument+`"`), nil
	case "no-usage":
		return rewrite(usageMember, `"other":`), nil
	case "background":
		return rewrite(toolInput, `"partial_json":"{\"run_in_background\":true,`), nil
	case "cut":
		return func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			sendFirstOutput(w, r, model)
			panic(http.ErrAbortHandler)
		}, nil
	case "silent":
		return func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			sendFirstOutput(w, r, model)
			<-r.Context().Done()
		}, nil
	case "hang":
		return func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }, nil
	case "in-pairs":
		partner := make(chan struct{})
		return func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			select {
			case partner <- struct{}{}:
			case <-partner:
			case <-r.Context().Done():
			}
			model.ServeHTTP(w, r)
		}, nil
	}
	return nil, fmt.Errorf("there is no fault %q", kind)
}

func refuse(w http.ResponseWriter, code int, text string) {
	kind := "api_error"
	if code == http.StatusBadRequest {
		kind = "invalid_request_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "0")
	w.WriteHeader(code)
	_, _ = io.WriteString(w, `{"type":"error","error":{"type":"`+kind+`","message":`+strconv.Quote(text)+`}}`)
}

func rewrite(pattern *regexp.Regexp, replacement string) fault {
	return func(w http.ResponseWriter, r *http.Request, model http.Handler) {
		_, _ = w.Write(pattern.ReplaceAllLiteral(consult(w, r, model), []byte(replacement)))
	}
}

func sendFirstOutput(w http.ResponseWriter, r *http.Request, model http.Handler) {
	for _, frame := range bytes.SplitAfter(consult(w, r, model), []byte("\n\n")) {
		_, _ = w.Write(frame)
		if output.Match(frame) {
			break
		}
	}
	_ = http.NewResponseController(w).Flush()
}

// consult sends the head of the model's reply, and returns its body.
func consult(w http.ResponseWriter, r *http.Request, model http.Handler) []byte {
	reply := httptest.NewRecorder()
	model.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	return reply.Body.Bytes()
}
