package packet

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"paircheck/internal/analysis/review"
	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
)

// Dialogue is a reviewer at a terminal.
type Dialogue struct {
	In  *bufio.Scanner
	Out io.Writer
	// Text returns a packet's text, as Printer.Text does.
	Text func(*review.Packet) (string, error)
	// Seal makes a score durable, before the next packet is shown.
	Seal func(event.Scores) error
}

// Ask shows the packets that await the reviewer, those with the fewest scores first, until they quit.
func (d Dialogue) Ask(packets []*review.Packet, reviewer label.Label) error {
	packets = slices.DeleteFunc(slices.Clone(packets), func(p *review.Packet) bool { return !p.Awaits(reviewer) })
	slices.SortStableFunc(packets, func(a, b *review.Packet) int { return len(a.Scores) - len(b.Scores) })
	for i, packet := range packets {
		text, err := d.Text(packet)
		if err != nil {
			return err
		}
		fmt.Fprintf(d.Out, "\n%s\n%s", text, review.Rubric)
		for {
			fmt.Fprintf(d.Out, "[%d of %d] 0, 1, 2, u(nknown), s(kip) or q(uit). A score is final: ", i+1, len(packets))
			if !d.In.Scan() {
				fmt.Fprintln(d.Out)
				return d.In.Err()
			}
			typed := strings.ToLower(strings.TrimSpace(d.In.Text()))
			if typed == "q" || typed == "quit" {
				return nil
			}
			if typed == "s" || typed == "skip" {
				break
			}
			if score, isScore := review.ParseScore(typed); isScore {
				if err := d.Seal(event.Scores{Reviewer: reviewer, Cells: map[string]event.Score{packet.Cell.ID: score}}); err != nil {
					return err
				}
				break
			}
		}
	}
	return nil
}
