package gitrepo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The modes that git gives what is not a plain file.
const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

// listed is one path of a commit.
type listed struct{ mode, object, name string }

func (l listed) isFile() bool { return l.mode != linkMode && l.mode != submoduleMode }

// store reads the objects of one repository.
type store struct {
	folder string
	// isGitFolder says that folder is a git folder, whose working tree may be gone.
	isGitFolder bool
	// common is the git folder that all its worktrees share, once commonFolder has asked.
	common string

	mutex    sync.Mutex
	reader   *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func storeAt(gitFolder string) *store {
	return &store{folder: gitFolder, isGitFolder: true, common: gitFolder}
}

func (s *store) command(ctx context.Context, args ...string) *exec.Cmd {
	if s.isGitFolder {
		args = append([]string{"--git-dir=.", "--work-tree=."}, args...)
	}
	return command(ctx, s.folder, args...)
}

func (s *store) commonFolder(ctx context.Context) (string, error) {
	if s.common != "" {
		return s.common, nil
	}
	answer, err := output(s.command(ctx, "rev-parse", "--git-common-dir"))
	if err != nil {
		return "", err
	}
	// Links first: git's answer may begin with "..".
	folder, err := filepath.Abs(s.folder)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err == nil {
		s.common = resolve(folder, strings.TrimSuffix(string(answer), "\n"))
	}
	return s.common, err
}

// resolve returns a path that may be relative to folder.
func resolve(folder, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(folder, name)
}

func (s *store) list(ctx context.Context, commit string) ([]listed, error) {
	listing, err := output(s.command(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit+"^{commit}"))
	var files []listed
	for line := range strings.SplitSeq(string(listing), "\x00") {
		description, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(description) // mode, type, object
		if len(fields) == 3 && !slices.Contains(strings.Split(name, "/"), ".git") {
			files = append(files, listed{fields[0], fields[2], name})
		}
	}
	return files, err
}

// open starts the process that read asks, unless it runs already.
func (s *store) open(ctx context.Context) error {
	if s.reader != nil {
		return nil
	}
	reader := s.command(ctx, "cat-file", "--batch")
	requests, inErr := reader.StdinPipe()
	replies, outErr := reader.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := reader.Start(); err != nil {
		return err
	}
	s.reader, s.requests, s.replies = reader, requests, bufio.NewReader(replies)
	return nil
}

func (s *store) close() {
	if s.reader != nil {
		_ = s.requests.Close()
		_ = s.reader.Wait()
	}
}

func (s *store) read(object string) ([]byte, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, err := io.WriteString(s.requests, object+"\n"); err != nil {
		return nil, err
	}
	header, err := s.replies.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var size int
	if _, err := fmt.Sscanf(header, object+" blob %d", &size); err != nil {
		return nil, fmt.Errorf("git cannot read %s", strings.TrimSpace(header))
	}
	content := make([]byte, size+1) // a newline follows
	_, err = io.ReadFull(s.replies, content)
	return content[:size], err
}
