package inspectlog

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"paircheck/internal/base/digest"
	"paircheck/internal/base/lazy"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/cell"
	"paircheck/internal/interop/batch"
)

// sample is one epoch of one sample.
type sample struct {
	ID     id             `json:"id"`
	Epoch  int            `json:"epoch"`
	Input  jsontext.Value `json:"input"`
	Scores map[string]struct {
		Value  jsontext.Value `json:"value"`
		Reason string         `json:"reason"`
	} `json:"scores"`
	Usage     map[string]counts `json:"model_usage"`
	Events    []event           `json:"events"`
	Completed string            `json:"completed_at"`
	// Seconds leaves out the waits for the provider.
	Seconds opt.Value[float64] `json:"working_time"`
	Limit   struct {
		Type string `json:"type"`
	} `json:"limit"`
	Error *struct {
		Message   string `json:"message"`
		Traceback string `json:"traceback"`
	} `json:"error"`
	Retries      []struct{} `json:"error_retries"`
	Invalidation *struct{}  `json:"invalidation"`
}

// slot is a sample's place in its log.
type slot struct {
	id    id
	epoch int
}

type attempt struct {
	slot
	batch.Attempt
}

func (s *sample) attempt(writesForAnHour bool) attempt {
	a := batch.Attempt{
		Checksum: s.checksum(), Rewards: s.rewards(), Disowned: s.Invalidation != nil,
		Retries: len(s.Retries), TimedOut: s.Limit.Type == "time" || s.Limit.Type == "working",
	}
	switch {
	case s.Error != nil:
		a.Exception, a.Faults = faultOf(s.Error.Message, s.Error.Traceback)
		a.Absent = a.Exception == "CancelledError"
	case s.Limit.Type == "operator":
		a.Faults = []cell.Reason{cell.Interrupted.With("operator")}
	}
	if s.inRange() {
		s.spend(&a, writesForAnHour)
	} else {
		a.Faults, a.Detail = []cell.Reason{cell.Malformed}, "the usage of sample "+string(s.ID)+" is out of range"
	}
	return attempt{slot{s.ID, s.Epoch}, a}
}

// checksum covers the text of the input. A message also has an id, which is new in each run.
func (s *sample) checksum() string {
	input := gjson.ParseBytes(s.Input)
	texts := []string{input.Str}
	if input.IsArray() {
		texts = nil
		for _, content := range input.Get("#.content").Array() {
			text := content.Str
			for _, part := range content.Get("#.text").Array() {
				text += part.Str
			}
			texts = append(texts, text)
		}
	}
	return string(digest.OfText(texts...))
}

// rewards names each part of a value that has several as scorer.part.
func (s *sample) rewards() map[string]opt.Value[float64] {
	rewards := map[string]opt.Value[float64]{}
	for scorer, score := range s.Scores {
		value := gjson.ParseBytes(score.Value)
		parts := map[string]gjson.Result{scorer: value}
		if value.IsObject() {
			clear(parts)
			for key, part := range value.Map() {
				parts[scorer+"."+key] = part
			}
		}
		for name, part := range parts {
			rewards[name] = numberOf(part)
			if score.Reason == "grader_failed" || score.Reason == "scoring_failed" {
				rewards[name] = opt.Value[float64]{}
			}
		}
	}
	return rewards
}

// numberOf reads a score as Inspect's metrics do, except that what they cannot read is unknown and not 0.
func numberOf(value gjson.Result) opt.Value[float64] {
	switch text := value.String(); {
	case text == "C", strings.EqualFold(text, "yes"), strings.EqualFold(text, "true"):
		return opt.Of(1.0)
	case text == "P":
		return opt.Of(0.5)
	case text == "I", text == "N", strings.EqualFold(text, "no"), strings.EqualFold(text, "false"):
		return opt.Of(0.0)
	}
	number, err := strconv.ParseFloat(value.String(), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return opt.Value[float64]{}
	}
	return opt.Of(number)
}

// exceptionLine finds the type where a traceback, or the repr that is an error's message, names it.
var exceptionLine = lazy.Regexp(`(?m)^(?:\w+\.)*(\w{0,60}(?:Error|Exception))(?:[:(]|$)`)

// faultOf goes by where the error was raised, since each provider has types of its own.
// After an error from anywhere else a score counts, if the sample has one.
func faultOf(message, traceback string) (exception string, faults []cell.Reason) {
	exception = "Error"
	if found := exceptionLine().FindAllStringSubmatch(message+"\n"+traceback, -1); found != nil {
		exception = found[len(found)-1][1]
	}
	raisedIn := func(folder string) bool {
		return strings.Contains(strings.ReplaceAll(traceback, `\`, "/"), "inspect_ai/"+folder)
	}
	refusals := []string{"AuthenticationError", "BadRequestError", "NotFoundError", "PermissionDeniedError"}
	var code cell.Reason
	switch {
	case exception == "CancelledError":
		code = cell.Interrupted
	case raisedIn("util/_sandbox/"):
		code = cell.SandboxFault
	case raisedIn("scorer/"):
		code = cell.CheckerFault
	case raisedIn("model/_providers/") && slices.Contains(refusals, exception):
		code = cell.ProviderRefused
	case raisedIn("model/_providers/"), exception == "RetryError", exception == "ModelGenerateError":
		code = cell.ProviderUnavailable
	default:
		return exception, nil
	}
	return exception, []cell.Reason{code.With(exception)}
}
