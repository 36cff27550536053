package contextguard

import (
	"fmt"
	"slices"

	"paircheck/internal/base/problem"
)

// A task may declare the image-context evaluation profile. Its evidence is rejected if it contradicts itself.
// Evidence that is consistent but unfavourable becomes a finding.

// ProfileCode starts the message of a rejection.
type ProfileCode string

const (
	ControlsMissing         ProfileCode = "profile_controls_missing"
	SchemaInvalid           ProfileCode = "profile_schema_invalid"
	BindingMismatch         ProfileCode = "profile_binding_mismatch"
	BatchIncomplete         ProfileCode = "profile_batch_incomplete"
	FreshOutputRequired     ProfileCode = "profile_fresh_output_required"
	PromptBindingInvalid    ProfileCode = "profile_prompt_binding_invalid"
	CorrectionInconsistent  ProfileCode = "profile_correction_inconsistent"
	MeasurementInconsistent ProfileCode = "profile_measurement_inconsistent"
	FallbackInconsistent    ProfileCode = "profile_fallback_claim_inconsistent"
)

// RejectProfile returns a rejection. The cause must hold no text of the input, so the evidence's line,
// unless it is 0, is all that says where.
func RejectProfile(code ProfileCode, line int, cause string) error {
	where := "task " + Redacted
	if line > 0 {
		where = fmt.Sprintf("evidence line %d", line)
	}
	return problem.New(fmt.Sprintf("%s: %s: %s", code, where, cause), "nothing was written; put this right and replay again")
}

// ProfileRow is a line of evidence.
type ProfileRow struct {
	Result
	// Declared says that it names the profile.
	Declared bool
	// Controls is nil if it has none.
	Controls Fields
}

// ProfileFinding is what the controls of one accepted row come to.
type ProfileFinding struct {
	Result
	// Omits says that the prompt left out some of the source.
	Omits bool
	// HasProjection says that a verifier's record came with the fallback, whatever it says.
	HasProjection, FallbackVerified bool
	ZonesProtected, NothingMissed   bool
}

// CheckProfiles validates the whole batch, and returns a finding for each profiled target.
func CheckProfiles(s Suite, targets []Target, baseline string, rows []ProfileRow) (findings []ProfileFinding, err error) {
	profiled, rowsOf := map[string]bool{}, map[string][]ProfileRow{}
	for _, task := range s.Tasks {
		if task.Profiled() {
			profiled[task.ID] = true
		}
	}
	for _, row := range rows {
		if !profiled[row.Task] && (row.Declared || row.Controls != nil) {
			return nil, RejectProfile(BindingMismatch, row.Replay.Line, "the row has a profile or controls, but its task declares no profile")
		}
		rowsOf[row.Task] = append(rowsOf[row.Task], row)
	}
	variants, selected := s.VariantNames(), map[string]int{}
	if len(profiled) > 0 && (len(variants) < 2 || !slices.Contains(variants, baseline)) {
		return nil, RejectProfile(BatchIncomplete, 0, "the variants must include the baseline and another")
	}
	for _, target := range targets {
		selected[target.Task.ID]++
	}
	for _, task := range s.Tasks {
		if !task.Profiled() || selected[task.ID] == 0 {
			continue
		}
		if selected[task.ID] != len(variants) {
			return nil, RejectProfile(BatchIncomplete, 0, "all variants are replayed together, so --variant cannot be used")
		}
		if err := checkCoverage(rowsOf[task.ID], variants); err != nil {
			return nil, err
		}
		for _, row := range rowsOf[task.ID] {
			finding, err := checkControls(task, row)
			if err != nil {
				return nil, err
			}
			findings = append(findings, finding)
		}
	}
	return findings, nil
}

func checkCoverage(rows []ProfileRow, variants []string) error {
	left := slices.Clone(variants)
	for _, row := range rows {
		at := slices.Index(left, row.Variant)
		if at < 0 {
			return RejectProfile(BatchIncomplete, row.Replay.Line, "the row's variant is unknown, or already has a row")
		}
		left = slices.Delete(left, at, at+1)
	}
	for _, row := range rows {
		if !row.Declared {
			code := BindingMismatch
			if row.Controls == nil {
				code = BatchIncomplete
			}
			return RejectProfile(code, row.Replay.Line, "the row lacks its task's evaluation_profile")
		}
	}
	if len(left) > 0 {
		return RejectProfile(BatchIncomplete, 0, "a variant has no row of evidence")
	}
	return nil
}
