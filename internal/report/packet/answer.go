package packet

import (
	"bufio"
	"errors"
	"io"

	"github.com/tidwall/gjson"
)

// answerReader takes an agent's answer so far and a line of its output, and returns the answer after it.
type answerReader func(answer string, line gjson.Result) string

// answerReaders has the agents whose output marks what they said last.
var answerReaders = map[string]answerReader{
	"claude":   latest("type", "result", "result"),
	"codex":    latest("item.type", "agent_message", "item.text"),
	"opencode": latest("type", "text", "part.text"),
	"builtin":  latest("type", "assistant", "text"),
	"gemini": func(answer string, line gjson.Result) string {
		switch {
		case line.Get("type").Str == "tool_use":
			return ""
		case line.Get("role").Str == "assistant":
			return answer + line.Get("content").Str
		}
		return answer
	},
}

func latest(kindPath, kind, textPath string) answerReader {
	return func(answer string, line gjson.Result) string {
		if line.Get(kindPath).Str == kind {
			return line.Get(textPath).Str
		}
		return answer
	}
}

func (read answerReader) from(transcript io.Reader) (answer string, err error) {
	lines := bufio.NewReader(transcript)
	for err == nil {
		var line string
		if line, err = lines.ReadString('\n'); gjson.Valid(line) {
			answer = read(answer, gjson.Parse(line))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return answer, err
}
