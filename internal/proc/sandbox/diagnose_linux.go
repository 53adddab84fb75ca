package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"ambit/internal/proc"
)

// remedy says what would mend a failed self-test.
func (s *Sandbox) remedy(failure error) string {
	setting := func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + name) // each distribution has only some of these
		return strings.TrimSpace(string(value))
	}
	_, noLandlock := s.landlockABI()
	switch {
	case errors.Is(failure, errNoBubblewrap):
		return s.installCommand()
	case noLandlock != nil:
		return "Boot Linux 5.19 or newer, with landlock in the kernel's lsm= list."
	case !strings.Contains(failure.Error(), "bwrap:"):
		return ""
	case exists("/.dockerenv") || exists("/run/.containerenv"):
		return "Start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined " +
			"and an ordinary user, or rely on the container and pass --sandbox reduced."
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		return `printf 'abi <abi/4.0>,\nprofile bwrap /usr/bin/bwrap flags=(unconfined) {\n  userns,\n}\n' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "sudo sysctl -w kernel.unprivileged_userns_clone=1"
	case setting("user/max_user_namespaces") == "0":
		return "sudo sysctl -w user.max_user_namespaces=15000"
	}
	return "Allow bubblewrap to create namespaces, or pass --sandbox reduced."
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
	detail := "has all that Ambit uses"
	switch {
	case abi < abiTCP:
		detail = fmt.Sprintf("is at ABI %d, so the reduced level does not stop network connections, signals or Unix sockets", abi)
	case abi < abiScopes:
		detail = fmt.Sprintf("is at ABI %d, so the reduced level does not stop signals or Unix sockets", abi)
	case abi < abiSockets:
		detail = fmt.Sprintf("is at ABI %d, so the reduced level does not stop Unix sockets that have a path", abi)
	}
	return []Finding{{Name: "Landlock", OK: true, Detail: detail}}
}
