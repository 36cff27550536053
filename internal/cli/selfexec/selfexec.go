// Package selfexec holds the programs that paircheck starts itself as inside a sandbox, except for the supervisor.
package selfexec

import (
	"fmt"
	"os"
	"syscall"

	"paircheck/internal/agent/builtin"
	"paircheck/internal/agent/hookwrap"
	"paircheck/internal/agent/proxywrap"
	"paircheck/internal/base/version"
	"paircheck/internal/run/testrun"
	"paircheck/internal/study/harbor"
)

// Dispatch runs the program that the arguments name and exits, or returns if they name none.
// A test that starts a sandbox calls it from TestMain, since its binary is then paircheck's.
func Dispatch() {
	if len(os.Args) < 2 {
		return
	}
	// Not os.Exit, in which the race detector sleeps for a second.
	switch os.Args[1] {
	case builtin.Command:
		syscall.Exit(builtin.Main(os.Args[2:], os.Stdin, os.Stdout, os.Stderr))
	case hookwrap.Command:
		syscall.Exit(hookwrap.Main(os.Args[2:]))
	case proxywrap.Command:
		syscall.Exit(proxywrap.Main(os.Args[2:]))
	case harbor.CheckCommand:
		syscall.Exit(harbor.Check(os.Args[len(os.Args)-1]))
	case testrun.Command:
		syscall.Exit(testrun.Main(os.Args[2:]))
	case "--version": // the builtin agent is asked too
		_, err := fmt.Println("paircheck", version.String())
		if err == nil { // else the command line tries again, and reports the failure
			syscall.Exit(0)
		}
	}
}
