package cli

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/base/problem"
	"paircheck/internal/provider/wire"
	"paircheck/internal/run/fleet"
)

// maxSlots is the most that River runs from one queue.
const maxSlots = 10_000

type workerFlags struct {
	fleet.Worker
	dsn   string
	allow []string
}

func workerCommand() *cobra.Command {
	var flags workerFlags
	command := &cobra.Command{
		Use:   "worker --fleet DSN",
		Short: "Lend this machine to studies that are run with `run --fleet`",
		Long: `Run attempts for the studies in a fleet's PostgreSQL database, with this machine's own keys.
Whoever can write to that database can run code here.

Ctrl-C lets the worker's attempts finish. A second one ends them.`,
		Example: `  paircheck worker --fleet postgres://paircheck@db.example/fleet -j 8
  paircheck worker --fleet "$DSN" --once --allow ANTHROPIC_API_KEY=https://api.anthropic.com`,
		Args: arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error { return flags.serve(command.Context()) },
	}
	command.Flags().StringVar(&flags.dsn, "fleet", "", "take work from the PostgreSQL database at `DSN`")
	command.Flags().IntVarP(&flags.Slots, "jobs", "j", defaultParallel, "run `N` attempts at a time")
	command.Flags().BoolVar(&flags.Once, "once", false, "exit when one study is finished or refused")
	command.Flags().StringArrayVar(&flags.allow, "allow", nil, "call only providers given as `KEY_ENV=URL`, or as URL if they need no key (repeatable)")
	return command
}

func (f *workerFlags) serve(ctx context.Context) (err error) {
	if f.dsn == "" {
		return problem.New("a worker needs --fleet", "give it the same connection string as `paircheck run --fleet`")
	}
	if f.Slots < 1 || f.Slots > maxSlots {
		return problem.New("-j must be from 1 to 10000", "")
	}
	display := plainDisplay()
	f.Allowed, err = allowedProviders(f.allow)
	if err != nil {
		return err
	}
	f.Database, err = fleet.Connect(ctx, f.dsn)
	if err != nil {
		return err
	}
	defer f.Database.Close()
	f.Notice, f.Database.Notice = display.Notice, display.Notice
	ctx, finish, release := onInterrupt(ctx, display)
	defer release()
	err = f.Serve(ctx, finish)
	if _, refused := errors.AsType[fleet.RefusalError](err); err == nil || refused {
		return err
	}
	return statusError{statusStopped, problem.New("the worker stopped: "+err.Error(),
		"put that right and start it again; the coordinator replaces its attempts")}
}

func allowedProviders(entries []string) (allowed []fleet.Provider, _ error) {
	for _, entry := range entries {
		keyEnv, address, keyed := strings.Cut(entry, "=")
		if !keyed {
			keyEnv, address = "", entry
		}
		if parsed, err := url.Parse(address); err != nil || parsed.Host == "" {
			return nil, problem.New("--allow takes KEY_ENV=URL, or a URL alone", "write one such as ANTHROPIC_API_KEY=https://api.anthropic.com")
		}
		allowed = append(allowed, fleet.Provider{BaseURL: wire.TrimBase(address), KeyEnv: keyEnv})
	}
	return allowed, nil
}
