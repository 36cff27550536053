package html

import (
	"cmp"
	"html/template"
	"strings"

	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

// cellView is what a click on a cell shows.
type cellView struct {
	inspect.Cell
	Imported bool
	Why      []string
	Tries    []attemptView
	Command  string
}

type attemptView struct {
	inspect.Attempt
	Rows  template.HTML
	Shown int
	Parts []textView
}

type textView struct {
	Title, Remark string
	Passages      []passage
}

// passage is a run of lines of one kind.
type passage struct{ Kind, Text string }

// viewOf cuts each of a cell's texts to allowance bytes, and its lists of requests in proportion.
func viewOf(c inspect.Cell, source *inspect.Source, allowance int) cellView {
	view := cellView{Cell: c, Imported: source == nil}
	for _, reason := range c.Reasons {
		view.Why = append(view.Why, report.Explain(reason, view.Imported))
	}
	if view.Imported {
		return view
	}
	view.Command = source.Command(c.Cell)
	for _, attempt := range c.History {
		shown := min(len(attempt.Requests), allowance/bytesPerRequest)
		try := attemptView{Attempt: attempt, Shown: shown, Rows: requestMarkup(attempt.Requests[:shown])}
		for _, text := range attempt.Texts {
			text = text.Cut(allowance)
			try.Parts = append(try.Parts, textView{text.Part.Title(), source.Remark(c.Cell, attempt.Number, text), passagesOf(text)})
		}
		view.Tries = append(view.Tries, try)
	}
	return view
}

// requestMarkup escapes by itself: a large study has a million of these fields, and a template takes many seconds over them.
func requestMarkup(requests []inspect.Request) template.HTML {
	var rows strings.Builder
	escape := template.HTMLEscapeString
	for i, request := range requests {
		rows.WriteString("<tr><td>" + report.Whole(request.Number) + "<td>")
		if i == 0 || request.Role != event.Main || request.Model != requests[i-1].Model {
			rows.WriteString("<p><i>" + escape(strings.TrimSpace(cmp.Or(string(request.Role), string(request.Endpoint))+" "+string(request.Model))) + "</i>")
		}
		for _, call := range request.Calls {
			rows.WriteString("<p><code>" + escape(call.Summary) + `</code> <i class="size">` + call.Output() + "</i>")
		}
		if len(request.Calls) == 0 || request.Outcome != opt.Of(event.Answered) {
			rows.WriteString("<p>" + escape(request.Result()))
		}
		prompt := request.Tokens.Total
		if total, known := prompt.Get(); known {
			prompt = opt.Of(total - request.Tokens.Output.Or(0))
		}
		for _, field := range []string{report.Tokens(prompt), report.Tokens(request.Tokens.CacheRead), report.Tokens(request.Tokens.Output), report.Dollars(request.USD), request.Time()} {
			rows.WriteString("<td>" + field)
		}
	}
	return template.HTML(rows.String())
}

func passagesOf(text inspect.Text) (passages []passage) {
	excerpt := strings.ReplaceAll(text.Excerpt, "\r\n", "\n")
	start, end, kind := 0, 0, ""
	flush := func() {
		if end > start {
			passages = append(passages, passage{kind, excerpt[start:end]})
		}
	}
	for line := range strings.Lines(excerpt) {
		if next := kindOf(text.Part, line); next != kind {
			flush()
			start, kind = end, next
		}
		end += len(line)
	}
	flush()
	return passages
}

func kindOf(part inspect.Part, line string) string {
	switch {
	case part != inspect.Diff:
		return ""
	case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "@@"):
		return "hunk"
	case line[0] == '+':
		return "added"
	case line[0] == '-':
		return "removed"
	}
	return ""
}
