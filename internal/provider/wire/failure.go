package wire

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"paircheck/internal/base/label"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/model"
)

// refusalCodes mean an empty balance, a spend limit or a bad key under any status. Most come as a 429, Google's as a 400.
var refusalCodes = []scalar{
	"billing_error", "enforced_spend_limit_reached",
	"insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached", "billing_not_active", "usage_not_included",
	"organization_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_usage_limit_exceeded",
	"API_KEY_INVALID", "API_KEY_EXPIRED", "BILLING_DISABLED",
}

const usageWindow = scalar(event.UsageWindow)

// contentCodes blame what one request holds, so a 403 that has one says nothing about the key.
var contentCodes = []scalar{"content_policy_violation", "content_filter", "moderation_blocked", "cyber_policy"}

// refusalPrefixes are the one exception to classifying by code. Anthropic reports these as a plain
// 400 invalid_request_error, and only the fixed start of the message tells them from a bad request.
var refusalPrefixes = map[string]scalar{
	"Your credit balance is too low":                             "credit_balance_too_low",
	"You have reached your specified API usage limits":           "spend_limit_reached",
	"You have reached your specified workspace API usage limits": "spend_limit_reached",
}

// statusOfCode stands in for the status when an error arrives inside a successful reply.
var statusOfCode = map[scalar]int{
	"authentication_error":    401,
	"invalid_api_key":         401,
	"permission_error":        403,
	"invalid_request_error":   400,
	"context_length_exceeded": 400,
	"invalid_prompt":          400,
	"not_found_error":         404,
	"request_too_large":       413,
}

// Header is a reply's HTTP header, with its names in canonical form.
type Header map[string][]string

func (h Header) get(name string) string {
	if len(h[name]) == 0 {
		return ""
	}
	return h[name][0]
}

// ReadFailure classifies a reply whose status is not a success. The body may be anything.
func (r Request) ReadFailure(status int, header Header, body []byte) Reply {
	reply := readFailure(status, header, body)
	switch generates := r.Endpoint.Generates(); {
	case generates && reply.Outcome != event.Unavailable && isGatewayPage(status, body):
		page := GatewayPage(body)
		page.RetryAfter = retryAfter(header)
		return page
	case !generates && reply.Outcome == event.Refused:
		// A key may be barred from listing models and still be good for using them.
		reply.Outcome = event.Rejected
	}
	return reply
}

// GatewayPage returns the reply for a page that no model's server wrote.
func GatewayPage(body []byte) Reply {
	return Reply{Outcome: event.Unavailable, ErrorCode: event.GatewayPage, Error: body}
}

// isGatewayPage knows a web page, a rejection that is no JSON, and a path that leads nowhere, which a model's server
// would say with an error object.
func isGatewayPage(status int, body []byte) bool {
	if bytes.HasPrefix(bytes.TrimLeft(body, " \t\r\n\uFEFF"), []byte("<")) {
		return status != 401 && status != 402
	}
	if !bytes.Contains(body, []byte("{")) {
		return outcomeOf(status) == event.Rejected
	}
	fields, _ := readMembers(firstIfList(body))
	isAPIError := fields["error"].Kind() == '{' || present(fields["error"]) && len(fields) == 1 || present(fields["object"])
	return !isAPIError && (status == 404 || status == 405 || status == 410)
}

// failure is what the body of an error says.
type failure struct {
	kind, code, detail, message scalar
	retry                       RetryAfter
}

func (f failure) has(codes ...scalar) bool {
	return slices.Contains(codes, f.kind) || slices.Contains(codes, f.code) || slices.Contains(codes, f.detail)
}

