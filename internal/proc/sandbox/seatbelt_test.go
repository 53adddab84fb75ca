//go:build unix

package sandbox

import (
	"strings"
	"testing"
)

func TestSeatbeltProfileFollowsTheLayout(t *testing.T) {
	t.Parallel()
	l := &layout{rules: map[string]rule{}, watches: []Watch{{Dir: "/Users/u/app", Name: ".mcp.json"}}}
	for _, r := range []rule{
		{path: "/Users/u", access: Writable, source: blankFolder},
		{path: "/Users/u/app", access: Writable},
		{path: "/Users/u/app/.git", access: ReadOnly, guarded: true},
		{path: `/Users/u/app/x") (allow default) ;\.key`, access: Hidden, guarded: true},
		{path: "/private/tmp/db.sock", access: ReadOnly, sockets: true},
	} {
		l.rules[r.path] = r
	}
	profile := seatbeltProfile(&job{layout: l}, "/opt/ambit")
	rest := profile
	for _, next := range []string{
		`(deny default)`,
		`(allow network-outbound (remote ip "localhost:*"))`,
		`(deny file-read-data file-read-xattr file-write* (subpath "/Users/u"))`,
		`(allow file-read* file-write* (subpath "/Users/u/app"))`,
		`(deny file-write-unlink (literal "/Users/u/app"))`,
		`(deny file-write* (subpath "/Users/u/app/.git"))`,
		`(deny file-read-data file-read-xattr file-write* (subpath "/Users/u/app/x\") (allow default) ;\\.key"))`,
		`(allow network-bind network-outbound (subpath "/private/tmp/db.sock"))`,
		`(deny file-write* (subpath "/Users/u/app/.mcp.json"))`,
		`(allow file-read* (literal "/opt/ambit"))`,
		`(deny mach-lookup (global-name-prefix "com.apple.securityd"))`,
		`(deny file-read* file-write* (regex #"/Library/Keychains(/|$)")`,
		`(allow file-read* (subpath "/System/Library/Keychains"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, "\n"+next); !found {
			t.Fatalf("%s is missing or out of order in\n%s", next, profile)
		}
	}
	const anywhere = `(remote ip "*:*")`
	if strings.Contains(profile, anywhere) || !strings.Contains(seatbeltProfile(&job{layout: l, network: true}, "/opt/ambit"), anywhere) {
		t.Error("the network must be open exactly when it is asked for")
	}
}

func TestSeatbeltProfileAllowsWhatTLSAndJavaNeedWithoutTheNetwork(t *testing.T) {
	t.Parallel()
	allowed, denied, _ := strings.Cut(seatbeltProfile(&job{layout: &layout{}}, "/opt/ambit"), "(deny mach-lookup")
	for _, name := range []string{"com.apple.trustd.agent", "com.apple.SecurityServer", "kern.grade_cputype", "com.apple.cfprefsd.agent"} {
		if !strings.Contains(allowed, `"`+name+`"`) || strings.Contains(denied, name) {
			t.Errorf("%s is not allowed", name)
		}
	}
}
