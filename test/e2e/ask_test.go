package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ask is the program with which a shell script becomes an agent:
//
//	ask [-chat] [-whole] [-tools] [-model M] [-effort E] WORD...
//
// It sends the words as one request, prints the reply, and fails unless a whole 200 came.
func ask(args []string) int {
	flags := flag.NewFlagSet("ask", flag.ExitOnError)
	chat := flags.Bool("chat", false, "use Chat Completions, not Anthropic Messages")
	whole := flags.Bool("whole", false, "do not stream")
	tools := flags.Bool("tools", false, "offer a tool in Anthropic's form, as a main loop does")
	model := flags.String("model", os.Getenv("PAIRCHECK_MODEL"), "the model to ask for")
	effort := flags.String("effort", "", "the effort to ask for, in Anthropic's form")
	_ = flags.Parse(args) // it exits on an error

	address, header := os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", http.Header{"X-Api-Key": {os.Getenv("ANTHROPIC_API_KEY")}}
	if *chat {
		address, header = os.Getenv("OPENAI_BASE_URL")+"/chat/completions", http.Header{"Authorization": {"Bearer " + os.Getenv("OPENAI_API_KEY")}}
	}
	body := question{Model: *model, MaxTokens: 100, Stream: !*whole, Messages: []message{{"user", strings.Join(flags.Args(), " ")}}}
	body.Output.Effort = *effort
	if *tools {
		body.Tools = jsontext.Value(`[{"name":"Look","input_schema":{"type":"object"}}]`)
	}
	if err := post(address, header, body); err != nil {
		fmt.Fprintln(os.Stderr, "ask:", err)
		return 1
	}
	return 0
}

// question is a request that both protocols accept.
type question struct {
	Model     string         `json:"model"`
	MaxTokens int            `json:"max_tokens"`
	Stream    bool           `json:"stream"`
	Messages  []message      `json:"messages"`
	Tools     jsontext.Value `json:"tools,omitzero"`
	Output    struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func post(address string, header http.Header, body question) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(os.Stdout, response.Body); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return fmt.Errorf("status %d", response.StatusCode)
}
