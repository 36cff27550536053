package contextguard

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// AddTelemetry takes from an agent's result what the meter cannot see. Of each figure, the one nearest the top counts.
func (r *Result) AddTelemetry(result gjson.Result) {
	objects := objectsIn(result)
	first := func(paths ...string) (int64, bool) {
		for _, object := range objects {
			if n, found := figure(object, MaxCount, paths...); found {
				return int64(n), true
			}
		}
		return 0, false
	}
	hooks, _ := first("hook_triggers", "hookTriggerCount", "hook_trigger_count")
	r.HookTriggers = cmp.Or(r.HookTriggers, hooks)
	r.BytesBefore, _ = first("bytes_before", "bytesBefore", "raw_bytes_before")
	r.BytesAfter, _ = first("bytes_after", "bytesAfter", "visible_bytes_after")
	r.ArtifactsUsed, _ = first("artifacts_used", "artifact_count", "artifactsUsed")
	var cached []string
	for _, details := range []string{"prompt_tokens_details", "promptTokensDetails", "input_tokens_details", "inputTokensDetails"} {
		cached = append(cached, details+".cached_tokens", details+".cachedTokens")
	}
	r.ProviderCached, r.ProviderCachedMeasured = first(cached...)
	r.addExternal(objects)
	for _, path := range []string{"self_hosted_metrics", "metrics.self_hosted_metrics"} {
		r.SelfHosted = cmp.Or(r.SelfHosted, ParseSelfHosted([]byte(result.Get(path).Raw), "explicit_provider_payload."+path))
	}
}

var sources = []string{"auxiliary", "subagent", "provider"}

// addExternal takes a stated total, or else adds up the sources. Their cost is known only if each one that spent has its own.
func (r *Result) addExternal(objects []gjson.Result) {
	for _, object := range objects {
		if tokens, found := figure(object, MaxCount, "external_tokens"); found {
			dollars, priced := figure(object, MaxDollars, "external_cost_usd")
			r.ExternalTokens, r.ExternalTokensMeasured, r.ExternalCost, r.ExternalCostMeasured = int64(tokens), true, USD(dollars), priced
			return
		}
	}
	var tokens, dollars float64
	stated, priced := false, true
	for _, object := range objects {
		// An object with sources below it is their subtotal.
		if !statesSource(object) || slices.ContainsFunc(objectsIn(object)[1:], statesSource) {
			continue
		}
		for _, source := range sources {
			if n, found := figure(object, MaxCount, source+"_tokens"); found {
				cost, known := figure(object, MaxDollars, source+"_cost_usd")
				tokens, dollars, stated, priced = tokens+float64(int64(n)), dollars+cost, true, priced && (known || n < 1)
			}
		}
	}
	if stated && tokens <= MaxCount && dollars <= MaxDollars {
		r.ExternalTokens, r.ExternalTokensMeasured, r.ExternalCost, r.ExternalCostMeasured = int64(tokens), true, USD(dollars), priced
	}
}

func statesSource(object gjson.Result) bool {
	return slices.ContainsFunc(sources, func(source string) bool {
		_, found := figure(object, MaxCount, source+"_tokens")
		return found
	})
}

// objectsIn lists the objects level by level. It leaves out what the model wrote, which measures nothing.
func objectsIn(top gjson.Result) (objects []gjson.Result) {
	for queue := []gjson.Result{top}; len(queue) > 0; queue = queue[1:] {
		if queue[0].IsObject() {
			objects = append(objects, queue[0])
		}
		queue[0].ForEach(func(key, value gjson.Result) bool {
			if value.Type == gjson.JSON && key.Str != "permission_denials" && key.Str != "structured_output" {
				queue = append(queue, value)
			}
			return true
		})
	}
	return objects
}

func figure(object gjson.Result, limit float64, paths ...string) (float64, bool) {
	for _, path := range paths {
		if value := object.Get(path); value.Type == gjson.Number && value.Num >= 0 && value.Num <= limit {
			return value.Num, true
		}
	}
	return 0, false
}

// SelfHosted is what a local model server measured. It is never evidence about a hosted API.
type SelfHosted struct {
	Schema    string             `json:"schema_version"`
	Source    string             `json:"source"`
	Metrics   map[string]float64 `json:"metrics"`
	Labels    map[string]string  `json:"labels"`
	Available map[string]bool    `json:"measurement_availability"`
	Boundary  struct {
		ID            string `json:"id"`
		TokenClaim    bool   `json:"hosted_api_token_savings_claim_allowed"`
		CostClaim     bool   `json:"hosted_api_cost_savings_claim_allowed"`
		NeedsProvider bool   `json:"requires_provider_measured_matched_tasks_for_hosted_claims"`
		Reason        string `json:"reason"`
	} `json:"claim_boundary"`
}

// ParseSelfHosted reads a self_hosted_metrics object that was found at source. It leaves out a metric
// that is out of range, and returns nil if none is left.
func ParseSelfHosted(object []byte, source string) *SelfHosted {
	s := &SelfHosted{
		Schema: "contextguard.bench.self-hosted-metrics.v1", Source: source,
		Metrics: map[string]float64{}, Labels: map[string]string{}, Available: map[string]bool{},
	}
	for name, limit := range map[string]float64{"latency_ms": MaxSeconds * 1000, "peak_memory_mb": 1e7, "quality_score": 1} {
		value := gjson.GetBytes(object, name)
		s.Available[name] = value.Type == gjson.Number && value.Num >= 0 && value.Num <= limit
		if s.Available[name] {
			s.Metrics[name] = value.Num
		}
	}
	if len(s.Metrics) == 0 {
		return nil
	}
	for _, name := range []string{"model_server", "optimization", "quality_metric"} {
		if label := CleanText(gjson.GetBytes(object, name).Str); label != "" {
			s.Labels[name] = shorten(label, 120)
		}
	}
	s.Boundary.ID, s.Boundary.NeedsProvider = "self_hosted_metrics_only_not_hosted_api_token_or_cost_savings", true
	s.Boundary.Reason = "A local server's speed, memory and quality say nothing about what a hosted API bills."
	return s
}
