package frozen

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/usage"
)

const twoArmMethods = `{
	"token_formula": "P=input_tokens+cache_creation_input_tokens+cache_read_input_tokens+output_tokens",
	"arm_cost_formula": "C=P of the first attempt, plus P of the retry if there was one",
	"paired_formula": "D=C(treatment)-C(baseline)",
	"delta_formula": "Delta=mean_task(mean_repetition(D))",
	"retry_formula": "Gamma=mean_task(mean_repetition(I_treatment-I_baseline))",
	"bootstrap": "SplitMix64-v1;10000x12-task-cluster;Hyndman-Fan-Type-7",
	"correction_formula": "the same bootstrap, of treatment less baseline in the score and in score>0",
	"token_upper_rule": "q0.975(Delta*)<0",
	"retry_upper_rule": "Gamma<=0 and q0.975(Gamma*)<=0",
	"correction_rule": "points_and_q0.975<=0_and_treatment_severity2<=baseline_severity2"}`

type twoArmReport struct {
	TwoArm
	Schema   string      `json:"schema_version"`
	Manifest digest.Hash `json:"manifest_sha256"`
	Attempts struct {
		Consumed int `json:"consumed"`
		Terminal int `json:"terminal"`
		Slots    int `json:"total_slots"`
	} `json:"attempt_counts"`
	Tokens struct {
		Input      opt.Value[int64] `json:"input_tokens"`
		CacheWrite opt.Value[int64] `json:"cache_creation_input_tokens"`
		CacheRead  opt.Value[int64] `json:"cache_read_input_tokens"`
		Output     opt.Value[int64] `json:"output_tokens"`
	} `json:"token_buckets"`
	Scores        opt.Value[digest.Hash] `json:"correction_input_sha256"`
	Observability observability          `json:"observability"`
	Methods       jsontext.Value         `json:"methods"`
	Claim         opt.Value[string]      `json:"claim"`
	Provenance    string                 `json:"provenance"`
}

type observability struct {
	Schedule          digest.Hash            `json:"schedule_sha256"`
	Draws             opt.Value[digest.Hash] `json:"sampled_index_sha256"`
	Permutation       digest.Hash            `json:"correction_permutation_sha256"`
	PermutationPrefix []int                  `json:"correction_permutation_prefix"`
	Receipts          []digest.Hash          `json:"receipt_sha256"`
	Transcripts       []digest.Hash          `json:"artifact_index_sha256"`
	Failures          []failure              `json:"failure_reasons"`
	Head              digest.Hash            `json:"attempt_index_sha256"`
	Inputs            inputs                 `json:"manifest_input_hashes"`
}

type failure struct {
	Reason status `json:"reason"`
	Count  int    `json:"count"`
}

func reportTwoArms(d design, run *history.Run, a attemptTally, scores Scores) twoArmReport {
	r := twoArmReport{
		TwoArm: analyzeTwoArm(d.Tasks, a.outcomes, scores), Schema: "contextguard.bench.study-report.v1", Manifest: d.hash(),
		Observability: observe(d, run, a), Methods: jsontext.Value(twoArmMethods), Provenance: "metered_by_paircheck",
	}
	r.Attempts.Consumed, r.Attempts.Terminal, r.Attempts.Slots = len(a.slots), a.accounted(), 2*len(run.Cells)
	tokens := usage.None()
	for _, s := range a.slots {
		for _, exchange := range s.attempt.Exchanges {
			for i := 0; exchange.Reply != nil && i < len(exchange.Reply.Usage); i++ {
				tokens = tokens.Add(exchange.Reply.Usage[i].Tokens())
			}
		}
	}
	r.Tokens.Input, r.Tokens.CacheWrite, r.Tokens.CacheRead, r.Tokens.Output = tokens.Input, tokens.CacheWrite, tokens.CacheRead, tokens.Output
	if r.Delta != nil {
		r.Observability.Draws = opt.Of(r.Delta.DrawsHash)
	}
	if scores != nil {
		r.Scores = opt.Of(digest.Of(canonical(run.Addenda)))
	}
	if r.Valid {
		r.Claim = opt.Of(fmt.Sprintf("By the frozen rule, the treatment spent fewer tokens on the 12 tasks of manifest %s. This says nothing of other tasks.", r.Manifest))
	}
	return r
}

func observe(d design, run *history.Run, a attemptTally) observability {
	order, hash := permutationOf(CorrectionSeed)
	o := observability{
		Schedule: digest.Of(canonical(pairsOf(d.Schedule))), Permutation: hash, PermutationPrefix: order[:18], Head: run.Head, Inputs: d.Inputs,
	}
	counts := map[status]int{}
	if a.blocked > 0 {
		counts[ruledOut] = a.blocked
	}
	for _, s := range a.slots {
		if s.status != solved {
			counts[s.status]++
		}
		if receipt := s.attempt.Receipt; receipt != nil {
			o.Receipts, o.Transcripts = append(o.Receipts, digest.Of(canonical(receipt))), append(o.Transcripts, receipt.Transcript)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		o.Failures = append(o.Failures, failure{reason, counts[reason]})
	}
	return o
}
