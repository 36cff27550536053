package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Docker is a test's own dockerd, which has a network of its own and no way out of it.
type Docker struct {
	// Client is the path of the docker command, and Host the value for DOCKER_HOST.
	Client, Host string
}

// StartDocker starts the daemon that .ci/install-docker unpacks, with any further flags, and waits until it answers.
// The daemon and its containers end with the test.
func StartDocker(t testing.TB, flags ...string) Docker {
	t.Helper()
	client := filepath.Join(Root(), ".ci", "tools", "docker", "docker")
	if _, err := os.Stat(client); err != nil || os.Getuid() != 0 {
		Missing(t, "needs root, and dockerd: run .ci/install-docker")
	}
	// Not t.TempDir: a socket's path must be short, and another user must reach the socket and the client.
	folder, err := os.MkdirTemp("/tmp", "dockerd")
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(folder) })
		err = errors.Join(os.Chmod(folder, 0o755), exec.Command("cp", client, folder).Run())
	}
	if err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(folder, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	daemon := exec.Command(filepath.Join(Root(), ".ci", "dockerd"), append([]string{folder}, flags...)...)
	daemon.Stdout, daemon.Stderr = log, log
	// The daemon ends when this pipe closes, so also if the test is killed.
	input, err := daemon.StdinPipe()
	if err == nil {
		err = daemon.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = daemon.Wait()
		close(exited)
	}()
	docker := Docker{Client: filepath.Join(folder, "docker"), Host: "unix://" + filepath.Join(folder, "docker.sock")}
	t.Cleanup(func() {
		_ = input.Close()
		<-exited
	})

	for deadline := time.After(2 * time.Minute); !docker.answers(folder); {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		said, _ := os.ReadFile(log.Name())
		Missing(t, "dockerd does not start here:\n"+string(said))
	}
	return docker
}

func (d Docker) answers(home string) bool {
	ask := exec.Command(d.Client, "images")
	ask.Env = []string{"DOCKER_HOST=" + d.Host, "HOME=" + home}
	return ask.Run() == nil
}
