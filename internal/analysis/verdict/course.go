package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"paircheck/internal/analysis/method"
	"paircheck/internal/analysis/stats"
	"paircheck/internal/base/money"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/evidence/usage"
)

// Course is the rule for when a study is looked at, and which arms go on. It is given whole blocks in the order of the
// schedule, never in the order in which they ended, so no one chooses where a run stops.
type Course struct {
	// Study holds the blocks so far. A candidate's Look is the next one, until it has Stopped.
	Study Study
	// Stops has an entry for each arm, which is set once it has stopped.
	Stops []Stop

	size   Size
	budget event.Budget
	// sizes is LookSizes.
	sizes  []int
	blocks int
	spent  usage.Spend
	// looked is the number of the latest look.
	looked int
}

// Stop is where an arm's runs ended.
type Stop struct {
	Blocks int
	// Decision is a candidate's, by the numbers alone.
	Decision Decision
}

// NewCourse begins a study. Only a sequential design has a budget that counts as its size.
func NewCourse(a manifest.Analysis, arms []string, size Size, budget event.Budget) *Course {
	// The report of a run that stops counts absent cells as missing, so its looks must too.
	c := &Course{Study: Study{Analysis: a, Complete: true}, Stops: make([]Stop, len(arms)), size: size, budget: budget, sizes: LookSizes(a, size)}
	for _, name := range arms {
		c.Study.Arms = append(c.Study.Arms, Arm{Name: name})
	}
	c.aim()
	return c
}

// LookSizes returns after how many blocks each look comes, unless the budget brings it forward.
func LookSizes(a manifest.Analysis, size Size) (blocks []int) {
	all := size.Tasks * size.Repetitions
	for _, look := range method.Looks(a) {
		if a.Design == manifest.Sequential {
			blocks = append(blocks, max(divideUp(look.Percent*all, 100), min(firstLook(a, size), all)))
		} else {
			blocks = append(blocks, divideUp(look.Percent*size.Tasks, 100)*size.Repetitions)
		}
	}
	return blocks
}

// firstLook is the fewest blocks that a look needs: a suite is judged whole.
func firstLook(a manifest.Analysis, size Size) int {
	if a.Scope == manifest.ScopeSuite {
		return LeastSuiteRepetitions * size.Tasks
	}
	return 1
}

// Blocks counts the blocks so far.
func (c *Course) Blocks() int { return c.blocks }

// Runs reports whether an arm is in the next block. The control runs while any candidate does.
func (c *Course) Runs(arm int) bool { return !c.Study.Arms[arm].Stopped }

// Over reports whether no arm goes on.
func (c *Course) Over() bool { return !c.Runs(0) }

// Early reports whether the last look is still to come, or is not needed.
func (c *Course) Early() bool { return c.looked < len(c.sizes) }

// Looked is the number of the latest look, or 0.
func (c *Course) Looked() int { return c.looked }

// Limit is how many blocks may begin before the next look.
func (c *Course) Limit() int {
	if c.Over() {
		return c.blocks
	}
	return c.sizes[c.looked]
}

// BringsLook reports whether later blocks that cost so much are sure to bring the next look, if the last of them is this one.
func (c *Course) BringsLook(blocks int, cost usage.Spend) bool {
	return c.due(blocks, c.spent.Add(cost)) > c.looked
}

// due returns the number of the latest look that so many blocks, or so much spend, call for.
func (c *Course) due(blocks int, spent usage.Spend) (number int) {
	a := c.Study.Analysis
	usd, inDollars := c.budget.USD.Get()
	tokens, inTokens := c.budget.Tokens.Get()
	for i, size := range c.sizes {
		share := float64(method.Looks(a)[i].Percent) / 100
		used := inDollars && spent.USD >= money.USD(share*float64(usd)) || inTokens && spent.Tokens >= int64(share*float64(tokens))
		if blocks >= size || used && (blocks >= firstLook(a, c.size) || method.Looks(a)[i].Last()) {
			number = i + 1
		}
	}
	return number
}

// Add takes the next block's cells, of the arms that run, and all that they cost. It reports whether that brought a look.
func (c *Course) Add(cells []cell.Cell, cost usage.Spend) (looked bool) {
	c.Study.Cells, c.blocks, c.spent = append(c.Study.Cells, cells...), c.blocks+1, c.spent.Add(cost)
	number := c.due(c.blocks, c.spent)
	if number > c.looked {
		c.take(number)
		return true
	}
	return false
}

