package supervisor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// ContainerSetup is what a container's supervisor, which is root there, does around the command.
type ContainerSetup struct {
	// User is a name or a number, and perhaps a group after a colon.
	User             string
	Fresh, Remove    []string
	InImage, OwnHome bool
	// Home is where the host's HOME is, unless OwnHome.
	Home           string
	RemoveFromHome []string
	// StdoutFile and Merged give the command the outputs that an engine cannot pass on.
	StdoutFile, Merged bool
}

// unixUser is a user of the image.
type unixUser struct {
	syscall.Credential
	name, home string
}

func lookUp(spec string) (unixUser, error) {
	name, group, hasGroup := strings.Cut(spec, ":")
	found, err := user.Lookup(name)
	if _, notNumber := strconv.ParseUint(name, 10, 32); notNumber == nil {
		found, err = user.LookupId(name)
		if err != nil {
			found, err = &user.User{Uid: name, Gid: "0", Username: name, HomeDir: "/"}, nil
		}
	} else if err != nil && name == "root" {
		return lookUp("0")
	}
	if err != nil {
		return unixUser{}, fmt.Errorf("the image has no user %q", name)
	}
	groups, _ := found.GroupIds()
	if hasGroup {
		if named, err := user.LookupGroup(group); err == nil {
			group = named.Gid
		}
		found.Gid, groups = group, nil
	}
	var ids []uint32
	for _, text := range append([]string{found.Uid, found.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return unixUser{}, fmt.Errorf("the image has no group %q", text)
		}
		ids = append(ids, uint32(id))
	}
	// A rootless engine without subordinate ids may not set groups.
	credential := syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:], NoSetGroups: ids[0] == 0}
	return unixUser{credential, found.Username, found.HomeDir}, nil
}

// arrange readies the container for job. The caller runs finish when all processes are gone, even after an error.
func (a *ContainerSetup) arrange(job *Job) (finish func(), err error) {
	var steps []func()
	finish = func() {
		for _, step := range steps {
			step()
		}
	}
	as, err := lookUp(a.User)
	if err != nil {
		return finish, err
	}
	// Where a variable comes twice, the last counts.
	own := []string{"HOME=" + as.home, "USER=" + as.name, "LOGNAME=" + as.name}
	job.Env = slices.Concat(own, job.Env)
	if job.Service != nil {
		job.Service.Env = slices.Concat(own, job.Service.Env)
	}
	job.credential = &as.Credential
	if a.StdoutFile {
		job.stdout, err = os.OpenFile(Stdout, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return finish, err
		}
	}
	if a.Merged {
		job.stderr = job.stdout
	}
	// As engines do, so that a user can open /dev/stderr.
	for _, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			_ = stream.Chown(int(as.Uid), -1)
		}
	}

	var lent []string
	if !a.OwnHome {
		lent, steps = append(lent, a.Home), append(steps, as.joinHomes(a.Home, a.RemoveFromHome))
	}
	if !a.InImage {
		lent = append(lent, Workspace)
		// Tools keep state beside the workspace, and it was not the image that put that in the root.
		_ = os.Chmod("/", 0o777|fs.ModeSticky)
	}
	// Give the host's folders back to their owner, who could otherwise neither read nor remove what was written there.
	for _, folder := range lent {
		var owner syscall.Stat_t
		if err := syscall.Stat(folder, &owner); err != nil {
			return finish, err
		}
		steps = append(steps, func() { _ = giveTo(folder, owner.Uid, owner.Gid) })
		if owner.Uid != as.Uid {
			err = errors.Join(err, giveTo(folder, as.Uid, as.Gid))
		}
	}
	if _, missing := os.Stat("/tmp"); missing != nil {
		_ = errors.Join(os.Mkdir("/tmp", 0o777), os.Chmod("/tmp", 0o777|fs.ModeSticky))
	}
	for _, folder := range a.Fresh {
		err = errors.Join(err, as.emptyFolder(folder))
	}
	if a.InImage {
		err = errors.Join(err, as.layWorkdir(job.Dir, a.Remove))
	}
	return finish, err
}

// emptyFolder makes a folder empty, whatever an earlier command put there or above it.
func (as unixUser) emptyFolder(folder string) error {
	for above := filepath.Dir(folder); above != "/"; above = filepath.Dir(above) {
		if info, err := os.Stat(above); err != nil || !info.IsDir() {
			_ = os.Remove(above)
		}
	}
	return errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755), giveTo(folder, as.Uid, as.Gid))
}

func (as unixUser) layWorkdir(workdir string, remove []string) (err error) {
	if info, missing := os.Stat(workdir); missing != nil || !info.IsDir() {
		err = as.emptyFolder(workdir)
	}
	for _, name := range remove {
		err = errors.Join(err, os.RemoveAll(filepath.Join(workdir, name)))
	}
	for _, name := range namesIn(Laid) {
		err = errors.Join(err, as.copyInto(filepath.Join(Laid, name), filepath.Join(workdir, name)))
	}
	return err
}

func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// copyInto copies a file, link or folder, and gives what it creates to the user. Folders merge; anything else replaces.
func (as unixUser) copyInto(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if there, err := os.Stat(to); err != nil || !there.IsDir() || !info.IsDir() {
		if err := errors.Join(os.RemoveAll(to), create(from, to, info), os.Lchown(to, int(as.Uid), int(as.Gid))); err != nil {
			return err
		}
	}
	if info.IsDir() {
		for _, name := range namesIn(from) {
			err = errors.Join(err, as.copyInto(filepath.Join(from, name), filepath.Join(to, name)))
		}
	}
	return err
}

func create(from, to string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return os.Mkdir(to, info.Mode().Perm())
	case !info.Mode().IsRegular():
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// giveTo changes the owner of all that is in a folder, and follows no link.
func giveTo(folder string, uid, gid uint32) (failed error) {
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if err := os.Lchown(path, int(uid), int(gid)); failed == nil {
			failed = err
		}
		return nil
	})
	return failed
}
