package wire

import (
	"slices"
	"strings"

	"paircheck/internal/base/opt"
)

// Demand is what a request shows of its cost, besides its size.
type Demand struct {
	// MaxOutput is its own limit on the tokens of one answer, and Choices how many answers it asks for.
	MaxOutput, Choices opt.Value[int64]
	// Premium says that it asks for a tier, speed or region other than the standard one.
	Premium bool
	// Continues says that the provider keeps the earlier turns, so the body holds only the new one.
	Continues bool
}

// usualServices cost no more than the standard one.
var usualServices = []string{"", "auto", "default", "standard", "standard_only", "global", "flex"}

// readDemand knows the names of all protocols. The provider judges a value of the wrong kind.
func readDemand(fields members) Demand {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return present(fields[name]) })
	}
	return Demand{
		MaxOutput: firstCount(fields, "max_completion_tokens", "max_output_tokens", "max_tokens", "generationConfig.maxOutputTokens", "generation_config.max_output_tokens"),
		Choices:   firstCount(fields, "n", "generationConfig.candidateCount", "generation_config.candidate_count"),
		Continues: has("previous_response_id", "conversation"),
		Premium: slices.ContainsFunc([]string{"service_tier", "serviceTier", "speed", "inference_geo"}, func(name string) bool {
			var service scalar
			_ = read(fields, &service, name)
			return !slices.Contains(usualServices, strings.ToLower(string(service)))
		}),
	}
}

func firstCount(fields members, paths ...string) opt.Value[int64] {
	for _, path := range paths {
		var found count
		_ = read(fields, &found, strings.Split(path, ".")...)
		if found.n > 0 {
			return opt.Of(found.n)
		}
	}
	return opt.Value[int64]{}
}
