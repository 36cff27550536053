package contextguard

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
)

// shape is what a member of a control must be.
type shape struct {
	name, want string
	fits       func(gjson.Result) bool
}

func flagShape(name string) shape { return shape{name, "true or false", gjson.Result.IsBool} }

func textShape(name string, bytes int) shape {
	return shape{name, fmt.Sprintf("text of at most %d bytes", bytes), func(v gjson.Result) bool { return v.Type == gjson.String && len(v.Str) <= bytes }}
}

func countShape(name string) shape {
	return shape{name, "a whole number from 0 to 10000", func(v gjson.Result) bool {
		n, err := strconv.Atoi(v.Raw)
		return err == nil && n >= 0 && n <= 10_000
	}}
}

var sha256Text = lazy.Regexp(`^[0-9a-f]{64}$`)

// profileChecker keeps the first thing that is wrong with a row.
type profileChecker struct {
	row  ProfileRow
	seen []string
	err  error
}

func (c *profileChecker) require(holds bool, code ProfileCode, cause string) {
	if !holds && c.err == nil {
		c.err = RejectProfile(code, c.row.Replay.Line, cause)
	}
}

// control returns one of the controls, which has exactly these members.
func (c *profileChecker) control(name string, shapes ...shape) Fields {
	value, path := c.row.Controls[name], "evaluation_controls."+name
	control := FieldsOf(value)
	c.seen = append(c.seen, name)
	c.require(value.Exists(), ControlsMissing, path+" is missing")
	c.require(control != nil, SchemaInvalid, path+" must be an object")
	var names []string
	for _, s := range shapes {
		names = append(names, s.name)
		c.require(s.fits(control[s.name]), SchemaInvalid, path+"."+s.name+" must be "+s.want)
	}
	c.require(control.Only(names...), SchemaInvalid, path+" has an unknown key")
	return control
}

func checkControls(task Task, row ProfileRow) (ProfileFinding, error) {
	const label, note = 120, 500
	c, f := &profileChecker{row: row}, ProfileFinding{Result: row.Result}
	c.require(row.Controls != nil, ControlsMissing, "evaluation_controls is missing")

	prompt := c.control("prompt_evidence", textShape("source_label", label),
		shape{"sha256", "a SHA-256 in lower case", func(v gjson.Result) bool { return sha256Text().MatchString(v.Str) }})
	asked, err := task.PromptFor(row.Variant)
	c.require(task.PromptFiles[row.Variant] != "" && err == nil, PromptBindingInvalid, "the variant needs a readable file in variant_prompt_files")
	c.require(prompt["sha256"].Str == string(digest.Of([]byte(asked))), PromptBindingInvalid, "prompt_evidence.sha256 is not that of the prompt file")

	f.Omits = c.control("source_omission", flagShape("present"), textShape("transform", label))["present"].Bool()
	fallback := c.control("exact_text_fallback", flagShape("available"), flagShape("verified"),
		textShape("receipt_id", 200), textShape("content_sha256", 200), textShape("retrieval_command", note),
		shape{name: "verifier_projection", fits: func(gjson.Result) bool { return true }})
	f.HasProjection, f.FallbackVerified = fallback.Set("verifier_projection"), fallback["verified"].Bool()
	if f.FallbackVerified {
		c.verifiedFallback(fallback)
	}

	zones := c.control("protected_zone_review", textShape("policy", label), flagShape("review_completed"),
		countShape("included_protected_regions"), countShape("included_prompt_like_regions"), textShape("reviewer_label", label), textShape("review_note", note))
	f.ZonesProtected = zones["policy"].Str == "deny" && zones["review_completed"].Bool() &&
		zones["included_protected_regions"].Int() == 0 && zones["included_prompt_like_regions"].Int() == 0

	missed := c.control("missed_context_review", flagShape("review_completed"), flagShape("present"), flagShape("correction_required"), textShape("summary", note))
	f.NothingMissed = missed["review_completed"].Bool() && !missed["present"].Bool()

	correction := c.control("human_correction", countShape("count"), textShape("reason", note))
	c.require(correction["count"].Int() == row.Corrections, CorrectionInconsistent, "human_correction.count differs from corrections")
	c.require(row.Corrections == 0 || !isOneOf(correction["reason"].Str, "", "none"), CorrectionInconsistent, "a correction needs a reason")

	usage := c.control("provider_usage", flagShape("primary_tokens_measured"), flagShape("primary_cost_measured"), flagShape("provider_called"))
	c.require(usage["primary_tokens_measured"].Bool() == row.TokensMeasured && usage["primary_cost_measured"].Bool() == row.CostMeasured(),
		MeasurementInconsistent, "provider_usage differs from what the row and its provenance let count as measured")

	shifted := c.control("shifted_cost", flagShape("external_tokens_measured"), flagShape("external_cost_measured"),
		shape{"status", "measured or unmeasured", func(v gjson.Result) bool { return v.Str == "measured" || v.Str == "unmeasured" }})
	tokens, cost := shifted["external_tokens_measured"].Bool(), shifted["external_cost_measured"].Bool()
	c.require(tokens == row.ExternalTokensMeasured && cost == row.ExternalCostMeasured, MeasurementInconsistent,
		"shifted_cost differs from the row's own flags")
	c.require((shifted["status"].Str == "measured") == (tokens && cost), MeasurementInconsistent, "shifted_cost.status differs from its flags")

	c.control("control_provenance", textShape("review_source", label), textShape("verifier_label", label))
	c.require(row.Controls.Only(c.seen...), SchemaInvalid, "evaluation_controls has an unknown key")
	return f, c.err
}

