package builtin

import (
	"fmt"
	"io"
)

// transcript prints JSON lines. It keeps the first write error, so that paid work goes on without it.
type transcript struct {
	out io.Writer
	err error
}

func (t *transcript) start(chosen options) {
	t.print(encode(struct {
		Type   string `json:"type"`
		API    string `json:"api"`
		Model  string `json:"model"`
		Effort string `json:"effort,omitzero"`
	}{"start", chosen.api, chosen.model, chosen.effort}))
}

func (t *transcript) assistant(turn int, said reply) {
	t.print(encode(struct {
		Type      string `json:"type"`
		Turn      int    `json:"turn"`
		Text      string `json:"text"`
		Calls     []call `json:"calls,omitempty"`
		Truncated bool   `json:"truncated,omitzero"`
	}{"assistant", turn, said.text, said.calls, said.truncated}))
}

func (t *transcript) tool(r result) {
	t.print(encode(struct {
		Type string `json:"type"`
		result
	}{"tool", r}))
}

func (t *transcript) result(ending status, turns int, cause error) {
	var message string
	if cause != nil {
		message = cause.Error()
	}
	t.print(encode(struct {
		Type   string `json:"type"`
		Status status `json:"status"`
		Turns  int    `json:"turns"`
		Error  string `json:"error,omitzero"`
	}{"result", ending, turns, message}))
}

func (t *transcript) print(line []byte) {
	if _, err := t.out.Write(append(line, '\n')); err != nil && t.err == nil {
		t.err = fmt.Errorf("write the transcript: %w", err)
	}
}
