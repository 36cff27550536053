package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/phrase"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/interop/agentlog"
	"paircheck/internal/report/html"
	"paircheck/internal/report/inspect"
	"paircheck/internal/report/spending"
	"paircheck/internal/study"
	"paircheck/internal/study/litellm"
)

const pprofFormat = "pprof"

type profileFlags struct {
	output
	since, prices string
}

func profileCommand() *cobra.Command {
	flags := profileFlags{output: output{choices: []string{string(doc.Text), string(doc.JSON), htmlFormat, pprofFormat}}}
	command := &cobra.Command{
		Use:   "profile [SOURCE...]",
		Short: "Say where an agent's money goes, from its own logs or from a run",
		Long: `Put every billed token and dollar down to what caused it: the system prompt, tools, instruction
files, tool results and the rest. A SOURCE is a run folder, a bundle, or a file or folder of the
logs that Claude Code and Codex keep. Without one, their usual places are read.

It is free, needs no key, study or sandbox, and only reads.`,
		Example: `  paircheck profile --since 30d
  paircheck profile ~/.claude/projects -o profile.html
  paircheck profile my-study/.paircheck/lean-instructions --format json`,
		RunE: func(_ *cobra.Command, args []string) error { return flags.profile(args) },
	}
	flags.addFlags(command)
	command.Flags().StringVar(&flags.since, "since", "", "leave out what came before `WHEN`: a date such as 2026-12-01, or a span such as 7d or 12h")
	command.Flags().StringVar(&flags.prices, "prices", "", "for logs: a LiteLLM price `FILE`, which goes over the built-in prices")
	return command
}

func (f *profileFlags) profile(sources []string) error {
	var options agentlog.Options
	var sinceErr, pricesErr, sourcesErr error
	options.Since, sinceErr = parseSince(f.since, study.Today())
	if f.prices != "" {
		var file litellm.Prices
		file, pricesErr = litellm.ReadFile(f.prices)
		options.Prices = file.Table()
	}
	if len(sources) == 0 {
		sources, sourcesErr = usualLogs()
	}
	// A folder of logs may be the one that the profile goes to, so only the logs in it are spared.
	spared := slices.DeleteFunc(append(slices.Clone(sources), f.prices), func(path string) bool {
		return path == "" || paths.IsFolder(path) && !agentlog.IsLog(f.file)
	})
	if err := errors.Join(sinceErr, pricesErr, sourcesErr, f.check(spared...)); err != nil {
		return err
	}
	if f.format == pprofFormat && f.file == "" && term.IsTerminal(int(os.Stdout.Fd())) {
		return problem.New("--format pprof is not text", "name a file with -o, and open it with `go tool pprof`")
	}
	read, err := readProfile(sources, options)
	if err != nil {
		return err
	}
	return f.writeView(func(w io.Writer) error { return html.WriteProfile(w, read) }, func(w io.Writer, format doc.Format, style doc.Style) error {
		switch format {
		case doc.JSON:
			return read.WriteJSON(w)
		case pprofFormat:
			return read.WritePprof(w)
		default:
			return read.WriteText(w, style)
		}
	})
}

func usualLogs() ([]string, error) {
	home, _ := os.UserHomeDir() // without one, the variables may still name the places
	places := agentlog.UsualPlaces(home, os.Getenv)
	found := slices.DeleteFunc(slices.Clone(places), func(place string) bool { return !paths.IsFolder(place) })
	if len(found) == 0 {
		return nil, problem.New("there are no logs of Claude Code or Codex in "+strings.Join(places, ", "), "name a file or a folder of logs, a run folder or a bundle")
	}
	return found, nil
}

// parseSince takes a date, in the local time zone, a time, or a span before now.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, "20060102", time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if when, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return when, nil
		}
	}
	days := map[byte]int{'d': 1, 'w': 7}[text[len(text)-1]]
	if count, err := strconv.ParseUint(text[:len(text)-1], 10, 16); err == nil && days > 0 {
		return now.AddDate(0, 0, -days*int(count)), nil
	}
	// In "3m", months are as likely meant as minutes.
	if span, err := time.ParseDuration(text); err == nil && span > 0 && strings.Contains(text, "h") {
		return now.Add(-span), nil
	}
	return time.Time{}, problem.New(fmt.Sprintf("--since cannot be %q", text), "give a date such as 2026-12-01, or a span such as 12h, 7d or 2w")
}

// readProfile reads runs and logs. It fails if they hold no billed request.
func readProfile(sources []string, options agentlog.Options) (*spending.Profile, error) {
	runs, logPaths, err := sortSources(sources)
	if err != nil {
		return nil, err
	}
	read := &spending.Profile{}
	for _, source := range runs {
		name := source.Run.Manifest.Study
		several := slices.ContainsFunc(runs, func(other *inspect.Source) bool { return other.Run.Manifest.Study != name })
		if err := read.AddRun(source, phrase.When(several, name+"/"), options.Since); err != nil {
			return nil, problem.At(problem.Pos{File: source.Path}, "cannot be read: "+err.Error(), "check it with `paircheck verify`")
		}
	}
	logs := agentlog.Read(logPaths, options)
	read.Arms, read.Notes = append(read.Arms, logs.Arms...), append(read.Notes, logs.Notes...)
	where := problem.Some(sources)
	switch {
	case len(read.Arms) > 0:
		return read, nil
	case len(logs.Unreadable) > 0:
		return nil, problem.New("cannot read "+problem.Some(logs.Unreadable), "name logs that are whole, and that you may read")
	case logs.Earlier > 0 || len(runs) > 0 && !options.Since.IsZero():
		return nil, problem.New("nothing was billed since "+options.Since.Format(time.DateTime)+" in "+where, "give an earlier --since, or none")
	case len(runs) > 0:
		return nil, problem.New("the meter saw no billed request in "+where, "name a run that has attempts with the meter on")
	}
	return nil, problem.New("there is no reply with usage in "+where,
		"name a run folder, a bundle, or the .jsonl logs of Claude Code (~/.claude/projects) or Codex (~/.codex/sessions)")
}

// sortSources opens the runs among the sources, and returns the rest.
func sortSources(sources []string) (runs []*inspect.Source, logs []string, _ error) {
	var problems problem.List
	for _, path := range sources {
		if err := checkReadable(path, "a run folder, a bundle, or a file or folder of logs"); err != nil {
			problems.Add(err)
			continue
		}
		if isFolder := paths.IsFolder(path); isFolder && !ledger.Folder(path).HoldsRun() && !paths.Exists(study.FileIn(path)) || !ledger.CanOpen(path) {
			logs = append(logs, path)
			continue
		}
		source, err := openRun(path)
		problems.Add(err)
		runs = append(runs, source)
	}
	return runs, logs, problems.Err()
}