func isOneOf(text string, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(text)))
}

const verifierSchema = "contextguard.experiments.proof-carrying-context-verification.v1"

// boundaryDigest is the SHA-256 of the sentence in which a verifier's record disclaims any wider authority.
var boundaryDigest digest.Hash = "9db3a2be47797af391528256177d3399e025ac4490308da5b22b76f161020fc2"

// verifiedFallback checks that a fallback which says it was verified comes with a record that says the same.
func (c *profileChecker) verifiedFallback(fallback Fields) {
	claims := func(holds bool, but string) {
		c.require(holds, FallbackInconsistent, "exact_text_fallback is marked verified, but "+but)
	}
	c.require(sha256Text().MatchString(fallback["content_sha256"].Str), SchemaInvalid, "a verified fallback's content_sha256 must be a SHA-256 in lower case")
	claims(fallback["available"].Bool(), "not available")
	for _, name := range []string{"receipt_id", "retrieval_command"} {
		claims(!isOneOf(fallback[name].Str, "", "none", "null", "n/a", "-"), name+" is a placeholder")
	}

	projection := FieldsOf(fallback["verifier_projection"])
	claims(projection != nil, "has no verifier_projection")
	c.require(projection.Only("schema", "status", "blockers", "candidate_replacement", "claim_boundary", "proof_unit"),
		SchemaInvalid, "verifier_projection has an unknown key")
	claims(projection["schema"].Str == verifierSchema, "the projection's schema is not "+verifierSchema)
	claims(projection["status"].Str == "verified", "the projection's status is not verified")
	blockers := projection["blockers"]
	c.require(blockers.IsArray() && len(blockers.Array()) <= 20, SchemaInvalid, "verifier_projection.blockers must be a list of at most 20")
	claims(len(blockers.Array()) == 0, "the projection lists blockers")
	claims(!projection.Set("candidate_replacement"), "the projection has a candidate_replacement")
	claims(digest.Of([]byte(projection["claim_boundary"].Str)) == boundaryDigest, "claim_boundary is not the verifier's own sentence")

	unit := FieldsOf(projection["proof_unit"])
	claims(unit != nil, "the projection has no proof_unit")
	confirmations := []string{"receipt_verified", "content_hash_verified", "rehydration_receipt_bound", "rehydration_syntax_valid", "rehydration_verified"}
	c.require(unit.Only(append(confirmations, "status", "rehydration_executed", "receipt_id", "content_hash_declared_value", "retrieval_command")...),
		SchemaInvalid, "proof_unit has an unknown key")
	claims(unit["status"].Str == "verified", "proof_unit.status is not verified")
	for _, name := range confirmations {
		claims(unit[name].Type == gjson.True, "proof_unit."+name+" is not true")
	}
	claims(unit["rehydration_executed"].Type == gjson.False, "proof_unit.rehydration_executed is not false")
	for _, names := range [][2]string{{"receipt_id", "receipt_id"}, {"content_hash_declared_value", "content_sha256"}, {"retrieval_command", "retrieval_command"}} {
		claims(unit[names[0]].Str == fallback[names[1]].Str, "proof_unit."+names[0]+" differs from its "+names[1])
	}
}
