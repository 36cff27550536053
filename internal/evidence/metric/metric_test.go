package metric_test

import (
	"testing"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/metric"
	"paircheck/internal/evidence/usage"
)

func TestEveryMetricIsDescribed(t *testing.T) {
	for _, name := range metric.All() {
		info := name.Info()
		if info.Unit == "" || info.Less == "" || info.Much == "" || info.Column == "" ||
			info.Format(1) == "" || info.Tick(1) == "" || info.Decimal(1) == "" {
			t.Errorf("%s lacks a word: %+v", name, info)
		}
		if _, known := name.Of(&cell.Cell{Outside: usage.Amount{Tokens: opt.Of[int64](1), USD: opt.Of(money.Cent)}}); known {
			t.Errorf("%s is known for a cell that measured nothing", name)
		}
	}
}

func TestSpendIncludesWhatIsReportedOutside(t *testing.T) {
	c := cell.Cell{
		Tokens: usage.Tokens{Total: opt.Of[int64](1200)}, USD: opt.Of(2 * money.Dollar),
		Outside: usage.Amount{Tokens: opt.Of[int64](34), USD: opt.Of(50 * money.Cent)},
	}
	for name, want := range map[metric.Metric]string{metric.USD: "$2.50", metric.Tokens: "1,234 tokens"} {
		if spend, known := name.Of(&c); !known || name.WithNoun(name.Info().Format(spend)) != want {
			t.Errorf("%s: %d, known %v", name, spend, known)
		}
	}
}

func TestUnpricedUsageIsWholeOnlyInTokens(t *testing.T) {
	spend := usage.Spend{Tokens: 9, USD: 4, Unpriced: true}
	tokens, allTokens := metric.Tokens.OfSpend(spend)
	dollars, allDollars := metric.USD.OfSpend(spend)
	if tokens != 9 || !allTokens || dollars != 4 || allDollars {
		t.Errorf("got %d, %v, %d and %v", tokens, allTokens, dollars, allDollars)
	}
}
