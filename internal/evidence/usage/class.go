package usage

// Class is a way of billing a token of a prompt. They are in the order in which a provider applies them, from the
// prompt's start: what it has cached, what it caches now, longest first, and the rest.
type Class int

const (
	CacheRead Class = iota
	CacheWrite12h
	CacheWrite1h
	CacheWrite5m
	Uncached
	Classes
)

// ByClass counts tokens of a prompt, indexed by Class.
type ByClass [Classes]int64

func (u Usage) ByClass() ByClass {
	return ByClass{u.CacheRead, u.CacheWrite12h, u.CacheWrite1h, u.CacheWrite5m, u.Input}
}

// WithPrompt returns the usage with other counts for its prompt.
func (u Usage) WithPrompt(prompt ByClass) Usage {
	u.CacheRead, u.CacheWrite12h, u.CacheWrite1h = prompt[CacheRead], prompt[CacheWrite12h], prompt[CacheWrite1h]
	u.CacheWrite5m, u.Input = prompt[CacheWrite5m], prompt[Uncached]
	return u
}

func (b ByClass) Add(other ByClass) ByClass {
	for class := range b {
		b[class] += other[class]
	}
	return b
}

func (b ByClass) Total() (total int64) {
	for _, tokens := range b {
		total += tokens
	}
	return total
}
