package sandbox

import (
	"os"
	"runtime"
	"strings"

	"paircheck/internal/base/paths"
	"paircheck/internal/sandbox/container"
)

// observe gathers the facts about this machine, given bubblewrap's path and what it printed.
func observe(bwrap, complaint string) facts {
	f := facts{
		os: runtime.GOOS, kernel: sysctl("kernel.osrelease"), root: os.Geteuid() == 0,
		inContainer:  container.Inside(),
		hostedRunner: os.Getenv("GITHUB_ACTIONS") == "true" && os.Getenv("RUNNER_ENVIRONMENT") != "self-hosted",
		bwrap:        bwrap, complaint: complaint, sysctls: map[string]string{}, hasUbuntuProfile: paths.Exists(ubuntuProfile),
	}
	for _, name := range []string{appArmorSysctl, cloneSysctl, countSysctl} {
		f.sysctls[name] = sysctl(name)
	}
	release, _ := os.ReadFile("/etc/os-release") // without it, the advice is general
	f.distributions = distributionsIn(string(release))
	return f
}

// sysctl is empty for one that the kernel does not have.
func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
	return strings.TrimSpace(string(value))
}

func distributionsIn(osRelease string) []string {
	values := map[string]string{}
	for line := range strings.Lines(osRelease) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = strings.Trim(value, `"'`)
	}
	return strings.Fields(values["ID"] + " " + values["ID_LIKE"])
}
