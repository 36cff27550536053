package runner

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"paircheck/internal/agent"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/label"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/model"
)

// detail returns the words that best explain why an attempt is not valid.
func (s *session) detail(attempt *history.Attempt, reasons []cell.Reason) string {
	has := func(codes ...cell.Reason) bool {
		return slices.ContainsFunc(reasons, func(reason cell.Reason) bool { return slices.Contains(codes, reason.Code()) })
	}
	receipt := attempt.Receipt
	if attempt.Cell.IsCanary() && len(reasons) == 0 {
		return ""
	}
	var failed *event.Reply
	for _, exchange := range attempt.Exchanges {
		if exchange.Reply != nil && exchange.Reply.Outcome != event.Answered {
			failed = exchange.Reply
		}
	}
	// An add-on's own words are bounded already, and the cause is often at their end.
	parts := []string{s.textStart(receipt.Error, 1000)}
	switch {
	case failed != nil && has(cell.ZeroWork, cell.ProviderRefused, cell.ProviderUnavailable):
		if failed.Status != 0 {
			parts = append(parts, fmt.Sprintf("HTTP %d", failed.Status))
		}
		parts = append(parts, cmp.Or(message(s.excerpt(failed.Error)), string(failed.ErrorCode)))
	case has(cell.ZeroWork, cell.LaunchFailed):
		parts = append(parts, s.excerpt(cmp.Or(receipt.Stderr, receipt.Transcript)))
	case receipt.Check != nil && (has(cell.CheckerFault) || receipt.Check.Void):
		parts = append(parts, s.excerpt(receipt.Check.Output))
	case has(cell.ArmNotDelivered, cell.ArmContaminated) && !s.study.Redacted:
		parts = append(parts, s.probes(attempt, reasons)...)
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// probes spells out the expectations that the reasons name by hash.
func (s *session) probes(attempt *history.Attempt, reasons []cell.Reason) []string {
	encoded, _ := s.host.Inputs.Read(attempt.Cell.Spec.Recipe)
	decoded, _ := agent.DecodeRecipe(encoded) // the attempt has just read it
	var texts []string
	for _, probe := range decoded.Probes {
		if slices.ContainsFunc(reasons, func(reason cell.Reason) bool { return reason == reason.Code().With(string(probe.ID())) }) {
			texts = append(texts, fmt.Sprintf("%.80q", probe.Text))
		}
	}
	return texts
}

// message returns the sentence in a provider's JSON error, or else the text as it is.
func message(text string) string {
	var body struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = json.Unmarshal([]byte(text), &body) // the member may have been read before the excerpt ended
	return cmp.Or(body.Error.Message, text)
}

func (s *session) excerpt(hash digest.Hash) string { return s.textStart(hash, 300) }

func (s *session) textStart(hash digest.Hash, most int64) string {
	file, err := s.Folder.Evidence().Open(hash)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, most))
	return string(start)
}

// advice gives the line that accepts the other names under which an attempt was answered.
func advice(attempt *history.Attempt, reasons []cell.Reason) string {
	names := slices.Clone(attempt.Cell.Arm.ServedAs)
	var pairs []string
	for _, exchange := range attempt.Exchanges {
		asked, reply := exchange.Request.Model, exchange.Reply
		if reply != nil && !model.Matches(asked, reply.Model) && !slices.Contains(names, reply.Model) &&
			slices.Contains(reasons, cell.ModelMismatch.With(string(reply.Model))) && reply.Model != "" {
			names, pairs = append(names, reply.Model), append(pairs, fmt.Sprintf("%s is the provider's name for %s", reply.Model, asked))
		}
	}
	if len(pairs) == 0 {
		return ""
	}
	for i, name := range names {
		if !plainInYAML().MatchString(string(name)) {
			names[i] = label.Label(strconv.Quote(string(name)))
		}
	}
	return fmt.Sprintf("if %s, add this line to the arm:\n    served_as: [%s]", strings.Join(pairs, " and "), phrase.Join(names, ", "))
}

var plainInYAML = lazy.Regexp(`^[A-Za-z][\w./+-]*$`)
