package price

import (
	_ "embed"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"paircheck/internal/base/label"
)

//go:embed builtin.json
var builtinJSON []byte

// List is the vendors' list prices over time.
type List struct {
	Source string `json:"source"`
	// Read is when the sources were last read.
	Read day `json:"read"`
	// Models holds each model's rates before any of its changes.
	Models Table `json:"models"`
	// Changes holds the entries that replace those from a day on.
	Changes map[day]Table       `json:"changes"`
	Retired map[label.Label]day `json:"retired"`
	// Former holds models that are no longer sold. Only old logs need them.
	Former Table `json:"former"`
}

// day is midnight in UTC, written as 2027-01-01.
type day struct{ start time.Time }

func (d *day) UnmarshalText(text []byte) (err error) {
	d.start, err = time.Parse(time.DateOnly, string(text))
	return err
}

func (d day) String() string { return d.start.Format(time.DateOnly) }

// BuiltinList returns the list prices of current coding models. They are the caller's to change.
func BuiltinList() List {
	var list List
	if err := json.Unmarshal(builtinJSON, &list, json.RejectUnknownMembers(true)); err != nil {
		panic("price: builtin.json: " + err.Error())
	}
	return list
}

// Builtin returns the rates for results that bring no prices of their own. They are the same on every day.
func Builtin() Table { return BuiltinList().Models }

// On returns the rates in force at a time, and where they come from.
func (l List) On(now time.Time) (rates Table, source string) {
	rates, since := maps.Clone(l.Models), ""
	for _, from := range l.changeDays() {
		if !now.Before(from.start) {
			maps.Copy(rates, l.Changes[from])
			since = ", with the changes up to " + from.String()
		}
	}
	return rates, l.Source + ", read on " + l.Read.String() + since
}

func (l List) changeDays() []day {
	return slices.SortedFunc(maps.Keys(l.Changes), func(a, b day) int { return a.start.Compare(b.start) })
}
