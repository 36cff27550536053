package csvtext

import (
	"encoding/csv"
	"fmt"
	"io"

	"paircheck/internal/base/problem"
)

// MaxFields bounds a row, since a field costs some 90 bytes of memory however short it is.
const MaxFields = 1 << 16

// NewReader returns a reader that fails with a problem.Error at a row that is too wide, before it holds that row.
// The source begins at start, and the delimiter is ASCII.
func NewReader(source io.Reader, delimiter rune, start problem.Pos) *csv.Reader {
	reader := csv.NewReader(&narrow{source: source, delimiter: byte(delimiter), pos: start})
	reader.Comma = delimiter
	return reader
}

type narrow struct {
	source     io.Reader
	delimiter  byte
	pos        problem.Pos
	quoted     bool
	delimiters int // in this row
}

func (n *narrow) Read(into []byte) (int, error) {
	count, err := n.source.Read(into)
	for i, b := range into[:count] {
		switch {
		case b == '"':
			n.quoted = !n.quoted
		case b == '\n':
			n.pos.Line++
			if !n.quoted {
				n.delimiters = 0
			}
		case b == n.delimiter && !n.quoted:
			n.delimiters++
			if n.delimiters >= MaxFields {
				return i, problem.At(n.pos, fmt.Sprintf("this row has more fields than the limit of %d", MaxFields),
					"check that each row is on a line of its own, and remove the columns that paircheck does not read")
			}
		}
	}
	return count, err
}
