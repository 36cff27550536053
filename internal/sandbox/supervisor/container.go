package supervisor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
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
	job.Env = append([]string{"HOME=" + as.home, "USER=" + as.name, "LOGNAME=" + as.name}, job.Env...)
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
		lent, steps = append(lent, Home), append(steps, as.joinHomes())
	}
	if !a.InImage {
		lent = append(lent, Workspace)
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

// joinHomes links what the user's home holds, such as toolchains, into the command's HOME.
// The function that it returns does in the user's home what the command did to those links.
func (as unixUser) joinHomes() func() {
	if as.home == "/" || as.home == Home {
		return func() {}
	}
	var linked []string
	for _, name := range namesIn(as.home) {
		if os.Symlink(filepath.Join(as.home, name), filepath.Join(Home, name)) == nil { // the arm's files come first
			linked = append(linked, name)
		}
	}
	brought := map[string]bool{}
	for _, name := range namesIn(Home) {
		info, err := os.Lstat(filepath.Join(Home, name))
		brought[name] = err == nil && info.Mode()&fs.ModeSymlink == 0
	}
	return func() { as.carryHome(linked, brought) }
}

func (as unixUser) carryHome(linked []string, brought map[string]bool) {
	// What lost its link was deleted, moved or replaced. It is set aside first, since two may have changed places.
	aside, gone := filepath.Join(as.home, ".paircheck-moved"), map[string]string{}
	defer os.RemoveAll(aside)
	for _, name := range linked {
		original := filepath.Join(as.home, name)
		if target, _ := os.Readlink(filepath.Join(Home, name)); target != original {
			// A copy, because an overlay cannot rename a folder of the image.
			gone[original] = filepath.Join(aside, name)
			_ = errors.Join(os.MkdirAll(aside, 0o700), as.copyInto(original, gone[original]), os.RemoveAll(original))
		}
	}
	for _, name := range namesIn(Home) {
		from, to := filepath.Join(Home, name), filepath.Join(as.home, name)
		if target, _ := os.Readlink(from); !brought[name] && target != to {
			_ = as.copyInto(from, to)
			_ = filepath.WalkDir(to, func(path string, _ fs.DirEntry, _ error) error {
				if target, _ := os.Readlink(path); gone[target] != "" {
					return errors.Join(os.Remove(path), as.copyInto(gone[target], path))
				}
				return nil
			})
		}
	}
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
