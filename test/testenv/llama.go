package testenv

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"
)

// LlamaModel is the name under which a LlamaServer serves SmolLM2-135M-Instruct.
const LlamaModel = "smollm2"

// LlamaServer is a real llama.cpp server on loopback.
type LlamaServer struct {
	// URL has no /v1.
	URL string
	// Stop ends the server. The end of the test does so too.
	Stop func()
}

var listening = regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)`)

// Llama starts the server that .ci/install-llama installs, with any further flags, and waits until it is ready.
func Llama(t testing.TB, flags ...string) LlamaServer {
	t.Helper()
	folder := filepath.Join(Root(), ".ci", "tools", "llama")
	model := filepath.Join(folder, "models", "smollm2-135m-q8_0.gguf")
	if _, err := os.Stat(model); err != nil {
		Missing(t, "needs llama.cpp and its model: run .ci/install-llama")
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "llama.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	// One thread, because several wait for each other by spinning, which is very slow beside other tests.
	server := exec.Command(filepath.Join(folder, "bin", "llama-server"), append([]string{
		"--model", model, "--alias", LlamaModel, "--host", "127.0.0.1", "--port", "0",
		"--offline", "--no-webui", "--ctx-size", "8192", "--threads", "1",
	}, flags...)...)
	server.Env, server.Stdout, server.Stderr = []string{"HOME=" + t.TempDir()}, log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	stop := sync.OnceFunc(func() {
		_ = server.Process.Kill()
		<-exited
	})
	t.Cleanup(stop)

	for deadline := time.After(2 * time.Minute); ; {
		said, _ := os.ReadFile(log.Name())
		if found := listening.FindSubmatch(said); found != nil && healthy(string(found[1])) {
			return LlamaServer{string(found[1]), stop}
		}
		select {
		case <-exited:
			said, _ = os.ReadFile(log.Name())
			t.Fatalf("llama-server exited:\n%s", said)
		case <-deadline:
			t.Fatalf("llama-server did not become ready:\n%s", said)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func healthy(url string) bool {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(url + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
