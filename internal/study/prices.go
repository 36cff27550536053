package study

import (
	"maps"
	"slices"

	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/yamlfile"
	"paircheck/internal/evidence/price"
	"paircheck/internal/study/litellm"
)

// readPrices reads rates by model, the path of a price file, or a list of those in which later ones win.
func (s *Study) readPrices(n yamlfile.Node) {
	for _, source := range n.List() {
		if source.JSON().Kind() == '"' {
			s.readPriceFile(source)
			continue
		}
		for _, entry := range source.Entries() {
			var rates price.Rates
			if !yamlfile.Decode(entry, &rates) {
				continue
			}
			if err := rates.Validate(); err != nil {
				entry.Fail("the prices of "+entry.Key()+": "+err.Error(), "give dollars per million tokens, such as {input: 3, output: 15}")
			}
			s.Prices[label.Of(entry.Key())], s.ownPrices[entry.Key()] = rates, true
		}
	}
}

func (s *Study) readPriceFile(n yamlfile.Node) {
	file, err := litellm.ReadFile(s.displayPath(n.Path(s.Dir)))
	if err != nil {
		n.Fail("prices: "+err.Error(), "")
		return
	}
	maps.Copy(s.Prices, file.Table())
	s.priceFiles = append(s.priceFiles, file)
}

// PricesToResume returns the study's prices for a run that was frozen with earlier. A version that did not read
// the 12-hour rates of a price file froze none, and that is no change to the study.
func (s *Study) PricesToResume(earlier price.Table) price.Table {
	prices := maps.Clone(s.Prices)
	for name, rates := range prices {
		if s.ownPrices[string(name)] || earlier[name].CacheWrite12h.Known() {
			continue
		}
		rates.CacheWrite12h, rates.LongContext = opt.Value[money.USD]{}, slices.Clone(rates.LongContext)
		for i := range rates.LongContext {
			rates.LongContext[i].CacheWrite12h = opt.Value[money.USD]{}
		}
		prices[name] = rates
	}
	return prices
}

// checkPriceFiles refuses implausible rates for a model that the study names. Those of other models are left out.
func (s *Study) checkPriceFiles(problems *problem.List, model string) {
	if s.ownPrices[model] {
		return
	}
	for _, file := range s.priceFiles {
		rates, listed, err := file.Rates(model)
		problems.Add(err)
		if listed && err == nil {
			s.Prices[label.Of(model)] = rates
		}
	}
}
