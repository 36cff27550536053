package results

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// The largest spend of one run. Up to these, a float64 holds every token and every billionth of a dollar.
const (
	maxTokens  = 1e12
	maxDollars = 1e6
)

// decimals tracks which decimal mark a file uses. "1,234" can only be read once another value has shown that.
type decimals struct {
	// mark is 0 until a value, shownBy, can be read with only one of the marks.
	mark      byte
	shownBy   spendField
	ambiguous []spendField
}

type spendField struct {
	cell   int
	column column
	text   string
}

// readSpend reads one of the spend columns of the newest cell.
func (s *sheet) readSpend(c column, text string) error {
	if meansUnknown(text) {
		return nil
	}
	field := spendField{len(s.cells) - 1, c, text}
	if s.decimals.mark != 0 {
		return s.store(field, s.decimals.mark)
	}
	withPoint, pointFits := field.amount('.')
	withComma, commaFits := field.amount(',')
	switch {
	case pointFits && commaFits && withPoint != withComma:
		s.decimals.ambiguous = append(s.decimals.ambiguous, field)
		return nil
	case pointFits == commaFits:
		return s.store(field, '.')
	case pointFits:
		s.decimals.mark = '.'
	default:
		s.decimals.mark = ','
	}
	s.decimals.shownBy = field
	return s.store(field, s.decimals.mark)
}

// settleAmbiguous reads the values that had to wait for the rest of the file.
func (s *sheet) settleAmbiguous() error {
	for _, field := range s.decimals.ambiguous {
		mark := cmp.Or(s.decimals.mark, s.customaryMark(field))
		if mark == 0 {
			return s.problem(s.lines[field.cell],
				fmt.Sprintf("%s in %s is ambiguous: its separator could mark decimals or thousands", quote(field.text), field.column),
				"write numbers without thousands separators, and dollars with four or more decimals")
		}
		if err := s.store(field, mark); err != nil {
			return err
		}
	}
	return nil
}

// customaryMark returns the decimal mark that goes with the file's delimiter, if it gives the likely reading:
// dollars with decimals, or tokens with thousands. Otherwise it returns 0.
func (s *sheet) customaryMark(field spendField) byte {
	mark := s.header.usualMark()
	if hasDecimals := strings.IndexByte(field.text, mark) >= 0; hasDecimals != (field.column == costColumn) {
		return 0
	}
	return mark
}

func (s *sheet) store(field spendField, mark byte) error {
	amount, ok := field.amount(mark)
	switch c := &s.cells[field.cell]; {
	case !ok:
		return s.unreadable(field)
	case field.column == tokensColumn:
		c.Tokens.Total = opt.Of(amount)
	default:
		c.USD = opt.Of(money.USD(amount))
	}
	return nil
}

func (s *sheet) unreadable(field spendField) error {
	_, pointFits := field.amount('.')
	_, commaFits := field.amount(',')
	line, other := s.lines[field.cell], s.decimals.shownBy
	if pointFits || commaFits {
		return s.problem(line,
			fmt.Sprintf("%s in %s and %s in %s on line %d do not use the same decimal mark",
				quote(field.text), field.column, quote(other.text), other.column, s.lines[other.cell]),
			"use one decimal mark throughout, and whole numbers of tokens")
	}
	fix := "write dollars from 0 to a million, such as 0.25"
	if field.column == tokensColumn {
		fix = "write a whole number from 0 to a trillion, such as 12000"
	}
	return s.badValue(line, field.column, field.text, fix+"; if it is unknown, leave it empty")
}

// amount returns tokens or billionths of a dollar, if the field can be read with this decimal mark.
func (f spendField) amount(mark byte) (int64, bool) {
	if f.column == tokensColumn {
		tokens, ok := parseNumber(f.text, mark)
		return int64(tokens), ok && tokens == math.Trunc(tokens) && tokens <= maxTokens
	}
	dollars, ok := parseNumber(withoutCurrency(f.text), mark)
	return int64(math.Round(dollars * float64(money.Dollar))), ok && dollars <= maxDollars
}

func withoutCurrency(text string) string {
	if isDigit(text[0]) && isDigit(text[len(text)-1]) {
		return text
	}
	for _, sign := range []string{"US$", "USD", "usd", "$"} {
		text = strings.TrimSuffix(strings.TrimPrefix(text, sign), sign)
	}
	return strings.TrimSpace(text)
}

// meansUnknown knows how spreadsheets, databases and data frames write a missing value.
func meansUnknown(text string) bool {
	if text != "" && isDigit(text[0]) {
		return false
	}
	switch strings.ToLower(text) {
	case "", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", `\n`, "none", "unknown":
		return true
	}
	return false
}
