package contextguard

import (
	"regexp"
	"strings"
	"unicode"

	"paircheck/internal/base/lazy"
)

const (
	secretName = `[\w.-]*(?:api[-_]?key|token|secret|password)[\w.-]*`
	quoted     = `'[^']*'|"[^"]*"`
)

// secrets are the format's own rules, which differ from package redact's in marker and in reach.
// They apply in this order, and each keeps its first group.
var secrets = func() (rules []*regexp.Regexp) {
	for _, rule := range []string{
		`(?i)\bBearer [\w.~+/=-]+`,
		`(?i)\bBasic [\w.~+/=-]+`,
		`(?i)([?&#;]` + secretName + `=)[^ ?&#;]+`,
		`(?i)((?:^|[ {,?&#;])["']?` + secretName + `["']? ?[:=] ?)(?:` + quoted + `|[^ ,}&#;]+)`,
		`(?i)((?:^|[ "'])--` + secretName + `[ =])(?:` + quoted + `|[^ "']+)`,
		`(?i)((?:^|[ "'])(?:-u|--user)[ =])(?:` + quoted + `|[^ "']+)`,
		`gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{12,}|xox[abprs]-[[:alnum:]-]{10,}|A[KS]IA[0-9A-Z]{16}`,
		`[spr]k_(?:live|test)_[[:alnum:]]{16,}|sk-(?:ant|proj)-[\w-]{12,}|npm_[[:alnum:]]{20,}|AIza[\w-]{20,}`,
		`SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]+\.[\w-]+\.[\w-]+`,
	} {
		rules = append(rules, regexp.MustCompile(rule))
	}
	return rules
}()

var urlLogin = lazy.Regexp(`(?i)([a-z][a-z0-9+.-]*://)[^/ @]+@`)

// CleanText returns text on one line, without invisible characters or secrets.
func CleanText(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	for _, secret := range secrets {
		text = secret.ReplaceAllString(text, "${1}"+Redacted)
	}
	return urlLogin().ReplaceAllString(text, "${1}"+Redacted+"@")
}

// CSVCell is CleanText for a spreadsheet, which must not take the text for a formula.
func CSVCell(text string) string {
	text = CleanText(text)
	if strings.IndexAny(text, "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// nameIn takes off the mark that CSVCell puts before a formula.
func nameIn(field string) string {
	if strings.IndexAny(field, "=+-@") == 1 {
		return strings.TrimPrefix(field, "'")
	}
	return field
}

// Note is CSVCell, cut to the length that the notes column allows.
func Note(text string) string { return shorten(CSVCell(text), 500) }

func shorten(text string, limit int) string {
	const mark = "…[truncated]"
	if runes := []rune(text); len(runes) > limit {
		return strings.TrimRight(string(runes[:limit-len([]rune(mark))]), " ") + mark
	}
	return text
}
