package price

import (
	_ "embed"

	"github.com/go-json-experiment/json"
)

// Source says where the built-in prices come from. builtin.json repeats it.
const Source = "LiteLLM 1.114.2 and vendors' list prices, read on 2026-12-25"

//go:embed builtin.json
var builtinJSON []byte

type builtinFile struct {
	Source string `json:"source"`
	Models Table  `json:"models"`
}

// Builtin returns the list prices of current coding models. The table is the caller's to change.
func Builtin() Table {
	var file builtinFile
	if err := json.Unmarshal(builtinJSON, &file, json.RejectUnknownMembers(true)); err != nil {
		panic("price: builtin.json: " + err.Error())
	}
	return file.Models
}
