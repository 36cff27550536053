package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/doc"
	"paircheck/internal/report"
)

// contract is the part of a JSON report that every release must compute alike. Prose and later fields are
// left out, so that an old bundle still holds when the report has grown. Never add to it.
type contract struct {
	Schema   *string `json:"schema"`
	Study    *string `json:"study"`
	Complete *bool   `json:"complete"`
	Evidence *string `json:"evidence"`
	Manifest *string `json:"manifest"`
	Head     *string `json:"head"`
	Spent    struct {
		Tokens *int64   `json:"tokens"`
		USD    *float64 `json:"usd"`
	} `json:"spent"`
	Arms []struct {
		Name  *string `json:"name"`
		Cells struct {
			Valid       *int64 `json:"valid"`
			CostInvalid *int64 `json:"cost_invalid"`
			Invalid     *int64 `json:"invalid"`
			Absent      *int64 `json:"absent"`
		} `json:"cells"`
		Solved *int64   `json:"solved"`
		Tokens tokens   `json:"tokens"`
		USD    *float64 `json:"usd"`
	} `json:"arms"`
	Comparisons []struct {
		Control   *string  `json:"control"`
		Candidate *string  `json:"candidate"`
		Metric    *string  `json:"metric"`
		Verdict   *string  `json:"verdict"`
		PerSolved estimate `json:"per_solved"`
		Total     estimate `json:"total"`
		Success   estimate `json:"success"`
		Claim     struct {
			Allowed   *bool    `json:"allowed"`
			BlockedBy []string `json:"blocked_by"`
		} `json:"claim"`
	} `json:"comparisons"`
	Cells []struct {
		Task       *string  `json:"task"`
		Arm        *string  `json:"arm"`
		Repetition *int64   `json:"repetition"`
		Status     *string  `json:"status"`
		Reasons    []string `json:"reasons"`
		Solved     *bool    `json:"solved"`
		Attempts   *int64   `json:"attempts"`
		Tokens     tokens   `json:"tokens"`
		USD        *float64 `json:"usd"`
	} `json:"cells"`
}

type tokens struct {
	Input      *int64 `json:"input"`
	CacheRead  *int64 `json:"cache_read"`
	CacheWrite *int64 `json:"cache_write"`
	Output     *int64 `json:"output"`
	Total      *int64 `json:"total"`
}

type estimate struct {
	Ratio      *float64 `json:"ratio"`
	Difference *float64 `json:"difference"`
	Lower      *float64 `json:"lower"`
	Upper      *float64 `json:"upper"`
}

// tolerance allows for processors that round differently. Whole numbers must be equal.
const tolerance = 1e-9

func encode(r report.Report) ([]byte, error) {
	var encoded bytes.Buffer
	err := report.Write(&encoded, r, doc.JSON, doc.Style{})
	return encoded.Bytes(), err
}

func contractOf(encoded []byte) (*jsontext.Decoder, error) {
	var kept contract
	if err := json.Unmarshal(encoded, &kept); err != nil {
		return nil, err
	}
	data, err := json.Marshal(kept)
	return jsontext.NewDecoder(bytes.NewReader(data)), err
}

// sameReport names the first number or verdict of a stored report that is not the computed one's.
func sameReport(stored []byte, computed report.Report) error {
	encoded, err := encode(computed)
	if err != nil {
		return err
	}
	// This bounds memory: each empty object in the stored report would decode to a whole cell.
	if bytes.Count(stored, []byte("{")) > 10*bytes.Count(encoded, []byte("{")) {
		return fmt.Errorf("report.json has far more entries than the run's %d cells give", len(computed.Cells))
	}
	said, saidErr := contractOf(stored)
	found, foundErr := contractOf(encoded)
	if err := cmp.Or(saidErr, foundErr); err != nil {
		return fmt.Errorf("report.json: %w", err)
	}
	for {
		a, saidErr := said.ReadToken()
		b, foundErr := found.ReadToken()
		if err := cmp.Or(saidErr, foundErr); err == io.EOF { //nolint:errorlint // never wrapped
			return sameLaterFields(stored, encoded)
		} else if err != nil {
			return err
		}
		if a.Kind() != b.Kind() || a.String() != b.String() && !nearlyEqual(a, b) {
			return fmt.Errorf("report.json does not follow from the events: at %s it has %.80s, and they give %.80s", found.StackPointer(), a, b)
		}
	}
}

func nearlyEqual(a, b jsontext.Token) bool {
	var x, y float64
	if a.Kind() != '0' || !strings.ContainsAny(a.String()+b.String(), ".e") ||
		json.Unmarshal([]byte(a.String()), &x) != nil || json.Unmarshal([]byte(b.String()), &y) != nil {
		return false
	}
	return math.Abs(x-y) <= tolerance*max(1, math.Abs(y))
}
