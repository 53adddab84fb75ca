//go:build unix

package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"
)

// seatbeltBase denies all but what any program needs. The pasteboard, Launch Services
// and Apple events are reached through Mach services, none of which is on its list.
//
// TLS is there without the network too, for the proxy and for a test's own server. Certificates
// are checked by trustd, and libraries read the roots and their trust settings through SecurityServer.
// Java learns the processor's type by a call that counts as a write. It also reads the system's
// power state, network configuration and global preferences, such as the language.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.FSEvents"))
(allow mach-lookup
  (global-name "com.apple.trustd") (global-name "com.apple.trustd.agent") (global-name "com.apple.SecurityServer"))
(allow file-read* (subpath "/private/var/db/mds"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.PowerManagement.control") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.cfprefsd.daemon") (global-name "com.apple.cfprefsd.agent") (local-name "com.apple.cfprefsd.agent"))
(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.dnssd.service")
  (global-name "com.apple.networkd") (global-name "com.apple.ocspd"))
`

// seatbeltKeychain comes last, so that no grant can open it. A program reads the login and system keychains
// from their files, and iCloud's through securityd's services. The last rule gives back the public roots.
const seatbeltKeychain = `(deny mach-lookup (global-name-prefix "com.apple.securityd"))
(deny file-read* file-write* (regex #"/Library/Keychains(/|$)") (regex #"\.keychain-db$"))
(allow file-read* (subpath "/System/Library/Keychains"))
`

// seatbeltProfile writes a job's layout as a profile, in which the last rule
// that matches decides. Helper is the binary that must be able to start.
func seatbeltProfile(job *job, helper string) string {
	var profile strings.Builder
	add := func(format, path string) {
		fmt.Fprintf(&profile, format+"\n", `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)+`"`)
	}
	profile.WriteString(seatbeltBase)
	if job.network {
		profile.WriteString(seatbeltNetwork)
	}
	for _, r := range job.layout.sorted() {
		switch {
		case !r.shows():
			add("(deny file-read-data file-read-xattr file-write* (subpath %s))", r.path)
		case r.access == ReadOnly:
			add("(allow file-read* (subpath %s))", r.path)
			add("(deny file-write* (subpath %s))", r.path)
		default:
			add("(allow file-read* file-write* (subpath %s))", r.path)
			add("(deny file-write-unlink (literal %s))", r.path)
		}
		if r.sockets {
			add("(allow network-bind network-outbound (subpath %s))", r.path)
		}
	}
	for _, w := range job.layout.watches {
		add("(deny file-write* (subpath %s))", filepath.Join(w.Dir, w.Name))
	}
	if job.spec.Terminal != "" {
		add("(allow file-read* file-write* file-ioctl (literal %s))", job.spec.Terminal)
	}
	add("(allow file-read* (literal %s))", helper)
	return profile.String() + seatbeltKeychain
}
