package codex

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
)

func tomlToJSON(text []byte) ([]byte, error) {
	var table map[string]any
	if err := toml.Unmarshal(text, &table); err != nil {
		return nil, err
	}
	return json.Marshal(table, json.Deterministic(true))
}

func jsonToTOML(text []byte) ([]byte, error) {
	table, err := tomlValue(gjson.ParseBytes(text))
	if err != nil {
		return nil, err
	}
	return toml.Marshal(table)
}

// tomlValue keeps whole numbers whole: Codex refuses 2.0 where it wants 2.
func tomlValue(value gjson.Result) (any, error) {
	var err error
	switch {
	case value.IsObject():
		table := map[string]any{}
		for name, member := range value.Map() {
			table[name], err = tomlValue(member)
			if err != nil {
				return nil, err
			}
		}
		return table, nil
	case value.IsArray():
		items := value.Array()
		list := make([]any, len(items))
		for i, item := range items {
			list[i], err = tomlValue(item)
			if err != nil {
				return nil, err
			}
		}
		return list, nil
	case value.Type == gjson.Null:
		return nil, errors.New("TOML has no null")
	}
	if whole, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
		return whole, nil
	}
	return value.Value(), nil
}
