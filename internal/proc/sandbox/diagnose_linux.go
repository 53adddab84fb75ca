package sandbox

import (
	"errors"
	"os"
	"regexp"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
)

// remedy says what would fix a failed self-test.
func (s *Sandbox) remedy(failure error) *msg.Message {
	setting := func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + name) // each distribution has only some of these
		return strings.TrimSpace(string(value))
	}
	_, noLandlock := s.landlockABI()
	switch {
	case errors.Is(failure, errNoBubblewrap):
		return msg.Plain(s.installCommand())
	case noLandlock != nil:
		return msg.New("doctor.boot_landlock", "Boot Linux 5.19 or newer, with landlock in the kernel's lsm= list.")
	case !strings.Contains(failure.Error(), "bwrap:"):
		return nil
	case exists("/.dockerenv") || exists("/run/.containerenv"):
		const options = "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
		return msg.New("doctor.container", "Start the container with {options} and an ordinary user, or rely on the container and pass --sandbox reduced.", options)
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		self, _ := os.Executable() // Linux always knows it
		return msg.Plain(appArmorCommand(self))
	case setting("kernel/unprivileged_userns_clone") == "0":
		return msg.Plain("sudo sysctl -w kernel.unprivileged_userns_clone=1")
	case setting("user/max_user_namespaces") == "0":
		return msg.Plain("sudo sysctl -w user.max_user_namespaces=15000")
	}
	return msg.New("doctor.allow_namespaces", "Allow bubblewrap to create namespaces, or pass --sandbox reduced.")
}

// appArmorCommand loads the profile that the .deb has, for the program at another path too.
func appArmorCommand(program string) string {
	literal := regexp.MustCompile(`[\\"*?\[\]{}^@]`).ReplaceAllString(program, `\$0`)
	profile := `abi <abi/4.0>, profile ambit "` + literal + `" flags=(unconfined) { userns, }`
	return proc.Join([]string{"printf", `%s\n`, profile}) + " | sudo tee /etc/apparmor.d/ambit && sudo apparmor_parser -r /etc/apparmor.d/ambit"
}

func (s *Sandbox) installCommand() string {
	for _, command := range []string{"dnf install", "pacman -S", "zypper install", "apk add"} {
		if _, err := proc.LookPath(strings.Fields(command)[0], "/", s.config.Environ); err == nil {
			return "sudo " + command + " bubblewrap"
		}
	}
	return "sudo apt install bubblewrap"
}

// systemFindings says what this kernel's Landlock leaves open.
func (s *Sandbox) systemFindings() []Finding {
	abi, err := s.landlockABI()
	if err != nil {
		return nil // the levels' own findings say so
	}
	detail := msg.New("doctor.landlock_complete", "has all that Ambit uses")
	switch {
	case abi < helper.ABITCP:
		detail = msg.New("doctor.landlock_network", "is at ABI {abi}, so the reduced level does not stop network connections, signals or Unix sockets", abi)
	case abi < helper.ABIScopes:
		detail = msg.New("doctor.landlock_signals", "is at ABI {abi}, so the reduced level does not stop signals or Unix sockets", abi)
	case abi < helper.ABISockets:
		detail = msg.New("doctor.landlock_sockets", "is at ABI {abi}, so the reduced level does not stop Unix sockets that have a path", abi)
	}
	return []Finding{{Name: msg.Plain("Landlock"), OK: true, Detail: detail}}
}
