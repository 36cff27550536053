package results

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// parseNumber reads a number that is not negative, with this decimal mark, an exponent, or thousands separators.
func parseNumber(text string, mark byte) (float64, bool) {
	text = strings.TrimPrefix(text, "+")
	end := 0
	for end < len(text) && text[end] != mark && text[end] != 'e' && text[end] != 'E' {
		end++
	}
	whole, rest := text[:end], text[end:]
	for i := range len(rest) {
		if !isDigit(rest[i]) && rest[i] != mark && strings.IndexByte("eE+-", rest[i]) < 0 {
			return 0, false
		}
	}
	if !allDigits(whole) {
		digits, ok := withoutSeparators(whole)
		if !ok {
			return 0, false
		}
		text = digits + rest
	}
	if mark != '.' {
		text = strings.Replace(text, string(rune(mark)), ".", 1)
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// withoutSeparators accepts only real groups of thousands, as in 1,234,567 or India's 12,34,567.
func withoutSeparators(whole string) (string, bool) {
	at := strings.IndexAny(whole, ",.'’_ \u00a0\u2009\u202f")
	if at < 1 || at > 3 || whole[0] == '0' {
		return "", false
	}
	separator, _ := utf8.DecodeRuneInString(whole[at:])
	groups := strings.Split(whole, string(separator))
	for i, group := range groups[1:] {
		isLast := i == len(groups)-2
		if len(group) != 3 && (isLast || len(group) != 2) {
			return "", false
		}
	}
	digits := strings.Join(groups, "")
	return digits, allDigits(digits)
}

func allDigits(text string) bool { return strings.TrimLeft(text, "0123456789") == "" }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
