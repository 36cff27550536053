package e2e

import (
	"cmp"
	"os"
	"time"

	"paircheck/internal/evidence/price"
)

// today keeps the calendar out of the scripts: list prices are those of $TODAY, or of the day on which they were read.
func today() time.Time {
	day, err := time.Parse(time.DateOnly, cmp.Or(os.Getenv("TODAY"), price.BuiltinList().Read.String()))
	if err != nil {
		panic(err)
	}
	return day
}
