package runner

import (
	"fmt"
	"slices"

	"paircheck/internal/evidence/manifest"
	"paircheck/internal/provider/wire"
	"paircheck/internal/study"
)

// This file lets a run that the first release began go on as it began.

// keepAddresses adds /v1 to the addresses to which that release added it, and this one would not.
func (p *Prepared) keepAddresses() {
	kept := *p.study
	kept.Arms = slices.Clone(kept.Arms)
	for i, arm := range kept.Arms {
		base := arm.Provider.BaseURL
		if slices.ContainsFunc(p.earlier.Manifest.Arms, func(earlier manifest.Arm) bool {
			return earlier.Name == arm.Name && earlier.Provider.URL != wire.HashBase(base) && earlier.Provider.URL == wire.HashBase(base+"/v1")
		}) {
			kept.Arms[i].Provider.BaseURL += "/v1"
			p.Warnings = append(slices.Clip(p.Warnings), fmt.Sprintf("this run began with /v1 after the base_url of arm %q, and goes on so; write that out for a new run", arm.Name))
		}
	}
	p.study = &kept
}

// BeganByFirstMethod reports whether a study's run folder holds a run that the first release may have begun.
func BeganByFirstMethod(s *study.Study, options Options) bool {
	run, err := folderFor(s, options).Load()
	return err == nil && run.Manifest.Analysis.Method == manifest.FirstMethod
}
