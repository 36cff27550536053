package contextguard

import "github.com/tidwall/gjson"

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
