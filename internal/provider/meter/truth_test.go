package meter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/price"
	"paircheck/internal/evidence/usage"
	"paircheck/internal/provider/wire"
	"paircheck/test/testenv"
)

type servedRequest struct {
	Path  string         `json:"path"`
	Model label.Label    `json:"model"`
	Usage jsontext.Value `json:"usage"`
}

// classes sorts the captured usage by the providers' documented rules, without the decoder.
func (s servedRequest) classes(t *testing.T, endpoint label.Label) usage.Usage {
	n := func(path string) (count int64) {
		value := s.Usage
		for name := range strings.SplitSeq(path, ".") {
			var fields map[string]jsontext.Value
			if json.Unmarshal(value, &fields) != nil || fields[name] == nil {
				return 0
			}
			value = fields[name]
		}
		if err := json.Unmarshal(value, &count); err != nil {
			t.Fatal(err)
		}
		return count
	}
	nested := func(input, output string) usage.Usage {
		read, write := n(input+"_details.cached_tokens"), n(input+"_details.cache_write_tokens")
		return usage.Usage{Input: n(input) - read - write, CacheRead: read, CacheWrite5m: write, Output: n(output)}
	}
	switch endpoint {
	case "responses":
		return nested("input_tokens", "output_tokens")
	case "chat_completions":
		return nested("prompt_tokens", "completion_tokens")
	case "generate_content":
		prompt, read := n("promptTokenCount"), n("cachedContentTokenCount")
		return usage.Usage{Input: prompt - read, CacheRead: read, Output: n("totalTokenCount") - prompt}
	}
	long := n("cache_creation.ephemeral_1h_input_tokens")
	return usage.Usage{
		Input: n("input_tokens"), CacheRead: n("cache_read_input_tokens"),
		CacheWrite5m: n("cache_creation_input_tokens") - long, CacheWrite1h: long, Output: n("output_tokens"),
	}
}

func TestEveryCapturedUsageIsSortedAndItsModelPriced(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "agents"), "*", "*.truth.json"))
	prices, checked := price.Builtin(), map[label.Label]int{}
	for _, file := range files {
		var truth struct {
			Served []servedRequest `json:"served"`
		}
		data, _ := os.ReadFile(file)
		if err := json.Unmarshal(data, &truth); err != nil {
			t.Fatal(file, err)
		}
		for _, served := range truth.Served {
			if served.Usage.Kind() != '{' {
				continue
			}
			path, _, _ := strings.Cut(served.Path, "?")
			_, unprefixed, _ := strings.Cut(path, "/v1")
			endpoint, routed := wire.Route("POST", "/v1"+unprefixed)
			if !routed {
				t.Fatalf("%s: no route for %s", file, path)
			}
			decoder := wire.Request{Endpoint: endpoint}.NewDecoder()
			decoder.Body([]byte(`{"candidates":[{"finishReason":"STOP"}],"usage":` + string(served.Usage) + `,"usageMetadata":` + string(served.Usage) + `}`))
			got, want := decoder.Reply(false), served.classes(t, endpoint.Name)
			if !slices.Equal(got.Usage, []usage.Usage{want}) || !got.FinalUsage {
				t.Errorf("%s: %s gives %+v, want %+v", file, served.Usage, got, want)
			}
			// The captures have cache writes even for models that make none.
			want.CacheWrite5m, want.CacheWrite1h = 0, 0
			if !strings.HasSuffix(string(served.Model), "-model") && prices.Spend(served.Model, event.Reply{Usage: []usage.Usage{want}}).Unpriced {
				t.Errorf("%s: %s has no price", file, served.Model)
			}
			checked[endpoint.Name]++
		}
	}
	t.Log(checked)
	if len(checked) != 4 {
		t.Error("want captures of all four protocols")
	}
}
