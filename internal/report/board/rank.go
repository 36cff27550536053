package board

import (
	"cmp"
	"math"
	"slices"

	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/opt"
)

// Ranking is rows that are ranked against each other.
type Ranking struct {
	// Tasks are those on which every one of the rows has an outcome.
	Tasks []string `json:"tasks"`
	// Changed are tasks left out because the rows ran different content under one name.
	Changed []string `json:"changed_tasks"`
	// Alpha is the error rate of one bound in a comparison of two rows.
	Alpha float64 `json:"alpha"`
	Rows  []*Row  `json:"-"`
}

// rank keeps a row with few tasks from shrinking everyone's ranking. The rows left out are then ranked on the tasks that
// they share with each other.
func rank(rows []*Row, coverage float64) (rankings []Ranking) {
	alone := slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool { return row.Unranked.Known() })
	slices.SortFunc(alone, func(a, b *Row) int { return cmp.Or(b.Tasks-a.Tasks, cmp.Compare(a.Name, b.Name)) })
	onlyOne := len(alone) == 1
	for _, coverage := range []float64{coverage, 0} {
		groups := groupRows(alone, coverage)
		alone = nil
		for _, group := range groups {
			if len(group.Rows) == 1 && !onlyOne {
				alone = append(alone, group.Rows[0])
				continue
			}
			units := unitsOf(group.Tasks, group.Rows...)
			group.order(len(rankings), units)
			group.compare(units)
			rankings = append(rankings, *group)
		}
	}
	for _, row := range alone {
		row.Unranked = opt.Of(SharesLittle)
	}
	return rankings
}

// groupRows takes the widest rows first.
func groupRows(rows []*Row, coverage float64) (groups []*Ranking) {
	for _, row := range rows {
		if !slices.ContainsFunc(groups, func(group *Ranking) bool { return group.join(row, coverage) }) {
			groups = append(groups, &Ranking{Tasks: row.tasks, Rows: []*Row{row}})
		}
	}
	return groups
}

// join adds the row if enough tasks stay shared.
func (r *Ranking) join(row *Row, coverage float64) bool {
	var shared, changed []string
	for _, task := range r.Tasks {
		switch {
		case row.results[task] == nil:
		case r.ranOtherVersion(task, row.versions[task]):
			changed = append(changed, task)
		default:
			shared = append(shared, task)
		}
	}
	if float64(len(shared)) < max(1, coverage*float64(r.Rows[0].Tasks)) {
		return false
	}
	r.Tasks, r.Changed, r.Rows = shared, append(r.Changed, changed...), append(r.Rows, row)
	return true
}

func (r *Ranking) ranOtherVersion(task string, version Version) bool {
	return version.Digest != "" && slices.ContainsFunc(r.Rows, func(row *Row) bool {
		other := row.versions[task]
		return other.Scheme == version.Scheme && other.Digest != version.Digest
	})
}

// order ranks by success, and then by spend. A spend that is unknown, even in part, is never the cheaper one.
func (r *Ranking) order(index int, units [][]string) {
	for _, row := range r.Rows {
		row.Ranking, row.Shared = opt.Of(index), opt.Of(row.scoreOn(units))
	}
	// Rounded, so that the order in which fractions were added decides nothing.
	success := func(row *Row) float64 { return math.Round(row.Shown().Success.Or(stats.Rate{}).Value * 1e9) }
	spend := func(row *Row) []int64 {
		switch amount, known := row.Shown().Spend.Get(); {
		case !known:
			return []int64{2}
		case row.Shown().Partial():
			return []int64{1, amount}
		default:
			return []int64{0, amount}
		}
	}
	slices.SortFunc(r.Rows, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(success(b), success(a)), slices.Compare(spend(a), spend(b)), cmp.Compare(a.Name, b.Name))
	})
	for i, row := range r.Rows {
		row.Rank = opt.Of(i + 1)
	}
}

// Shown returns the score on the shared tasks or, for a row without a rank, on its own.
func (r *Row) Shown() Score { return r.Shared.Or(r.Score) }

// compare tests each pair of rows, unit by unit. A row's comparisons share one error rate.
func (r *Ranking) compare(units [][]string) {
	r.Alpha = alpha / float64(max(1, len(r.Rows)-1))
	outcomes, spends := make([][]stats.Mean, len(r.Rows)), make([][]stats.Mean, len(r.Rows))
	for i, row := range r.Rows {
		outcomes[i], spends[i] = row.means(units, outcomesOf), row.means(units, spendOf)
	}
	for i, a := range r.Rows {
		for j := i + 1; j < len(r.Rows); j++ {
			if gain := stats.SuccessBetween(outcomes[i], outcomes[j], r.Alpha); gain.Lower > 0 || gain.Upper < 0 {
				continue
			}
			b := r.Rows[j]
			a.TiedWith, b.TiedWith = append(a.TiedWith, b.Name), append(b.TiedWith, a.Name)
			// The cells without spend could turn the comparison either way.
			if a.Shown().Partial() || b.Shown().Partial() {
				continue
			}
			switch ratio := stats.PerSolvedBetween(spends[i], spends[j], r.Alpha); {
			case ratio.Obstacle != stats.None:
			case ratio.Lower > 1 && !r.overstated(b):
				a.CheaperThan = append(a.CheaperThan, b.Name)
			case ratio.Upper < 1 && !r.overstated(a):
				b.CheaperThan = append(b.CheaperThan, a.Name)
			}
		}
	}
}

// Partial reports whether some cell with an outcome has no spend.
func (s Score) Partial() bool { return s.WithSpend < s.Outcomes }

// overstated reports whether some input was priced as uncached, which can be ten times what it cost.
func (r *Ranking) overstated(row *Row) bool {
	return slices.ContainsFunc(r.Tasks, func(task string) bool { return row.results[task].spend.uncached })
}
