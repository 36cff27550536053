package testenv

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"
)

// OtherUser returns a user who is not root and has subordinate ids, for root to run a command as. .ci/run makes it.
func OtherUser(t testing.TB) *syscall.Credential {
	t.Helper()
	const name = "paircheck-test"
	account, err := user.Lookup(name)
	if err != nil || os.Getuid() != 0 {
		Missing(t, "needs root, and another user: run `useradd "+name+"`")
	}
	uid, _ := strconv.ParseUint(account.Uid, 10, 32)
	gid, _ := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
