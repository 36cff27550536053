package contextguard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"paircheck/internal/base/problem"
)

var (
	taskFlags        = []string{"--", "-p", "--print", "--model", "--max-turns", "--output-format", "--verbose", "--allowedTools", "--allowed-tools", "--max-budget-usd", "--effort"}
	measurementFlags = []string{"--settings", "--setting-sources", "--include-hook-events", "--no-session-persistence", "--safe-mode", "--bare"}
)

// Variant is one entry of variants.json.
type Variant struct {
	Name      string
	ExtraArgs []string
	// Measurement is nil for a plain variant.
	Measurement *Measurement
}

// loadVariants reads a variants file, and the settings files of its measurement variants.
func loadVariants(file string) ([]Variant, error) {
	objects, err := readObjects(file, "variants")
	if err != nil {
		return nil, err
	}
	var variants []Variant
	for i, f := range objects {
		v := Variant{Name: f.required("name"), ExtraArgs: f.list("extra_args")}
		f.require(!slices.ContainsFunc(variants, func(other Variant) bool { return other.Name == v.Name }), "name", "is used twice")
		for _, arg := range v.ExtraArgs {
			flag, _, _ := strings.Cut(arg, "=")
			controlled := slices.Contains(taskFlags, flag) || f.has("measurement") && slices.Contains(measurementFlags, flag)
			f.require(!controlled, "extra_args", "must not override runner-controlled Claude flags: "+flag)
		}
		if f.has("measurement") {
			for key := range f.values {
				f.require(key == "name" || key == "extra_args" || key == "measurement", key, "is not a key of a measurement variant")
			}
			v.Measurement = parseMeasurement(f, v.Name, filepath.Dir(file))
		}
		if *f.complaint != "" {
			return nil, problem.At(problem.Pos{File: file}, fmt.Sprintf("variant %s %s", nameOr(v.Name, i), *f.complaint), "correct the variant")
		}
		variants = append(variants, v)
	}
	if cause := unpaired(variants); cause != "" {
		return nil, problem.At(problem.Pos{File: file}, cause, "the two may differ only in the hooks that treatment's registered_bindings name")
	}
	return variants, nil
}
