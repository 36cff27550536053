package sandbox

import (
	"strings"

	"paircheck/internal/base/lazy"
	"paircheck/internal/base/phrase"
)

// facts are what is known of a machine on which bubblewrap did not run.
type facts struct {
	os, kernel string
	// distributions holds os-release's ID, and then those that it is like.
	distributions []string
	root          bool
	inContainer   bool
	// hostedRunner is one of GitHub's own machines, which lasts for one job.
	hostedRunner bool
	// bwrap is the program's real path, or empty if there is none. complaint is what it printed.
	bwrap, complaint string
	// sysctls holds an empty value for one that the kernel does not have.
	sysctls map[string]string
	// hasUbuntuProfile says that the file ubuntuProfile exists.
	hasUbuntuProfile bool
}

const (
	appArmorSysctl = "kernel.apparmor_restrict_unprivileged_userns"
	cloneSysctl    = "kernel.unprivileged_userns_clone"
	countSysctl    = "user.max_user_namespaces"

	packagedBwrap = "/usr/bin/bwrap"
	// ubuntuProfile is for packagedBwrap, and comes with Ubuntu 25.04 and later.
	ubuntuProfile = "/etc/apparmor.d/bwrap-userns-restrict"

	// ContainerOptions lift what a container engine forbids and bubblewrap needs.
	ContainerOptions = "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"

	theImage = `paircheck's image: see "macOS and Windows" in docs/install.md`
)

// obstacle is why a level does not work here.
type obstacle struct {
	cause string
	// remedy completes "To get isolation, ". The commands can be pasted into a shell.
	remedy   string
	commands []string
}

func (o obstacle) Error() string { return o.cause }

var (
	// Ubuntu 24.04 grants the namespace and denies its first use. 23.10 denies the namespace.
	appArmorComplaint = lazy.Regexp(`Failed RTM_NEWADDR|(uid map|new namespace failed): Permission denied`)
	// plainPath needs no quoting in a shell or a profile.
	plainPath = lazy.Regexp(`^[\w/.+-]+$`)
)

// diagnose tries first the causes that would outlast the remedy of a later one.
func diagnose(f facts) obstacle {
	switch {
	case f.os != "linux":
		return obstacle{cause: "bubblewrap needs Linux", remedy: "use " + theImage}
	case strings.HasSuffix(f.kernel, "-Microsoft"): // WSL 2 has "-microsoft-standard"
		return obstacle{"WSL 1 has no user namespaces", "move to WSL 2, in PowerShell, with the NAME that `wsl --list` gives",
			[]string{"wsl --set-version NAME 2"}}
	case f.bwrap == "":
		return f.notInstalled()
	case f.sysctls[countSysctl] == "0":
		return f.switchedOff(countSysctl + "=15000")
	case f.sysctls[cloneSysctl] == "0" && !f.root:
		return f.switchedOff(cloneSysctl + "=1")
	case f.sysctls[appArmorSysctl] == "1" && appArmorComplaint().MatchString(f.complaint):
		remedy, commands := f.allowInAppArmor(f.bwrap)
		return obstacle{"AppArmor keeps bubblewrap from using user namespaces (" + f.complaint + ")", remedy + f.where(), commands}
	case f.inContainer:
		return obstacle{"bubblewrap does not work in this container (" + f.complaint + ")",
			"start the container " + phrase.When(f.root, "as a user other than root, ") + "with these options", []string{ContainerOptions}}
	}
	return obstacle{cause: "bubblewrap does not work here (" + f.complaint + ")", remedy: "put that right, or use " + theImage}
}

var installCommands = map[string][]string{
	"debian": {"apt-get update", "apt-get install -y bubblewrap"},
	"ubuntu": {"apt-get update", "apt-get install -y bubblewrap"},
	"fedora": {"dnf install -y bubblewrap"},
	"arch":   {"pacman -S bubblewrap"},
	"suse":   {"zypper install bubblewrap"},
	"alpine": {"apk add bubblewrap"},
	"gentoo": {"emerge sys-apps/bubblewrap"},
}

func (f facts) notInstalled() obstacle {
	o := obstacle{cause: "bubblewrap (bwrap) is not installed", remedy: "install your distribution's bubblewrap package"}
	for _, name := range f.distributions {
		commands := installCommands[name]
		if commands == nil {
			continue
		}
		o.remedy = "install it"
		for _, command := range commands {
			o.commands = append(o.commands, f.sudo()+command)
		}
		// AppArmor would be the next obstacle, and a runner's job gets no second try.
		if f.sysctls[appArmorSysctl] == "1" && !f.root && !f.inContainer && !f.hasUbuntuProfile {
			remedy, commands := f.allowInAppArmor(packagedBwrap)
			o.remedy, o.commands = "install it, and "+remedy, append(o.commands, commands...)
		}
		break
	}
	return o
}

func (f facts) switchedOff(setting string) obstacle {
	return obstacle{"user namespaces are switched off", "switch them on" + f.where(), []string{
		"echo " + setting + " | " + f.sudoOnHost() + "tee /etc/sysctl.d/99-user-namespaces.conf",
		f.sudoOnHost() + "sysctl -w " + setting,
	}}
}

// allowInAppArmor lifts the restriction for bubblewrap alone, unless the machine is about to be thrown away.
func (f facts) allowInAppArmor(bwrap string) (remedy string, commands []string) {
	sudo := f.sudoOnHost()
	switch {
	case f.hostedRunner:
		return "lift AppArmor's restriction in an earlier step of the job", []string{sudo + "sysctl -w " + appArmorSysctl + "=0"}
	case f.hasUbuntuProfile && bwrap == packagedBwrap: // given two profiles for one path, the kernel applies neither
		return "load Ubuntu's profile for it, and remove any other for " + bwrap, []string{sudo + "apparmor_parser -r " + ubuntuProfile}
	case !plainPath().MatchString(bwrap):
		return "use your distribution's " + packagedBwrap + ", since a profile cannot safely name this one's path", nil
	}
	// A profile replaces any other of its name. So Ubuntu's own takes over after an upgrade, and another copy's leaves that alone.
	name := "bwrap" + phrase.When(bwrap != packagedBwrap, "-local")
	return "give it an AppArmor profile", []string{
		"echo 'abi <abi/4.0>, profile " + name + " " + bwrap + " flags=(unconfined) { userns, }' | " + sudo + "tee /etc/apparmor.d/" + name,
		sudo + "apparmor_parser -r /etc/apparmor.d/" + name,
	}
}

func (f facts) sudo() string       { return phrase.When(!f.root, "sudo ") }
func (f facts) sudoOnHost() string { return phrase.When(!f.root || f.inContainer, "sudo ") }
func (f facts) where() string      { return phrase.When(f.inContainer, ", on this container's host") }
