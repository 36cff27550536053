package contextguard

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
)

// The largest values that the format admits.
const (
	MaxCount   = 1e12
	MaxDollars = 1e9
	MaxSeconds = 7 * 24 * 60 * 60
)

const dateLayout = "2006-01-02T15:04:05"

// Row is a result as the CSV holds it. People edit that file, so its totals are read and not
// recomputed, and a number that was blanked is unknown.
type Row struct {
	Result
	Date             string
	TotalTokens      opt.Value[int64]
	KnownCorrections opt.Value[int64]
	KnownCost        opt.Value[money.USD]
	KnownWallSeconds opt.Value[float64]
	KnownBytesBefore opt.Value[int64]
	KnownBytesAfter  opt.Value[int64]
	CostWithShift    opt.Value[money.USD]
	costMeasured     bool
}

type column struct {
	name string
	field
}

// field is one value of a row, both ways.
type field struct {
	write func() string
	read  func(string) error
}

func (r *Row) columns() []column {
	return []column{
		{"date", textField(&r.Date, CSVCell)},
		{"claude_version", textField(&r.AgentVersion, CSVCell)},
		{"task_id", textField(&r.Task, CSVCell)},
		{"variant", textField(&r.Variant, CSVCell)},
		{"model", textField(&r.Model, CSVCell)},
		{"effort", textField(&r.Effort, CSVCell)},
		{"total_tokens", optionalField(&r.TotalTokens, countField)},
		{"input_tokens", countField(&r.Tokens.Input)},
		{"output_tokens", countField(&r.Tokens.Output)},
		{"cache_read", countField(&r.Tokens.CacheRead)},
		{"cache_creation", countField(&r.Tokens.CacheCreation)},
		{"provider_cached_tokens", countField(&r.ProviderCached)},
		{"provider_cached_tokens_measured", flagField(&r.ProviderCachedMeasured)},
		{"cost_usd", optionalField(&r.KnownCost, dollarsField)},
		{"cost_measured", flagField(&r.costMeasured)},
		{"primary_cost_provenance", textField((*string)(&r.CostProvenance), CSVCell)},
		{"wall_time_seconds", optionalField(&r.KnownWallSeconds, secondsField)},
		{"turns", countField(&r.Turns)},
		{"hook_triggers", countField(&r.HookTriggers)},
		{"bytes_before", optionalField(&r.KnownBytesBefore, countField)},
		{"bytes_after", optionalField(&r.KnownBytesAfter, countField)},
		{"artifacts_used", countField(&r.ArtifactsUsed)},
		{"external_tokens", countField(&r.ExternalTokens)},
		{"external_tokens_measured", flagField(&r.ExternalTokensMeasured)},
		{"external_cost_usd", dollarsField(&r.ExternalCost)},
		{"external_cost_measured", flagField(&r.ExternalCostMeasured)},
		{"total_cost_with_shift_usd", optionalField(&r.CostWithShift, dollarsField)},
		{"success", outcomeField(&r.Success)},
		{"corrections", optionalField(&r.KnownCorrections, countField)},
		{"notes", textField(&r.Notes, Note)},
		{"primary_tokens_measured", flagField(&r.TokensMeasured)},
	}
}

// Columns returns the CSV's header.
func Columns() (names []string) {
	for _, column := range new(Row).columns() {
		names = append(names, column.name)
	}
	return names
}

func fieldsOf(now time.Time, result Result) (fields []string) {
	result.CostProvenance = result.provenance()
	row := Row{
		Result: result, Date: now.Format(dateLayout), TotalTokens: opt.Of(result.Tokens.Total()),
		KnownCorrections: opt.Of(result.Corrections), KnownCost: opt.Of(result.Cost), KnownWallSeconds: opt.Of(result.WallSeconds),
		KnownBytesBefore: opt.Of(result.BytesBefore), KnownBytesAfter: opt.Of(result.BytesAfter), costMeasured: result.CostMeasured(),
	}
	if result.ShiftMeasured() {
		row.CostWithShift = opt.Of(result.Cost + result.ExternalCost)
	}
	for _, column := range row.columns() {
		fields = append(fields, column.write())
	}
	return fields
}

