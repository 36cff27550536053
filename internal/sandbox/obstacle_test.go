package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestEachObstacleHasItsOwnFix(t *testing.T) {
	const (
		loopback = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
		uidMap   = "bwrap: setting up uid map: Permission denied"
		denied   = "bwrap: Creating new namespace failed: Permission denied"
		refused  = "bwrap: No permissions to create a new namespace, likely because the kernel does not allow non-privileged user namespaces."
		noProc   = "bwrap: Can't mount proc on /newroot/proc: Operation not permitted"
		lift     = "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	)
	restricted, ubuntu := map[string]string{appArmorSysctl: "1", cloneSysctl: "1"}, []string{"ubuntu", "debian"}
	apt := []string{"sudo apt-get update", "sudo apt-get install -y bubblewrap"}
	profile := []string{
		"echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap",
		"sudo apparmor_parser -r /etc/apparmor.d/bwrap",
	}
	for name, c := range map[string]struct {
		facts
		says     string
		commands []string
	}{
		"macOS": {facts{os: "darwin"}, "needs Linux; use paircheck's image", nil},
		"WSL 1": {facts{kernel: "4.4.0-22621-Microsoft", distributions: ubuntu}, "WSL 1", []string{"wsl --set-version NAME 2"}},
		"WSL 2": {facts{kernel: "6.6.87.2-microsoft-standard-WSL2", distributions: ubuntu}, "not installed", apt},

		"not installed, as root":       {facts{distributions: []string{"alpine"}, root: true}, "not installed", []string{"apk add bubblewrap"}},
		"not installed, on a relative": {facts{distributions: []string{"rocky", "rhel", "fedora"}}, "install it", []string{"sudo dnf install -y bubblewrap"}},
		"not installed, elsewhere":     {facts{distributions: []string{"nixos"}}, "your distribution's bubblewrap package", nil},
		"not installed, Ubuntu 24.04":  {facts{distributions: ubuntu, sysctls: restricted}, "install it, and give it", slices.Concat(apt, profile)},
		"not installed, Ubuntu 25.04":  {facts{distributions: ubuntu, sysctls: restricted, hasUbuntuProfile: true}, "install it", apt},
		"not installed, on a runner":   {facts{distributions: ubuntu, sysctls: restricted, hostedRunner: true}, "earlier step", append(slices.Clone(apt), lift)},

		"AppArmor, loopback":    {facts{bwrap: packagedBwrap, complaint: loopback, sysctls: restricted}, "AppArmor keeps", profile},
		"AppArmor, uid map":     {facts{bwrap: packagedBwrap, complaint: uidMap, sysctls: restricted}, "AppArmor keeps", profile},
		"AppArmor, namespace":   {facts{bwrap: packagedBwrap, complaint: denied, sysctls: restricted}, "AppArmor keeps", profile},
		"AppArmor, on a runner": {facts{bwrap: packagedBwrap, complaint: loopback, sysctls: restricted, hostedRunner: true}, "AppArmor keeps", []string{lift}},
		"AppArmor, in a container": {facts{bwrap: packagedBwrap, complaint: loopback, sysctls: restricted, inContainer: true, root: true},
			"on this container's host", profile},
		"AppArmor, with Ubuntu's profile": {facts{bwrap: packagedBwrap, complaint: loopback, sysctls: restricted, hasUbuntuProfile: true},
			"remove any other", []string{"sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"}},
		"AppArmor, another copy": {facts{bwrap: "/opt/x/bwrap", complaint: loopback, sysctls: restricted, hasUbuntuProfile: true}, "AppArmor keeps", []string{
			"echo 'abi <abi/4.0>, profile bwrap-local /opt/x/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap-local",
			"sudo apparmor_parser -r /etc/apparmor.d/bwrap-local",
		}},
		"AppArmor, a path with a quote": {facts{bwrap: "/home/o'neil/bwrap", complaint: loopback, sysctls: restricted}, "cannot safely name", nil},
		"its words, without AppArmor":   {facts{bwrap: packagedBwrap, complaint: loopback}, "does not work here (" + loopback, nil},
		"other words, with AppArmor":    {facts{bwrap: packagedBwrap, complaint: "bwrap: Unknown option", sysctls: restricted}, "does not work here", nil},

		"no namespaces": {facts{bwrap: packagedBwrap, sysctls: map[string]string{countSysctl: "0"}}, "switched off", []string{
			"echo user.max_user_namespaces=15000 | sudo tee /etc/sysctl.d/99-user-namespaces.conf", "sudo sysctl -w user.max_user_namespaces=15000",
		}},
		"namespaces for root only": {facts{bwrap: packagedBwrap, complaint: refused, sysctls: map[string]string{cloneSysctl: "0"}}, "switched off", []string{
			"echo kernel.unprivileged_userns_clone=1 | sudo tee /etc/sysctl.d/99-user-namespaces.conf", "sudo sysctl -w kernel.unprivileged_userns_clone=1",
		}},
		"seccomp, on an Ubuntu host": {facts{bwrap: packagedBwrap, complaint: refused, sysctls: restricted, inContainer: true}, "in this container", []string{ContainerOptions}},
		"a masked /proc":             {facts{bwrap: packagedBwrap, complaint: noProc, inContainer: true}, "the container with", []string{ContainerOptions}},
		"root in a container":        {facts{bwrap: packagedBwrap, complaint: noProc, inContainer: true, root: true}, "other than root", []string{ContainerOptions}},
	} {
		if c.os == "" {
			c.os = "linux"
		}
		got := diagnose(c.facts)
		if !strings.Contains(got.cause+"; "+got.remedy, c.says) || !slices.Equal(got.commands, c.commands) {
			t.Errorf("%s: got %q, %q, %q", name, got.cause, got.remedy, got.commands)
		}
	}
}

func TestDistributionsComeWithTheirParents(t *testing.T) {
	got := distributionsIn("VERSION_ID=\"15.6\"\nID_LIKE=\"suse opensuse\"\n# ID=other\nID='opensuse-leap'\n")
	if !slices.Equal(got, []string{"opensuse-leap", "suse", "opensuse"}) {
		t.Errorf("got %q", got)
	}
}
