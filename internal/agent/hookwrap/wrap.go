package hookwrap

import "al.essio.dev/pkg/shellescape"

// Wrap returns the shell command that runs a hook's command through the wrapper at self.
func Wrap(self, log, event, command string) string {
	return shellescape.QuoteCommand([]string{self, Command, log, event, command})
}