func parseRow(fields []string) (Row, error) {
	var r Row
	for i, column := range r.columns() {
		if err := column.read(strings.TrimSpace(fields[i])); err != nil {
			return r, fmt.Errorf("%s %w", column.name, err)
		}
	}
	r.CostProvenance = r.provenance()
	r.Corrections, r.Cost, r.WallSeconds = r.KnownCorrections.Or(0), r.KnownCost.Or(0), r.KnownWallSeconds.Or(0)
	r.BytesBefore, r.BytesAfter = r.KnownBytesBefore.Or(0), r.KnownBytesAfter.Or(0)
	switch {
	case r.Task == "" || r.Variant == "":
		return r, errors.New("task_id or variant is empty")
	case !slices.Contains([]Provenance{Unavailable, ClientEstimate, ProviderExport}, r.CostProvenance):
		return r, errors.New("primary_cost_provenance is not client_estimate, provider_export or unavailable")
	case r.costMeasured != r.CostMeasured():
		return r, errors.New("cost_measured and primary_cost_provenance disagree: a measured cost is a provider_export")
	case r.costMeasured && !r.KnownCost.Known():
		return r, errors.New("cost_usd is empty, but cost_measured is true")
	case r.TokensMeasured && !r.TotalTokens.Known():
		return r, errors.New("total_tokens is empty, but primary_tokens_measured is true")
	}
	return r, nil
}

func textField(value *string, clean func(string) string) field {
	return field{func() string { return clean(*value) }, func(s string) error { *value = s; return nil }}
}

func flagField(value *bool) field {
	return field{func() string { return strconv.FormatBool(*value) }, func(s string) error {
		*value = strings.EqualFold(s, "true")
		if !*value && s != "" && !strings.EqualFold(s, "false") {
			return errors.New("is neither true nor false")
		}
		return nil
	}}
}

// outcomeField is a flag that may not be empty, because an unknown outcome is no failure.
func outcomeField(value *bool) field {
	plain := flagField(value)
	return field{plain.write, func(s string) error { return plain.read(cmp.Or(s, "empty")) }}
}

// numberField reads an empty field as 0.
func numberField(write func() string, limit float64, set func(float64)) field {
	return field{write, func(s string) error {
		if s == "" {
			return nil
		}
		n, err := strconv.ParseFloat(s, 64)
		if err != nil || math.IsNaN(n) || n < 0 || n > limit {
			return fmt.Errorf("is not a number from 0 to %.0f", limit)
		}
		set(n)
		return nil
	}}
}

// The limits below leave room for the columns that are sums.

func countField(value *int64) field {
	return numberField(func() string { return strconv.FormatInt(*value, 10) }, 4*MaxCount, func(n float64) { *value = int64(n) })
}

func dollarsField(value *money.USD) field {
	return numberField(func() string { return sixPlaces(value.Dollars()) }, 2*MaxDollars, func(n float64) { *value = USD(n) })
}

func secondsField(value *float64) field {
	return numberField(func() string { return sixPlaces(*value) }, MaxCount, func(n float64) { *value = n })
}

func optionalField[T comparable](value *opt.Value[T], of func(*T) field) field {
	inner, known := value.Get()
	plain := of(&inner)
	return field{func() string {
		if !known {
			return ""
		}
		return plain.write()
	}, func(s string) error {
		err := plain.read(s)
		if s != "" {
			*value = opt.Of(inner)
		}
		return err
	}}
}

// USD converts dollars that are within the format's limit.
func USD(dollars float64) money.USD { return money.USD(math.Round(dollars * float64(money.Dollar))) }

func sixPlaces(n float64) string { return strconv.FormatFloat(n, 'f', 6, 64) }
