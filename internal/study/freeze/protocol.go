package freeze

import (
	"fmt"
	"slices"

	"paircheck/internal/agent/builtin"
	"paircheck/internal/study"
)

// warnOfProtocols names a difference that the study does not show: the builtin agent chooses its protocol by the address.
func (f *freezer) warnOfProtocols() {
	protocolOf := func(arm study.Arm) (protocol string) {
		if arm.Adapter.Traits().Self {
			protocol, _ = builtin.Protocol(arm.SettingsFor(study.Task{}), arm.Provider.Name()) // the study has been checked
		}
		return protocol
	}
	control := f.study.Arms[0]
	for _, arm := range f.study.Arms[1:] {
		theirs, ours := protocolOf(control), protocolOf(arm)
		if theirs != "" && ours != "" && theirs != ours && slices.Equal(control.Settings.Args, arm.Settings.Args) {
			f.Warnings = append(f.Warnings, fmt.Sprintf("arm %q speaks %s and arm %q speaks %s, which alone can change spend; "+
				"to compare like with like, put `args: [--protocol, responses]` in defaults", control.Name, theirs, arm.Name, ours))
		}
	}
}
