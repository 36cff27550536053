package html

import (
	"cmp"
	"slices"
	"strings"

	"paircheck/internal/report"
)

const (
	// drawnAttempts bounds the lines of all arms together, and linePoints the points of one.
	drawnAttempts = 160
	linePoints    = 60
)

// growth is the size of the prompt over each attempt. An average would hide the few long ones that make the bill.
type growth struct {
	Arms         []growthArm
	Sizes, Turns []tick
}

type growthArm struct {
	Name, Peak string
	Lines      []string
	// Attempts counts those that are not drawn too.
	Series, Longest, Attempts int
}

// growthOf returns nil unless attempts had several requests.
func growthOf(all []traffic) *growth {
	turns, sizes := axis{1, 1}, axis{}
	for _, t := range all {
		for _, prompts := range t.prompts {
			turns.high, sizes.high = max(turns.high, float64(len(prompts))), max(sizes.high, float64(slices.Max(prompts))*1.05)
		}
	}
	if turns.high == 1 {
		return nil
	}
	var g growth
	for _, t := range all {
		arm, peak := growthArm{Name: t.arm, Series: t.series, Attempts: len(t.prompts)}, int64(0)
		for _, prompts := range t.prompts {
			arm.Longest, peak = max(arm.Longest, len(prompts)), max(peak, slices.Max(prompts))
		}
		for _, prompts := range toDraw(t.prompts, max(2, drawnAttempts/len(all))) {
			arm.Lines = append(arm.Lines, lineOf(prompts, turns, sizes))
		}
		arm.Peak = report.Whole(peak)
		g.Arms = append(g.Arms, arm)
	}
	for _, size := range sizes.roundTicks() {
		g.Sizes = append(g.Sizes, tick{1 - sizes.at(size), report.Whole(int(size))})
	}
	g.Turns = []tick{{0, "1"}}
	for _, turn := range turns.roundTicks() {
		if turn > 1 && turn == float64(int(turn)) {
			g.Turns = append(g.Turns, tick{turns.at(turn), report.Whole(int(turn))})
		}
	}
	return &g
}

// toDraw picks so many attempts: half of them the largest, and the others evenly from the rest.
func toDraw(attempts [][]int64, most int) [][]int64 {
	if len(attempts) <= most {
		return attempts
	}
	total := func(prompts []int64) (sum int64) {
		for _, size := range prompts {
			sum += size
		}
		return sum
	}
	slices.SortStableFunc(attempts, func(a, b []int64) int { return cmp.Compare(total(b), total(a)) })
	drawn, rest := slices.Clone(attempts[:most/2]), attempts[most/2:]
	for i := range most - most/2 {
		drawn = append(drawn, rest[i*len(rest)/(most-most/2)])
	}
	return drawn
}

func lineOf(prompts []int64, turns, sizes axis) string {
	var points []string
	for i, size := range prompts {
		if i%(1+len(prompts)/linePoints) == 0 || i == len(prompts)-1 {
			points = append(points, turns.at(float64(i+1)).number()+","+(1-sizes.at(float64(size))).number())
		}
	}
	// The first point is there twice, so that a line of one point is a dot.
	return points[0] + " " + strings.Join(points, " ")
}
