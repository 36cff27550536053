package redact

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"paircheck/internal/base/lazy"

	"github.com/go-json-experiment/json/jsontext"
)

// InvalidLine stands for a line of a transcript that is too long, or is not a JSON object.
const InvalidLine = `{"type":"invalid_json"}`

const longestLine = 16 << 20

// Structure returns a transcript with only its structure left: which events came in which order,
// how they ended, and what they counted. Whatever is not on a list of known words is left out.
func Structure(transcript io.Reader) io.Reader {
	source := bufio.NewReaderSize(transcript, 64<<10)
	var line []byte
	return &refilled{next: func(out []byte) ([]byte, error) {
		line = line[:0]
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = source.ReadSlice('\n')
			if len(line) <= longestLine {
				line = append(line, piece...)
			}
		}
		if len(line) <= longestLine && len(bytes.TrimSpace(line)) == 0 {
			return out, err
		}
		return append(appendOutline(out, line), '\n'), err
	}}
}

func appendOutline(out, line []byte) []byte {
	if len(line) > longestLine || jsontext.Value(line).Kind() != '{' {
		return append(out, InvalidLine...)
	}
	o := outline{out: out, in: jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowInvalidUTF8(true))}
	o.value(container)
	if _, err := o.in.ReadToken(); o.failed || !errors.Is(err, io.EOF) {
		return append(out, InvalidLine...)
	}
	return o.out
}

// outline copies the parts of one JSON value that the rules allow.
type outline struct {
	in     *jsontext.Decoder
	out    []byte
	failed bool
}

var plainNumber = lazy.Regexp(`^[0-9]{1,15}(\.[0-9]{1,24})?([eE]-[0-9]{1,2})?$`)

func (o *outline) value(rule rule) {
	kind := o.in.PeekKind()
	switch members := membersOf[rule]; {
	case kind == '{' && members != nil:
		o.each('{', '}', func() { o.member(members) })
	case kind == '[' && members != nil:
		o.each('[', ']', func() { o.separate(); o.value(rule) })
	case kind == '{' && rule == byModel:
		// The names of models are free text, so the object becomes a list.
		o.each('[', ']', func() { o.token(); o.separate(); o.value(usageBlock) })
	default:
		value, err := o.in.ReadValue()
		o.failed = o.failed || err != nil
		if err != nil || !rule.keeps(value) {
			value = jsontext.Value(`"` + Marker + `"`)
		}
		o.out = append(o.out, value...)
	}
}

func (r rule) keeps(value jsontext.Value) bool {
	switch value.Kind() {
	case 'n':
		return true
	case 't', 'f':
		return r == flag
	case '0':
		return r == number && plainNumber().Match(value)
	case '"':
		return r == word && words[string(value[1:len(value)-1])]
	default:
		return false
	}
}

func (o *outline) member(members map[string]rule) {
	name := o.token()
	rule, known := members[name]
	if !known {
		o.failed = o.failed || o.in.SkipValue() != nil
		return
	}
	o.separate()
	o.out = append(o.out, `"`+name+`":`...)
	o.value(rule)
}

func (o *outline) each(opening, closing byte, element func()) {
	o.token()
	o.out = append(o.out, opening)
	for !o.failed && o.in.PeekKind() != '}' && o.in.PeekKind() != ']' {
		element()
	}
	o.token()
	o.out = append(o.out, closing)
}

func (o *outline) token() string {
	token, err := o.in.ReadToken()
	if err != nil {
		o.failed = true
		return ""
	}
	return token.String()
}

func (o *outline) separate() {
	if last := o.out[len(o.out)-1]; last != '{' && last != '[' {
		o.out = append(o.out, ',')
	}
}
