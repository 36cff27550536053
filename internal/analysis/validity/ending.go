package validity

import (
	"fmt"

	"paircheck/internal/evidence/event"
)

// Ending says in a few words how an attempt ended, if not by the agent's finishing in good order.
func Ending(receipt *event.Receipt) string {
	switch code := receipt.ExitCode.Or(0); {
	case receipt.Limit != "":
		return "the " + string(receipt.Limit) + " limit"
	case receipt.SelfReport.TurnLimit:
		return "the max_turns limit"
	case receipt.Ending == event.TimedOut:
		return "timeout"
	case receipt.Ending == event.Exited && code != 0:
		return fmt.Sprintf("exit status %d", code)
	case receipt.Check != nil && !receipt.Check.ExitCode.Known():
		return "the checker's timeout"
	}
	return ""
}
