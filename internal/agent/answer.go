package agent

import (
	"bufio"
	"errors"
	"io"

	"github.com/tidwall/gjson"
)

// AnswerReader takes an agent's answer so far and a line of its output, and returns the answer after it.
type AnswerReader func(answer string, line gjson.Result) string

// LatestAnswer takes the text at one path from the last line that has this kind at another.
func LatestAnswer(kindPath, kind, textPath string) AnswerReader {
	return func(answer string, line gjson.Result) string {
		if line.Get(kindPath).Str == kind {
			return line.Get(textPath).Str
		}
		return answer
	}
}

// From returns the final answer in a transcript.
func (read AnswerReader) From(transcript io.Reader) (answer string, err error) {
	lines := bufio.NewReader(transcript)
	for err == nil {
		var line string
		line, err = lines.ReadString('\n')
		if gjson.Valid(line) {
			answer = read(answer, gjson.Parse(line))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return answer, err
}
