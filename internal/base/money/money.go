// Package money counts dollars as integers.
package money

import (
	"fmt"
	"math"
	"strings"

	"github.com/shopspring/decimal"
)

// USD is an amount in billionths of a dollar.
type USD int64

const (
	Cent   USD = 1e7
	Dollar USD = 1e9
)

const (
	places = 9
	// Bounds on what Parse accepts: far beyond any real amount, and cheap to compute with.
	maxDigits   = 64
	maxExponent = 64
)

// Parse reads a decimal number of dollars, such as "0.25" or "3e-6", to the nearest billionth.
func Parse(text string) (USD, error) {
	amount, err := decimal.NewFromString(text)
	if err != nil || len(text) > maxDigits || amount.Exponent() > maxExponent || amount.Exponent() < -maxExponent {
		return 0, fmt.Errorf("%q is not a number of dollars", text)
	}
	amount = amount.Shift(places).Round(0)
	if amount.Abs().GreaterThan(decimal.NewFromInt(math.MaxInt64 / 2)) {
		return 0, fmt.Errorf("%q is too many dollars", text)
	}
	return USD(amount.IntPart()), nil
}

// Dollars returns the amount for use in statistics, never for adding up.
func (u USD) Dollars() float64 { return float64(u) / float64(Dollar) }

// Decimal returns the exact amount in dollars, without a currency sign.
func (u USD) Decimal() string { return decimal.New(int64(u), -places).String() }

// String rounds for people: to cents from one dollar up, and finer below, so that no spend looks free.
func (u USD) String() string {
	if u < 0 {
		return "-" + (-u).String()
	}
	amount := decimal.New(int64(u), -places)
	switch {
	case u >= Dollar || u%Cent == 0:
		return "$" + amount.StringFixed(2)
	case u >= Cent/100:
		return "$" + amount.StringFixed(4)
	default:
		return "$" + amount.String()
	}
}

// Fixed rounds an amount that is not negative to so many decimals.
func (u USD) Fixed(decimals int32) string {
	return "$" + decimal.New(int64(u), -places).StringFixed(decimals)
}

func (u USD) MarshalJSON() ([]byte, error) { return []byte(u.Decimal()), nil }

func (u *USD) UnmarshalJSON(data []byte) (err error) {
	*u, err = Parse(strings.TrimSpace(string(data)))
	return err
}
