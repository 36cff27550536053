package fleet

import (
	"strings"
	"testing"

	"paircheck/internal/base/version"
	"paircheck/internal/evidence/manifest"
)

func TestAWorkerRefusesAStudy(t *testing.T) {
	for want, change := range map[string]func(*StudySpec, *manifest.Manifest, *Worker){
		"coordinator is 0.0.1 on": func(o *StudySpec, _ *manifest.Manifest, _ *Worker) { o.Version = "0.0.1" },
		"on plan9/386":            func(o *StudySpec, _ *manifest.Manifest, _ *Worker) { o.Platform = "plan9/386" },
		"not the one in the manifest": func(o *StudySpec, m *manifest.Manifest, _ *Worker) {
			m.Rehearsal, o.Providers = false, []Provider{{BaseURL: "http://other.invalid"}}
		},
		"can read this worker's keys": func(_ *StudySpec, _ *manifest.Manifest, w *Worker) { w.Allowed = []Provider{{}} },
		"without the meter": func(_ *StudySpec, m *manifest.Manifest, w *Worker) {
			m.Sandbox, m.Arms[0].MeterOff, w.Allowed = "bwrap", true, []Provider{{}}
		},
	} {
		spec, worker := StudySpec{Version: version.String(), Platform: platform}, &Worker{Notice: func(string) {}}
		frozen := manifest.Manifest{
			Schema: manifest.Schema, Analysis: manifest.DefaultAnalysis(), Rehearsal: true, Sandbox: "process", Arms: []manifest.Arm{{Name: "only"}}, Tasks: []manifest.Task{{Specs: []manifest.Spec{{}}}},
		}
		change(&spec, &frozen, worker)
		var err error
		spec.Manifest, err = frozen.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := worker.prepare(t.Context(), spec, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
