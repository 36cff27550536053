package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// These come from mathext, since gonum's distuv would link in its matrix code too.

func normal(p float64) float64 { return mathext.NormalQuantile(p) }

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// student returns a quantile of Student's t distribution.
func student(p, freedom float64) float64 {
	share := mathext.InvRegIncBeta(freedom/2, 0.5, 2*min(p, 1-p))
	return math.Copysign(math.Sqrt(freedom*(1-share)/share), p-0.5)
}

func studentCDF(t, freedom float64) float64 {
	tail := mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t)) / 2
	if t > 0 {
		return 1 - tail
	}
	return tail
}

// chiSquared returns a quantile of the chi-squared distribution.
func chiSquared(p, freedom float64) float64 { return 2 * mathext.GammaIncRegInv(freedom/2, p) }
