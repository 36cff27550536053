// Package version names this build of paircheck.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker; see .goreleaser.yaml.
var release string

// String returns the release's version, else the module's, or a development version where the build recorded none.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-dev"
}
