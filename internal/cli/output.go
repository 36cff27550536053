package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"paircheck/internal/base/doc"
	"paircheck/internal/base/paths"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/ledger"
	"paircheck/internal/report"
	"paircheck/internal/report/html"
	"paircheck/internal/report/inspect"
	"paircheck/internal/report/tour"
)

const htmlFormat = "html"

func formats() []string { return append(report.Formats(), htmlFormat) }

// output is where a report goes, and in what form.
type output struct {
	format, file string
	// choices is nil for the formats of a report.
	choices []string
	// tour shows the demo's tour in the place of a report that goes to standard output as text.
	tour bool
}

func (o *output) formats() []string {
	if o.choices == nil {
		return formats()
	}
	return o.choices
}

func (o *output) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&o.format, "format", "", "the report's form: "+strings.Join(o.formats(), ", ")+" (default: by the -o file's ending, else text)")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(o.formats(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	command.Flags().StringVarP(&o.file, "output", "o", "", "write the report to `FILE`, not to standard output")
}

// check comes before any work, so that a mistake in a flag costs nothing.
func (o *output) check(inputs ...string) error {
	if ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(o.file), ".")); o.format == "" && slices.Contains(o.formats(), ending) {
		o.format = ending
	} else if o.format == "" {
		o.format = string(doc.Text)
	}
	return errors.Join(checkOutput("-o", o.file, inputs...), checkChoice("format", o.format, o.formats()))
}

// checkOutput refuses a file, given with flag, that belongs to a run or to the inputs, or that cannot be written.
func checkOutput(flag, file string, inputs ...string) error {
	if file == "" {
		return nil
	}
	if err := cmp.Or(ledger.CheckOutside(flag, file), checkSpares(flag, file, inputs...)); err != nil {
		return err
	}
	return unwritable(file, paths.TryWrite(file))
}

func checkSpares(flag, file string, inputs ...string) error {
	if file == "" || !paths.Alters(file, inputs...) {
		return nil
	}
	return problem.At(problem.Pos{File: file}, flag+" would overwrite or add to what this command reads", "choose another file")
}

// partsOf returns what is read of run folders, bundles and CSVs.
func partsOf(sources []string) (parts []string) {
	for _, source := range sources {
		if paths.IsFolder(source) {
			parts = append(parts, ledger.Folder(source).Parts()...)
		} else {
			parts = append(parts, source)
		}
	}
	return parts
}

// unwritable words a failure to open, write or close a file. It passes other errors on.
func unwritable(file string, err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok || failure.Path != file {
		return err
	}
	return problem.At(problem.Pos{File: file}, "cannot be written: "+failure.Err.Error(),
		"name a file in a folder that exists, has room, and that you may write to")
}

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
func (o *output) write(r report.Report, source *inspect.Source) (err error) {
	// The JSON report follows from the events alone, so that a bundle without text has the same one.
	if format := doc.Format(o.format); source != nil && format != doc.JSON && format != doc.CSV {
		r, err = r.WithParts(source.Traces)
		if err != nil {
			return err
		}
	}
	return o.writeView(
		func(w io.Writer) error { return html.Write(w, r, source) },
		func(w io.Writer, format doc.Format, style doc.Style) error {
			style.Width = min(style.Width, 100)
			if o.tour && format == doc.Text && o.file == "" {
				return tour.Write(w, r, source, style)
			}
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
			return unwritable(o.file, err)
		}
		defer func() { err = unwritable(o.file, cmp.Or(err, file.Close())) }()
	}
	if o.format == htmlFormat {
		return page(file)
	}
	width := terminalWidth(file)
	buffered := bufio.NewWriter(file)
	err = view(buffered, doc.Format(o.format), doc.Style{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: width})
	return cmp.Or(err, buffered.Flush())
}
