package gitrepo

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"paircheck/internal/files/blob"
	"paircheck/internal/files/tree"
)

// Source reads commits from a repository without changing it. Files that commits share are hashed once.
type Source struct {
	folder string
	batch  *blob.Batch
	known  map[string]tree.Entry

	mutex    sync.Mutex
	reader   *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// Open starts reading a repository into batch. It must stay open until the batch is saved.
func Open(ctx context.Context, folder string, batch *blob.Batch) (*Source, error) {
	reader := command(ctx, folder, "cat-file", "--batch")
	requests, inErr := reader.StdinPipe()
	replies, outErr := reader.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	source := &Source{folder: folder, batch: batch, known: map[string]tree.Entry{}, reader: reader, requests: requests, replies: bufio.NewReader(replies)}
	return source, reader.Start()
}

func (s *Source) Close() {
	_ = s.requests.Close()
	_ = s.reader.Wait()
}

// Tree returns the files of a commit. A submodule is an empty folder.
func (s *Source) Tree(ctx context.Context, commit string) (tree.Tree, error) {
	return s.Subtree(ctx, commit, func(string) bool { return true })
}

// Subtree is Tree for only the paths that keep accepts.
func (s *Source) Subtree(ctx context.Context, commit string, keep func(name string) bool) (tree.Tree, error) {
	listing, err := output(command(ctx, s.folder, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit+"^{commit}"))
	if err != nil {
		return nil, err
	}
	files := tree.Tree{}
	for line := range strings.SplitSeq(string(listing), "\x00") {
		description, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(description) // mode, type, object
		if len(fields) != 3 || slices.Contains(strings.Split(name, "/"), ".git") || !keep(name) {
			continue
		}
		entry, err := s.entry(fields[0], fields[2], name)
		if err != nil {
			return nil, err
		}
		files.Put(name, entry)
	}
	return files, nil
}

func (s *Source) entry(mode, object, name string) (entry tree.Entry, err error) {
	if entry, ok := s.known[mode+object]; ok {
		return entry, nil
	}
	switch mode {
	case "160000":
		entry.Kind = tree.Folder
	case "120000":
		var target []byte
		target, err = s.read(object)
		entry = tree.Entry{Kind: tree.Link, Target: string(target)}
	default:
		entry.Kind = tree.File
		if mode == "100755" {
			entry.Kind = tree.Executable
		}
		entry.Hash, entry.Size, err = s.batch.Add(blob.Source{Name: name, Open: func() (io.ReadCloser, error) {
			content, err := s.read(object)
			return io.NopCloser(bytes.NewReader(content)), err
		}})
	}
	if err == nil {
		s.known[mode+object] = entry
	}
	return entry, err
}

func (s *Source) read(object string) ([]byte, error) {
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
