package builtin

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"paircheck/internal/base/problem"
)

// Main runs the agent. It returns 0 if the model finished, and 1 otherwise.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return run(args, host{stdin: stdin, stdout: stdout, stderr: stderr, getenv: os.Getenv, dir: ".", sleep: time.Sleep})
}

// host is what the agent takes from its process.
type host struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
	dir            string
	sleep          func(time.Duration)
}

func run(args []string, h host) int {
	log := &transcript{out: h.stdout}
	turns, ending, err := work(args, h, log)
	log.result(ending, turns, err)
	if err := cmp.Or(err, log.err); err != nil {
		_, _ = fmt.Fprintln(h.stderr, err)
		return 1
	}
	if ending != done {
		return 1
	}
	return 0
}

func work(args []string, h host, log *transcript) (turns int, ending status, err error) {
	chosen, err := parseFlags(args, h.getenv(protocolEnv))
	log.start(chosen)
	if err != nil {
		return 0, failed, err
	}
	protocol := protocols[chosen.api][chosen.protocol]
	server, err := connect(protocol, h)
	if err != nil {
		return 0, failed, err
	}
	prompt, err := readPrompt(h.stdin)
	if err != nil {
		return 0, failed, err
	}
	system, err := systemPrompt(h.dir, !chosen.noTools)
	if err != nil {
		return 0, failed, err
	}
	return loop{
		server:   server,
		dialogue: protocol.open(chosen, system, prompt),
		shell:    shell{dir: h.dir, limit: commandLimit},
		log:      log,
		options:  chosen,
	}.run()
}

type options struct {
	api, protocol, model, effort string
	// A limit of 0 is not set.
	maxTurns, maxTokens uint
	noTools             bool
}

func parseFlags(args []string, protocol string) (options, error) {
	const usage = "use --api anthropic|openai --model M [--protocol chat|responses] [--effort E] " +
		"[--max-turns N] [--max-tokens N] [--no-tools], with the prompt on standard input"
	var o options
	flags := flag.NewFlagSet("builtin", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.api, "api", "", "")
	flags.StringVar(&o.protocol, "protocol", protocol, "")
	flags.StringVar(&o.model, "model", "", "")
	flags.StringVar(&o.effort, "effort", "", "")
	flags.UintVar(&o.maxTurns, "max-turns", 0, "")
	flags.UintVar(&o.maxTokens, "max-tokens", 0, "")
	flags.BoolVar(&o.noTools, "no-tools", false, "")
	if err := flags.Parse(args); err != nil {
		return o, problem.New(err.Error(), usage)
	}
	_, known := protocols[o.api][o.protocol]
	switch {
	case flags.NArg() > 0:
		return o, problem.New(fmt.Sprintf("unexpected argument %q", flags.Arg(0)), usage)
	case protocols[o.api] == nil:
		return o, problem.New(fmt.Sprintf("unknown --api %q", o.api), usage)
	case !known:
		return o, problem.New(fmt.Sprintf("the %s API has no --protocol %q", o.api, o.protocol), usage)
	case o.model == "":
		return o, problem.New("--model is missing", usage)
	}
	return o, nil
}

// connect has no default address: a request that went past the meter would not be counted.
func connect(p protocol, h host) (client, error) {
	base, err := url.Parse(strings.TrimRight(h.getenv(p.baseURLEnv), "/"))
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return client{}, problem.New(p.baseURLEnv+" is not an http or https address", "set it to the server's base URL")
	}
	header := p.header.Clone()
	if key := h.getenv(p.keyEnv); key != "" {
		header.Set(p.keyHeader, p.keyPrefix+key)
	}
	return newClient(base.JoinPath(p.path).String(), header, h), nil
}
