package stats

import "math"

// Outlook is the noise that a study is expected to have, if its arms solve equally many tasks.
type Outlook struct {
	// SE is the standard error of the logarithm of spend per solved task, with Freedom degrees of freedom.
	SE, Freedom float64
	// Units counts the tasks, or pairs within a suite, and Variance is that of one unit's difference in success.
	Units    int
	Variance float64
}

// DetectableSaving is the smallest true saving that passes the spend gate with the chance Power.
func (o Outlook) DetectableSaving(alpha float64) float64 {
	freedom := max(1, o.Freedom)
	return 1 - math.Exp(-(student(1-alpha, freedom)+student(Power, freedom))*o.SE)
}

// SpendChance is the chance of passing the spend gate with this true saving.
func (o Outlook) SpendChance(saving, alpha float64) float64 {
	freedom := max(1, o.Freedom)
	if o.SE == 0 {
		return 1
	}
	return studentCDF(-math.Log(1-saving)/o.SE-student(1-alpha, freedom), freedom)
}

// SuccessChance is the chance of passing the success gate.
func (o Outlook) SuccessChance(margin, alpha float64) float64 {
	room := margin + scoreBound(0, o.Variance, float64(o.Units), alpha)
	switch {
	case o.Variance > 0:
		return normalCDF(room / math.Sqrt(o.Variance/float64(o.Units)))
	case room > 0:
		return 1
	}
	return 0
}

// CautiousSE is an upper confidence limit of SE, to plan with: a small pilot often understates the noise.
func (r Ratio) CautiousSE() float64 {
	return r.SE * math.Sqrt(r.Freedom/chiSquared(1-Power, r.Freedom))
}
