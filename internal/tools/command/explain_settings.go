package command

import (
	"regexp"
	"sync"

	"ambit/internal/proc/sandbox"
)

var refusedLogin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bE?40[13]\b|unauthori[sz]ed|forbidden|authenticat|ENEEDAUTH|no token found`)
})

// settings names what the command's tools read under the user's home when run by hand, and could not here.
func (x *explanation) settings() {
	logins, others := x.process.Withheld(x.argv)
	if refusedLogin().MatchString(x.text) {
		for _, path := range logins {
			x.note("the credentials in %s were withheld. A registry that needs a login takes unsandboxed", path)
		}
	}
	for _, path := range others {
		x.note("%s was hidden. If that is the cause, the user can grant %s", path, sandbox.Grant{Kind: sandbox.GrantFolder, Value: path})
	}
}

// cachedPath judges a path that lies in one of the user's package caches, which no grant should open.
func (x *explanation) cachedPath(path string, writing bool) bool {
	fetcher := x.process.Fetcher(path)
	if fetcher != "" && writing {
		x.note("the user's packages are read-only. A command with `%s` in it downloads to the workspace's own cache", fetcher)
	}
	return fetcher != ""
}
