package container

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
)

// CopyOut copies the files, folders and links in a folder of the container into one on the host.
// It unpacks them itself, since docker gives up at a read-only folder or a link that leads outside.
func (c *Container) CopyOut(ctx context.Context, inside, host string) error {
	root, err := os.OpenRoot(host)
	if err != nil {
		return err
	}
	defer root.Close()
	archive, sink := io.Pipe()
	unpacked := make(chan error)
	go func() {
		err := unpack(tar.NewReader(archive), root)
		_, _ = io.Copy(io.Discard, archive) // or the engine would wait for ever
		unpacked <- err
	}()
	err = c.engine.execute(ctx, sink, nil, "cp", c.name+":"+inside+"/.", "-")
	return errors.Join(err, sink.Close(), <-unpacked)
}

func unpack(archive *tar.Reader, root *os.Root) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := "./" + header.Name
		switch header.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(name, 0o700)
		case tar.TypeSymlink:
			err = root.Symlink(header.Linkname, name)
		case tar.TypeLink:
			err = root.Link("./"+header.Linkname, name)
		case tar.TypeReg:
			err = unpackFile(archive, root, name, header.FileInfo().Mode().Perm()|0o600)
		}
		if err != nil {
			return err
		}
	}
}

func unpackFile(content io.Reader, root *os.Root, name string, mode os.FileMode) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
