package frozen

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/problem"
	"paircheck/internal/interop/contextguard"
)

func problemAt(file, cause, fix string) error { return problem.At(problem.Pos{File: file}, cause, fix) }

// readBytes changes nothing, not even line ends, since these files are pinned by their hashes.
func readBytes(file string) ([]byte, error) {
	const most = 100 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > most {
		return nil, problemAt(file, "this is not a file of at most 100 MiB", "check the path")
	}
	return os.ReadFile(file)
}

// readDocument reads a canonical JSON object that has exactly the members of fixed, with those values, and those of T.
func readDocument[T any](file, fixed string) (document T, hash digest.Hash, err error) {
	data, err := readBytes(file)
	if err != nil {
		return document, "", err
	}
	if syntax := contextguard.FindSyntaxError(data); syntax != nil {
		return document, "", syntax.In(file)
	}
	var members, wanted map[string]jsontext.Value
	if err := json.Unmarshal([]byte(fixed), &wanted); err != nil {
		return document, "", err
	}
	if json.Unmarshal(data, &members) != nil || !bytes.Equal(bytes.TrimSpace(canonical(members)), bytes.TrimSuffix(data, []byte("\n"))) {
		return document, "", problemAt(file,
			"it must be canonical JSON: one object on one line of ASCII, with sorted keys and no spaces", "rewrite it with `jq -acS .`")
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if want := canonical(wanted[key]); !bytes.Equal(canonical(members[key]), want) {
			return document, "", problemAt(file, fmt.Sprintf("%s must equal %s", key, bytes.TrimSpace(want)),
				"the study's design is frozen; use `paircheck run` for another")
		}
		delete(members, key)
	}
	for field := range reflect.TypeFor[T]().Fields() {
		if key := field.Tag.Get("json"); members[key] == nil || members[key].Kind() == 'n' {
			return document, "", problemAt(file, key+" is missing", "add it")
		}
	}
	if err := json.Unmarshal(canonical(members), &document, json.RejectUnknownMembers(true)); err != nil {
		return document, "", problemAt(file, err.Error(), "correct that member")
	}
	return document, digest.Of(data), nil
}
