package contextguard

import (
	"github.com/tidwall/gjson"

	"paircheck/internal/base/digest"
)

const verifierSchema = "contextguard.experiments.proof-carrying-context-verification.v1"

// boundaryDigest is the SHA-256 of the sentence in which a verifier's record disclaims any wider authority.
var boundaryDigest digest.Hash = "9db3a2be47797af391528256177d3399e025ac4490308da5b22b76f161020fc2"

// verifiedFallback checks that a fallback which says it was verified comes with a record that says the same.
func (c *profileChecker) verifiedFallback(fallback Fields) {
	claims := func(holds bool, but string) {
		c.require(holds, FallbackInconsistent, "exact_text_fallback is marked verified, but "+but)
	}
	c.require(isSHA256(fallback["content_sha256"].Str), SchemaInvalid, "a verified fallback's content_sha256 must be a SHA-256 in lower case")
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
