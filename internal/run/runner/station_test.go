package runner

import (
	"strings"
	"testing"

	"paircheck/internal/base/version"
	"paircheck/internal/evidence/manifest"
	"paircheck/internal/run/fleet"
)

func TestAWorkerRefusesAStudy(t *testing.T) {
	for want, change := range map[string]func(*fleet.StudySpec, *manifest.Manifest, *Machine){
		"coordinator is 0.0.1 on": func(o *fleet.StudySpec, _ *manifest.Manifest, _ *Machine) { o.Version = "0.0.1" },
		"on plan9/386":            func(o *fleet.StudySpec, _ *manifest.Manifest, _ *Machine) { o.Platform = "plan9/386" },
		"not the one in the manifest": func(o *fleet.StudySpec, m *manifest.Manifest, _ *Machine) {
			m.Rehearsal, o.Providers = false, []fleet.Provider{{BaseURL: "http://other.invalid"}}
		},
		"can read this worker's keys": func(_ *fleet.StudySpec, _ *manifest.Manifest, w *Machine) { w.Allowed = []fleet.Provider{{}} },
		"without the meter": func(_ *fleet.StudySpec, m *manifest.Manifest, w *Machine) {
			m.Sandbox, m.Arms[0].MeterOff, w.Allowed = "bwrap", true, []fleet.Provider{{}}
		},
	} {
		offer, machine := fleet.StudySpec{Version: version.String(), Platform: platform}, Machine{}
		frozen := manifest.Manifest{
			Schema: manifest.Schema, Rehearsal: true, Sandbox: "process", Arms: []manifest.Arm{{Name: "only"}}, Tasks: []manifest.Task{{Specs: []manifest.Spec{{}}}},
		}
		change(&offer, &frozen, &machine)
		var err error
		if offer.Manifest, err = frozen.Encode(); err != nil {
			t.Fatal(err)
		}
		site := fleet.Site{Scratch: t.TempDir(), Fetch: func() error { t.Errorf("%s: it fetched the inputs", want); return nil }}
		if _, err := machine.Equip(t.Context(), offer, site); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
