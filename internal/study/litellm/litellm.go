// Package litellm reads LiteLLM's model_prices_and_context_window.json.
package litellm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/label"
	"paircheck/internal/base/problem"
	"paircheck/internal/base/textfile"
	"paircheck/internal/evidence/model"
	"paircheck/internal/evidence/price"
)

// Prices is a price file. An entry is checked only when it is used, so one bad entry harms no other.
type Prices struct {
	file    string
	entries map[string]entry
}

// vendors are the prefixes under which the file lists a maker's own prices. A reseller's must be asked for by its prefix.
var vendors = []string{"anthropic/", "openai/", "gemini/", "deepseek/", "mistral/", "xai/", "moonshot/", "zai/", "minimax/"}

// Read parses a price file. name is for messages.
func Read(data []byte, name string) (Prices, error) {
	refuse := func(cause string) (Prices, error) {
		return Prices{}, problem.At(problem.Pos{File: name}, cause, "name a copy of LiteLLM's model_prices_and_context_window.json")
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return refuse(err.Error())
	}
	// The published file has repeated keys at times. As in LiteLLM, the last one counts.
	repeats := jsontext.AllowDuplicateNames(true)
	var raw map[string]jsontext.Value
	if err := json.Unmarshal(text, &raw, repeats); err != nil {
		return refuse("this is not a JSON object of models: " + err.Error())
	}
	prices := Prices{name, map[string]entry{}}
	for key, value := range raw {
		var e entry
		if key != "sample_spec" && json.Unmarshal(value, &e, repeats) == nil && e.pricesText() {
			prices.entries[key] = e
		}
	}
	if len(prices.entries) == 0 {
		return refuse("no chat model in this file has an " + inputKey)
	}
	return prices, nil
}

// ReadFile reads a price file of at most 32 MiB.
func ReadFile(path string) (Prices, error) {
	data, err := textfile.Read(path, 32<<20)
	if err != nil {
		return Prices{}, err
	}
	return Read(data, path)
}

// Rates returns a model's rates and whether the file lists it. Implausible rates are an error.
func (p Prices) Rates(name string) (price.Rates, bool, error) {
	key, found := p.find(name)
	if !found {
		return price.Rates{}, false, nil
	}
	rates, err := p.entries[key].rates()
	if err != nil {
		return price.Rates{}, true, problem.At(problem.Pos{File: p.file}, fmt.Sprintf("%s: %v", key, err),
			"correct the entry, or give this model's rates in the study")
	}
	return rates, true, nil
}

// Table returns every plausible entry. A maker's entry is also there without its prefix.
func (p Prices) Table() price.Table {
	table := price.Table{}
	for key := range p.entries {
		for _, name := range []string{key, withoutVendor(key)} {
			if rates, _, err := p.Rates(name); err == nil && string(label.Of(name)) == name {
				table[label.Label(name)] = rates
			}
		}
	}
	return table
}

// find tries the name as given, then under its maker's prefix or without it, and then the same without a snapshot's date.
func (p Prices) find(name string) (key string, found bool) {
	name = strings.TrimPrefix(name, "models/")
	undated := name[:strings.LastIndexByte(name, '/')+1] + string(model.Family(label.Label(name)))
	for _, form := range []string{name, undated} {
		keys := []string{form, withoutVendor(form)}
		for _, vendor := range vendors {
			keys = append(keys, vendor+form)
		}
		if at := slices.IndexFunc(keys, func(key string) bool { return p.entries[key] != nil }); at >= 0 {
			return keys[at], true
		}
	}
	return "", false
}

func withoutVendor(name string) string {
	if prefix, rest, _ := strings.Cut(name, "/"); slices.Contains(vendors, prefix+"/") {
		return rest
	}
	return name
}
