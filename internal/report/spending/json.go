package spending

import (
	"io"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/doc"
	"paircheck/internal/base/label"
	"paircheck/internal/base/money"
	"paircheck/internal/base/opt"
	"paircheck/internal/evidence/event"
	"paircheck/internal/report"
)

// Document is the JSON form, which is a public contract.
type Document struct {
	Schema string    `json:"schema"`
	Arms   []armForm `json:"arms"`
	Notes  []string  `json:"notes"`
}

type armForm struct {
	Name       string                     `json:"name"`
	USD        opt.Value[money.USD]       `json:"usd"`
	Tokens     int64                      `json:"tokens"`
	Requests   int                        `json:"requests"`
	Attempts   int                        `json:"attempts,omitzero"`
	Sessions   int                        `json:"sessions,omitzero"`
	Parts      []report.PartAmount        `json:"parts"`
	USDByClass opt.Value[profile.Classes] `json:"usd_by_class"`
	Misses     []missForm                 `json:"cache_misses"`
	ToolCalls  map[label.Label]int        `json:"tool_calls"`
	Unused     []string                   `json:"unused_tools"`
	Try        []leverForm                `json:"try"`
}

type missForm struct {
	Cause    event.MissCause      `json:"cause"`
	Changed  []string             `json:"changed"`
	Requests int                  `json:"requests"`
	Tokens   int64                `json:"tokens"`
	USD      opt.Value[money.USD] `json:"usd"`
}

type leverForm struct {
	Path  []string             `json:"path"`
	Share float64              `json:"share"`
	USD   opt.Value[money.USD] `json:"usd"`
	Text  string               `json:"text"`
}

func (p *Profile) WriteJSON(w io.Writer) error {
	form := Document{Schema: "paircheck.profile.v1", Notes: p.Notes}
	for _, arm := range p.Arms {
		form.Arms = append(form.Arms, formOf(arm))
	}
	return doc.WriteJSON(w, form)
}

func formOf(arm profile.Arm) armForm {
	form := armForm{
		Name: arm.Name, USD: arm.Spend.Dollars(), Tokens: arm.Spend.Tokens, Requests: arm.Requests,
		Parts: report.PartsOf(arm.Account), USDByClass: arm.KnownClasses(), ToolCalls: arm.Calls,
	}
	switch arm.Unit {
	case profile.Attempt:
		form.Attempts = arm.Units
	case profile.Session:
		form.Sessions = arm.Units
	case profile.GateRun:
	}
	for _, cause := range Causes(arm.Account) {
		missed := arm.Misses[cause]
		form.Misses = append(form.Misses, missForm{cause.Code, cause.Changed.List(), missed.Requests, missed.Tokens, arm.Dollars(missed.Amount)})
	}
	for _, path := range arm.Unused() {
		form.Unused = append(form.Unused, profile.ToolOf(path))
	}
	for _, lever := range arm.Levers() {
		form.Try = append(form.Try, leverForm{lever.Path.List(), arm.Share(lever.Amount), arm.Dollars(lever.Amount), Suggest(arm.Account, lever)})
	}
	return form
}