// End takes the last look, because the budget allows no further attempt. A block that it could not finish is not judged.
func (c *Course) End() { c.take(len(c.sizes)) }

func (c *Course) take(number int) {
	a, arms := c.Study.Analysis, c.Study.Arms
	c.looked = number
	c.point(number)
	if method.LookAt(a, number).Last() {
		c.stop(func(int) bool { return true })
		return
	}
	ends, going := c.judge()
	switch {
	case going == 0 && len(arms) > 1:
		c.stop(func(int) bool { return true })
	case a.Design == manifest.Sequential:
		c.stop(func(arm int) bool { return ends[arm] })
	}
	c.aim()
}

// judge says which of the candidates that run need no more runs, and counts the others.
func (c *Course) judge() (ends []bool, going int) {
	a, arms := c.Study.Analysis, c.Study.Arms
	ends = make([]bool, len(arms))
	cells := arrange(c.Study)
	for arm := 1; arm < len(arms); arm++ {
		if c.Runs(arm) {
			f := find(c.Study, pairing{cells, arm, a.Metric, true})
			c.Stops[arm].Decision = f.byNumbers()
			ends[arm] = f.result.Units >= stats.MinTasks && f.goal.Ends(a, f.standing(f.result), f.look())
			if !ends[arm] {
				going++
			}
		}
	}
	return ends, going
}

func (c *Course) stop(which func(arm int) bool) {
	for arm := range c.Study.Arms {
		if c.Runs(arm) && which(arm) {
			c.Study.Arms[arm].Stopped, c.Stops[arm].Blocks = true, c.blocks
		}
	}
}

// aim gives the arms that go on their next look. Of several that come after the same block, the latest counts.
func (c *Course) aim() {
	next := c.looked + 1
	for next < len(c.sizes) && c.sizes[next] == c.sizes[c.looked] {
		next++
	}
	c.point(next)
}

func (c *Course) point(look int) {
	for arm := range c.Study.Arms {
		if c.Runs(arm) && len(c.sizes) > 1 {
			c.Study.Arms[arm].Look = look
		}
	}
}

// Explain says where arms stopped before the end of the schedule, and why. It is empty if none did.
func (c *Course) Explain() (sentences []string) {
	for i, arm := range c.Study.Arms {
		if i > 0 && arm.Stopped && !method.LookAt(c.Study.Analysis, arm.Look).Last() {
			sentences = append(sentences, fmt.Sprintf("%s stopped at %s, as planned in advance: %s.",
				arm.Name, lookName(c.Study.Analysis, arm.Look), whyStopped[c.Stops[i].Decision]))
		}
	}
	if c.Over() && c.blocks < c.size.Tasks*c.size.Repetitions && slices.ContainsFunc(c.Study.Arms, c.ranToTheEnd) {
		sentences = append(sentences, "The run ended on its budget, which is its size, so it is complete. What is left would not cover the caps of the next attempts.")
	}
	return sentences
}

// Announce says what the latest look means for each candidate that it judged.
func (c *Course) Announce() string {
	var fates []string
	for i, arm := range c.Study.Arms {
		if i > 0 && !arm.Stopped {
			fates = append(fates, arm.Name+" goes on")
		} else if i > 0 && arm.Look == c.looked {
			fates = append(fates, arm.Name+" stops, since "+whyStopped[c.Stops[i].Decision])
		}
	}
	return fmt.Sprintf("At %s: %s.", lookName(c.Study.Analysis, c.looked), cmp.Or(strings.Join(fates, "; "), "the run goes on"))
}

func (c *Course) ranToTheEnd(arm Arm) bool { return method.LookAt(c.Study.Analysis, arm.Look).Last() }

var whyStopped = map[Decision]string{
	Adopt:     "it met both conditions",
	Reject:    "it was shown to be worse",
	Drop:      "the remaining runs were unlikely to show what was asked",
	Undecided: "the remaining runs were unlikely to show what was asked",
}

func lookName(a manifest.Analysis, number int) string {
	return fmt.Sprintf("look %d of %d", number, len(method.Looks(a)))
}
