// Package spending is the result of `profile`, and its views.
package spending

import (
	"fmt"
	"slices"
	"time"

	"paircheck/internal/analysis/profile"
	"paircheck/internal/base/digest"
	"paircheck/internal/base/phrase"
	"paircheck/internal/evidence/event"
	"paircheck/internal/evidence/history"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/report"
	"paircheck/internal/report/inspect"
)

// Profile is where the money of some runs and logs went.
type Profile struct {
	Arms []profile.Arm
	// Notes are sentences for the reader.
	Notes []string
	// Rehearsed says that some of it was never really spent.
	Rehearsed bool

	// counted holds the attempts so far, since a run may be named as a folder and as a bundle.
	counted map[attemptKey]bool
}

type attemptKey struct {
	manifest digest.Hash
	id       event.AttemptID
	reserved int64
}

// AddRun adds all that a run was billed since a time, lost attempts and canaries too. Each arm's name follows prefix.
func (p *Profile) AddRun(source *inspect.Source, prefix string, since time.Time) error {
	run := source.Run
	groups := make([][]*history.Attempt, len(run.Manifest.Arms))
	for _, attempt := range run.Attempts {
		if !attempt.Reserved.Before(since) && p.isNew(attemptKey{run.ManifestHash, attempt.ID, attempt.Reserved.UnixNano()}) {
			arm := slices.IndexFunc(run.Manifest.Arms, func(arm manifest.Arm) bool { return arm.Name == attempt.Cell.Arm.Name })
			groups[arm] = append(groups[arm], attempt)
		}
	}
	accounts, err := report.Accounts(run, groups, source.Traces)
	all := profile.NewAccount()
	for i, arm := range run.Manifest.Arms {
		p.add(prefix+arm.Name, profile.Attempt, accounts[i])
		all.Add(accounts[i])
		if arm.MeterOff {
			p.note("Arm %s ran without the meter, so nothing is known of its requests.", arm.Name)
		}
	}
	for _, gate := range run.GateRuns {
		if len(gate.Exchanges) == 0 || gate.Exchanges[0].Time.Before(since) {
			continue
		}
		if p.isNew(attemptKey{manifest: run.ManifestHash, reserved: gate.Exchanges[0].Time.UnixNano()}) {
			p.add(prefix+"(gates)", profile.GateRun, profile.OfExchanges(gate.Exchanges, run.Prices(), nil))
		}
	}
	p.noteOn(run, all)
	return err
}

func (p *Profile) isNew(key attemptKey) bool {
	if p.counted == nil {
		p.counted = map[attemptKey]bool{}
	}
	seen := p.counted[key]
	p.counted[key] = true
	return !seen
}

func (p *Profile) add(name string, unit profile.Unit, account *profile.Account) {
	if at := slices.IndexFunc(p.Arms, func(arm profile.Arm) bool { return arm.Name == name && arm.Unit == unit }); at >= 0 {
		p.Arms[at].Add(account)
	} else if account.Requests > 0 {
		p.Arms = append(p.Arms, profile.Arm{Name: name, Unit: unit, Account: account})
	}
}

func (p *Profile) note(format string, values ...any) {
	if note := fmt.Sprintf(format, values...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

func (p *Profile) noteOn(run *history.Run, all *profile.Account) {
	m := &run.Manifest
	if m.Rehearsal {
		p.Rehearsed = true
		p.note("%s is a rehearsal: a script stood in for the model, and nothing was really spent.", m.Study)
	}
	if all.Units > len(run.Cells) {
		p.note("Every attempt counts here, canaries and lost ones too, so an arm can cost more than in the report.")
	}
	switch {
	case all.Unsplit > 0:
		p.note("An earlier release, which kept no parts, recorded %s of %s. Those prompts are unattributed.", phrase.Count(all.Unsplit, "request"), m.Study)
	case all.Unnamed > 0 && m.Transcripts == manifest.Redacted:
		p.note("%s is redacted, so it has the first level of parts only.", m.Study)
	case all.Unnamed > 0:
		p.note("Only the first level is known for %s of %s. A bundle has the rest if it is exported --with-text.", phrase.Count(all.Unnamed, "attempt"), m.Study)
	}
	if unseen := run.Unseen; unseen.Tokens > 0 || unseen.USD > 0 {
		p.note("%s may have cost up to about %s more, in replies whose usage never came.", m.Study, unseen.USD)
	}
	if earlier := m.Superseded; earlier.Tokens > 0 {
		p.note("The %s that earlier forms of %s spent is in its folder superseded/, and not here.", earlier.USD, m.Study)
	}
	if all.Spend.Unpriced {
		p.note("Some usage of %s has no price, so shares are of tokens there.", m.Study)
	}
}
