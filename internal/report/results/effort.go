package results

import (
	"cmp"
	"fmt"
	"math"

	"paircheck/internal/base/opt"
)

// The most time and requests of one run.
const maxSeconds, maxRequests = 1e7, 1e7

// readEffort reads the newest cell's time and requests. What cannot be read is unknown, since few verdicts rest on them.
func (s *sheet) readEffort(row []string) {
	if s.header.seconds >= 0 {
		s.times = append(s.times, fieldAt(row, s.header.seconds))
	}
	if s.header.requests < 0 {
		return
	}
	if requests, ok := parseRepetition(fieldAt(row, s.header.requests)); ok && requests <= maxRequests {
		s.cells[len(s.cells)-1].Requests = opt.Of(int64(requests))
	}
}

// settleTimes reads the seconds with the decimal mark that the spend shows, or else that they show themselves.
func (s *sheet) settleTimes() {
	mark := s.decimals.mark
	for _, text := range s.times {
		if mark == 0 && !meansUnknown(text) {
			_, pointFits := parseNumber(text, '.')
			_, commaFits := parseNumber(text, ',')
			if pointFits && !commaFits {
				mark = '.'
			} else if commaFits && !pointFits {
				mark = ','
			}
		}
	}
	mark = cmp.Or(mark, s.header.usualMark())
	for i, text := range s.times {
		if meansUnknown(text) {
			continue
		}
		if seconds, ok := parseNumber(text, mark); ok && seconds <= maxSeconds {
			s.cells[i].Millis = opt.Of(int64(math.Round(1000 * seconds)))
		} else if s.badTime == nil {
			s.badTime = s.problem(s.lines[i], fmt.Sprintf("cannot read %s as seconds", quote(text)),
				"write a number from 0 to ten million, with the file's decimal mark; if it is unknown, leave it empty")
		}
	}
}
