package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"paircheck/internal/base/termtext"
)

// pauseCommands keeps the runner from obeying what is printed, until resume. It reads `##[` anywhere in a line as a command.
// Print to standard output meanwhile, since the order of two streams is not kept.
func pauseCommands() (resume func()) {
	token := rand.Text()
	fmt.Printf("::stop-commands::%s\n", token)
	return func() { fmt.Printf("\n::%s::\n", token) }
}

// annotate shows text as an error or a warning on the run's page.
func annotate(kind, text string) {
	fmt.Printf("::%s title=paircheck::%s\n", kind, strings.NewReplacer("%", "%25", "\n", "%0A").Replace(termtext.Lines(text)))
}

func setOutput(name, value string) error {
	end := rand.Text()
	return appendTo("GITHUB_OUTPUT", fmt.Sprintf("%s<<%s\n%s\n%s\n", name, end, value, end))
}

// appendTo adds to the file that a variable names.
func appendTo(variable, text string) error {
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
