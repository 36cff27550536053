package contextguard

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"paircheck/internal/base/digest"
)

func TestAVerifiedFallbackMustAgreeWithItsRecord(t *testing.T) {
	// The real sentence is not ours to keep; the outside cases in package replay cover its digest.
	original := boundaryDigest
	boundaryDigest = digest.Of([]byte("local only"))
	t.Cleanup(func() { boundaryDigest = original })

	hash := strings.Repeat("a", 64)
	sound := `{"available": true, "verified": true, "receipt_id": "r1", "content_sha256": "` + hash + `", "retrieval_command": "get r1",
		"verifier_projection": {"schema": "` + verifierSchema + `", "status": "verified", "blockers": [], "claim_boundary": "local only",
		"proof_unit": {"status": "verified", "receipt_id": "r1", "content_hash_declared_value": "` + hash + `", "retrieval_command": "get r1",
		"receipt_verified": true, "content_hash_verified": true, "rehydration_receipt_bound": true, "rehydration_syntax_valid": true,
		"rehydration_verified": true, "rehydration_executed": false}}}`
	check := func(fallback string) error {
		c := &profileChecker{row: ProfileRow{Result: Result{Replay: &Replay{Line: 1}}}}
		c.verifiedFallback(FieldsOf(gjson.Parse(fallback)))
		return c.err
	}
	if err := check(sound); err != nil {
		t.Fatal(err)
	}
	const projection, unit = "verifier_projection.", "verifier_projection.proof_unit."
	for code, edits := range map[ProfileCode][]string{
		SchemaInvalid: {`content_sha256="PRIVATE"`, projection + `PRIVATE=1`, projection + `blockers=null`, unit + `PRIVATE=1`},
		FallbackInconsistent: {
			`available=false`, `receipt_id=" N/A "`, `verifier_projection=null`, projection + `schema="PRIVATE"`, projection + `status="PRIVATE"`,
			projection + `blockers=["PRIVATE"]`, projection + `candidate_replacement="PRIVATE"`, projection + `claim_boundary="local only."`,
			projection + `proof_unit=[]`, unit + `status="PRIVATE"`, unit + `rehydration_verified="true"`, unit + `rehydration_executed=null`,
			unit + `receipt_id="PRIVATE"`, unit + `content_hash_declared_value="PRIVATE"`, unit + `retrieval_command="PRIVATE"`,
		},
	} {
		for _, edit := range edits {
			path, value, _ := strings.Cut(edit, "=")
			edited, _ := sjson.SetRaw(sound, path, value)
			if err := check(edited); err == nil || !strings.HasPrefix(err.Error(), string(code)) || strings.Contains(err.Error(), "PRIVATE") {
				t.Errorf("%s: %v, want %s", edit, err, code)
			}
		}
	}
}