func decodeFailure(body []byte) failure {
	var f failure
	fields, err := readMembers(firstIfList(body))
	if err != nil {
		return f
	}
	if inner, err := readMembers(fields["error"]); err == nil {
		fields = inner
	}
	// Servers shape their errors in many ways, and a field of another shape stays empty.
	_ = read(fields, &f.kind, "type")
	_ = read(fields, &f.code, "code")
	_ = read(fields, &f.detail, "details", "error_code")
	_ = read(fields, &f.message, "message")
	if f.kind == "" {
		_ = read(fields, &f.kind, "status")
	}
	var resetsAt, resetsIn scalar
	_ = read(fields, &resetsAt, "resets_at")
	_ = read(fields, &resetsIn, "resets_in_seconds")
	f.retry = RetryAfter{At: unixTime(string(resetsAt)), After: delay(string(resetsIn), time.Second)}
	var details []googleDetail
	_ = read(fields, &details, "details")
	for _, each := range details {
		f.detail, f.retry = cmp.Or(f.detail, each.Reason), f.retry.or(each.retry())
	}
	return f
}

// readFailure takes a status of 0 and no header for an error inside a successful reply.
func readFailure(status int, header Header, body []byte) Reply {
	f := decodeFailure(body)
	codeStatus, err := strconv.Atoi(string(f.code))
	if err == nil {
		f.code = ""
	}
	status = cmp.Or(status, statusOfCode[f.code], statusOfCode[f.kind], codeStatus)
	reply := Reply{Outcome: outcomeOf(status), Error: body}
	for opening, name := range refusalPrefixes {
		if f.kind == "invalid_request_error" && strings.HasPrefix(string(f.message), opening) {
			reply.Outcome, f.detail = event.Refused, cmp.Or(f.detail, name)
		}
	}
	limited := status == 429
	switch {
	case f.has(refusalCodes...):
		reply.Outcome = event.Refused
	case limited && header.get("Anthropic-Ratelimit-Unified-Status") == "rejected":
		reset := RetryAfter{At: unixTime(header.get("Anthropic-Ratelimit-Unified-Reset"))}
		reply.Outcome, f.detail, reply.RetryAfter = event.Refused, usageWindow, reset.or(retryAfter(header))
	case f.has(usageWindow, "QUOTA_EXHAUSTED"), limited && f.retry.NextDay:
		reply.Outcome, f.detail, reply.RetryAfter = event.Refused, usageWindow, f.retry.or(retryAfter(header))
	case (status == 403 || status == 0) && f.has(contentCodes...):
		reply.Outcome = event.Rejected
	case reply.Outcome == event.Unavailable:
		reply.RetryAfter = cmp.Or(retryAfter(header), RetryAfter{After: f.retry.After})
	}
	reply.ErrorCode = label.Of(string(cmp.Or(f.detail, f.code, f.kind)))
	return reply
}

// firstIfList unwraps the error of a Gemini stream that was not asked for as events.
func firstIfList(body []byte) []byte {
	var list []jsontext.Value
	if json.Unmarshal(body, &list, lenient) == nil && len(list) > 0 {
		return list[0]
	}
	return body
}

func outcomeOf(status int) event.Outcome {
	switch status {
	case 401, 402, 403:
		return event.Refused
	case 407, 408, 409, 421, 423, 424, 425, 429:
		return event.Unavailable
	}
	// Gateways make up their own statuses above the last that HTTP has.
	if status >= 400 && status <= 451 {
		return event.Rejected
	}
	return event.Unavailable
}

// errorTypes are Anthropic's names for the statuses that the meter answers with. OpenAI's clients take any.
var errorTypes = map[int]string{
	400: "invalid_request_error",
	401: "authentication_error",
	402: "billing_error",
	404: "not_found_error",
	413: "request_too_large",
}

// ErrorBody returns an error in the form that an API's clients read.
func ErrorBody(api model.API, status int, message string) []byte {
	type detail struct {
		Type    string `json:"type,omitempty"`
		Code    int    `json:"code,omitzero"`
		Message string `json:"message"`
	}
	body := struct {
		Type  string `json:"type,omitempty"`
		Error detail `json:"error"`
	}{Error: detail{Type: cmp.Or(errorTypes[status], "api_error"), Message: message}}
	switch api {
	case model.Anthropic:
		body.Type = "error"
	case model.Gemini:
		body.Error = detail{Code: status, Message: message}
	case model.OpenAI:
	}
	data, _ := json.Marshal(body, lenient) // Strings always encode.
	return data
}
