package packet

import (
	"fmt"
	"strings"

	"paircheck/internal/analysis/review"
	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/evidence/event"
	"paircheck/internal/report/results"
)

// Sheet returns a CSV with an empty score for each packet.
func Sheet(packets []*review.Packet) string {
	var sheet strings.Builder
	sheet.WriteString("packet,score\n")
	for _, packet := range packets {
		sheet.WriteString(packet.ID + ",\n")
	}
	return sheet.String()
}

// ReadSheet returns the scores in a filled sheet that are new. One bad row refuses them all.
func ReadSheet(text []byte, file string, r *review.Review, reviewer label.Label) (event.Scores, error) {
	scores := event.Scores{Reviewer: reviewer, Cells: map[string]event.Score{}}
	rows, err := results.Columns(text, file, "packet", "score")
	if err != nil {
		return scores, err
	}
	packets := map[string]*review.Packet{}
	for _, packet := range r.Packets {
		packets[packet.ID] = packet
	}
	var problems problem.List
	lines, filled := map[string]int{}, false
	for _, row := range rows {
		pos := problem.Pos{File: file, Line: row.Line}
		id, typed := strings.ToLower(row.Fields[0]), row.Fields[1]
		packet := packets[id]
		if packet == nil {
			problems.At(pos, fmt.Sprintf("this run has no packet %.40q", row.Fields[0]), "restore the name as it was exported")
			continue
		}
		score, isScore := review.ParseScore(typed)
		earlier, scored := packet.Scores[reviewer]
		switch {
		case lines[id] > 0:
			problems.At(pos, fmt.Sprintf("packet %s is also on line %d", id, lines[id]), "keep one row; each reviewer fills a sheet of their own")
		case typed == "":
		case !isScore:
			problems.At(pos, fmt.Sprintf("%.40q is not a score", typed), "write 0, 1, 2 or unknown, or leave it empty for later")
		case scored && earlier != score:
			problems.At(pos, fmt.Sprintf("%s has already scored packet %s, and a score cannot be changed", reviewer, id),
				"restore the score, or leave it empty")
		case scored:
		case !packet.Awaits(reviewer):
			problems.At(pos, fmt.Sprintf("packet %s already has %d scores", id, review.MaxScores), "leave it empty")
		default:
			scores.Cells[packet.Cell.ID] = score
		}
		lines[id], filled = row.Line, filled || typed != ""
	}
	switch {
	case len(lines) == 0 && len(rows) > 0:
		return scores, problem.At(problem.Pos{File: file, Line: rows[0].Line}, "this sheet is from another run: none of its packets is in this one",
			"import it into the run that it was exported from")
	case !filled:
		problems.At(problem.Pos{File: file}, "the sheet has no scores", "fill in the score column, and save the file as CSV")
	}
	return scores, problems.Err()
}
