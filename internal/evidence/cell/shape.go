package cell

// Shape splits a cell's metered spend by what it paid for, in tokens or billionths of a dollar as the study's metric is.
type Shape struct {
	// Opening is the prompt of each attempt's first request.
	Opening int64
	// Repeated is that fixed part of the prompt again, in the later requests, of which there are Repeats.
	Repeated, Repeats int64
	// Growth is the rest of the later prompts.
	Growth int64
	// Misses is the surcharge for sending again, uncached, what an earlier request had sent.
	Misses int64
	// Output includes searches.
	Output int64
}

// Add returns the sum.
func (s Shape) Add(other Shape) Shape {
	return Shape{
		s.Opening + other.Opening, s.Repeated + other.Repeated, s.Repeats + other.Repeats,
		s.Growth + other.Growth, s.Misses + other.Misses, s.Output + other.Output,
	}
}
