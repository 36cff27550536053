package results

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"paircheck/internal/base/problem"
)

// Row is some fields of a row in a CSV, without the spaces around them.
type Row struct {
	Line   int
	Fields []string
}

// Columns reads the named columns of any CSV, with the same delimiters, titles and spellings as a results file.
// text is decoded. Rows in which all those fields are empty are left out.
func Columns(text []byte, file string, names ...string) ([]Row, error) {
	offset, line := 0, 0
	for row := range bytes.Lines(text) {
		line++
		if line > maxTitleLines {
			break
		}
		for _, delimiter := range delimiters {
			s := &sheet{file: file, header: headerAt(text, offset, line, delimiter)}
			if positions, err := s.positionsOf(names); err != nil {
				return nil, err
			} else if positions != nil {
				return s.rowsAt(text, positions)
			}
		}
		offset += len(row)
	}
	columns := strings.Join(names, ",")
	return nil, problem.At(problem.Pos{File: file}, "no row names the columns "+columns, "start the file with the header "+columns)
}

// positionsOf is nil unless the header has all the names.
func (s *sheet) positionsOf(names []string) (positions []int, err error) {
	for _, name := range names {
		isNamed := func(field string) bool { return lettersOf(field) == lettersOf(name) }
		at := slices.IndexFunc(s.header.fields, isNamed)
		if at < 0 {
			return nil, nil
		}
		if slices.ContainsFunc(s.header.fields[at+1:], isNamed) {
			err = s.problem(s.header.line, "two columns are named "+name, "remove or rename one of them")
		}
		positions = append(positions, at)
	}
	return positions, err
}

func (s *sheet) rowsAt(text []byte, positions []int) (rows []Row, err error) {
	reader := s.header.reader(text, s.file)
	for isHeader := true; ; isHeader = false {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, s.malformed(err)
		}
		line, _ := reader.FieldPos(0)
		row := Row{line + s.header.line - 1, make([]string, len(positions))}
		if slices.ContainsFunc(fields[min(len(fields), len(s.header.fields)):], hasText) {
			return nil, s.problem(row.Line, "this row has more fields than the header",
				"give each column a name, and put quotes around a value that holds the delimiter")
		}
		for i, at := range positions {
			if at < len(fields) {
				row.Fields[i] = strings.TrimSpace(fields[at])
			}
		}
		if !isHeader && slices.ContainsFunc(row.Fields, hasText) {
			rows = append(rows, row)
		}
	}
}
