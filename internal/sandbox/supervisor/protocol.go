// Package supervisor is the first process in a box, and what it and the runner say to each other.
//
// Every attempt starts it twice, so it takes over the process while packages are still being initialised. Go takes
// those that are ready in the order of their paths: it stays ahead of the costly ones by importing
// neither net, regexp nor any package of paircheck's.
package supervisor

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// Command is the first argument with which a program that imports this package becomes a supervisor.
const Command = "__supervise"

// GiveBackCommand gives the folders that follow it to the owner of the program, who is the host's user.
const GiveBackCommand = "__give-back"

func init() {
	if len(os.Args) < 2 {
		return
	}
	var run func(arguments []string) error
	switch os.Args[1] {
	case Command:
		run = supervise
	case adoptCommand:
		run = becomeEntrypoint
	case GiveBackCommand:
		run = giveBack
	default:
		return
	}
	// Not os.Exit, in which the race detector sleeps for a second.
	if err := run(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "paircheck:", err)
		syscall.Exit(2)
	}
	syscall.Exit(0)
}

// Paths in a box that has a root of its own.
const (
	Workspace = "/workspace"
	Home      = "/home/agent"
	Inputs    = "/run/paircheck"
	Laid      = Inputs + "/files"
)

const (
	// KillTime bounds the wait for killed processes to go.
	KillTime = 10 * time.Second
	// KilledCode is the status of a command that was killed.
	KilledCode = 128 + int(syscall.SIGKILL)

	controlDescriptor = 3
)

// Job is the runner's first message. A Stop may follow; the supervisor answers with Started and then Exit.
type Job struct {
	Argv, Env []string
	Dir       string
	Listen    bool
	// Container is set in a container.
	Container *ContainerSetup
	Service   *Service

	// These are the supervisor's own, and are not sent.
	credential            *syscall.Credential
	stdin, stdout, stderr *os.File
}

type Stop struct{ Grace time.Duration }

// Started names the command's process, or says why there is none.
type Started struct {
	PID     int
	Failure string
	// InService says that the failure is the service's, and InStartup that it is the container's.
	InService, InStartup bool
}

type Exit struct {
	// Code is the exit status, or 128 plus the signal, as a shell reports it.
	Code int
	// Stopped says that the context ended the command.
	Stopped bool
	// Signalled says that Code is a signal's, and not one that the command chose.
	Signalled bool
	// Suspended says that a signal held the command still for a time.
	Suspended bool
	// Ended is how many processes it left running, if they were to be counted.
	Ended int
	// Serving says that the container's entrypoint was doing more than keeping it up.
	Serving bool
}
