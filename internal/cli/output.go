package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/report"
	"paircheck/internal/report/html"
	"paircheck/internal/report/inspect"
)

const htmlFormat = "html"

func formats() []string { return append(report.Formats(), htmlFormat) }

// output is where a report goes, and in what form.
type output struct{ format, file string }

func (o *output) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&o.format, "format", "", "the report's form: "+strings.Join(formats(), ", ")+" (default: by the -o file's ending, else text)")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	command.Flags().StringVarP(&o.file, "output", "o", "", "write the report to `FILE`, not to standard output")
}

// check comes before any work, so that a mistake in a flag costs nothing.
func (o *output) check() error {
	if ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(o.file), ".")); o.format == "" && slices.Contains(formats(), ending) {
		o.format = ending
	} else if o.format == "" {
		o.format = string(doc.Text)
	}
	if o.file != "" && !canBeFile(o.file) {
		return problem.At(problem.Pos{File: o.file}, "the report cannot be written there", "give -o a file in a folder that exists")
	}
	return checkChoice("format", o.format, formats())
}

// canBeFile reports whether path is no folder itself, and lies in one that exists.
func canBeFile(path string) bool { return !paths.IsFolder(path) && paths.IsFolder(filepath.Dir(path)) }

func checkChoice[T ~string](flag string, value T, choices []T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return problem.New(fmt.Sprintf("--%s cannot be %q", flag, value), problem.Suggest(value, choices))
}

func checkTextOrJSON(format string) error {
	return checkChoice("format", doc.Format(format), []doc.Format{doc.Text, doc.JSON})
}

// printResult writes a result to standard output, as JSON or as text.
func printResult[T interface{ Text() string }](format string, result T) error {
	if format == "json" {
		return doc.WriteJSON(os.Stdout, result)
	}
	_, err := fmt.Print(result.Text())
	return err
}

// write takes the run behind the report, or nil for results from elsewhere.
func (o *output) write(r report.Report, source *inspect.Source) error {
	return o.writeView(
		func(w io.Writer) error { return html.Write(w, r, source) },
		func(w io.Writer, format doc.Format, style doc.Style) error {
			style.Width = min(style.Width, 100)
			return report.Write(w, r, format, style)
		},
	)
}

// writeView writes the page if the format is HTML, and otherwise the view.
func (o *output) writeView(page func(io.Writer) error, view func(io.Writer, doc.Format, doc.Style) error) (err error) {
	file := os.Stdout
	if o.file != "" {
		file, err = os.Create(o.file)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
	}
	if o.format == htmlFormat {
		return page(file)
	}
	width := terminalWidth(file)
	buffered := bufio.NewWriter(file)
	err = view(buffered, doc.Format(o.format), doc.Style{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: width})
	return cmp.Or(err, buffered.Flush())
}
