package gitrepo

import (
	"io"
	"os"
)

// spool keeps converted files in one file without a name, which no agent can find and no crash leaves behind.
type spool struct {
	file *os.File
}

// keep copies a file, and returns the copy.
func (s *spool) keep(name string) (*io.SectionReader, error) {
	if s.file == nil {
		file, err := os.CreateTemp("", temporaryPattern)
		if err != nil {
			return nil, err
		}
		s.file = file
		if err := os.Remove(file.Name()); err != nil {
			return nil, err
		}
	}
	content, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	start, err := s.file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(s.file, content)
	return io.NewSectionReader(s.file, start, size), err
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
