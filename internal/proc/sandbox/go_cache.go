package sandbox

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"strings"

	"ambit/internal/proc/sandbox/gocache"
	"ambit/internal/proc/sandbox/helper"
)

// roleGoCache, followed by the path of the lender's socket, is the helper's role as GOCACHEPROG.
const roleGoCache = "gocache:"

func (b *baseConfig) goLender() gocache.Lender {
	return gocache.Lender{
		User: cmp.Or(b.getenv("GOCACHE"), b.setting("Go", "GOCACHE"), filepath.Join(b.nativeCaches(), "go-build")),
		Lent: filepath.Join(filepath.Dir(b.cache), "lent", "go-build"),
	}
}

// startGoLender returns the path of its socket. It serves until the conversation's folder is removed.
func (b *baseConfig) startGoLender() (string, error) {
	lender, socket := b.goLender(), filepath.Join(b.private.path, "go-cache")
	if err := os.MkdirAll(lender.Lent, 0o700); err != nil {
		return "", err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", err
	}
	go lender.Serve(listener)
	go func() {
		<-b.private.removed
		listener.Close()
	}()
	return socket, nil
}

// lendGoCache lets a command use the user's build cache, and returns the variable for
// that. Where it cannot, it returns none, and Go builds from the workspace's cache alone.
func (b *baseConfig) lendGoCache(l *layout) []string {
	lender := b.goLender()
	if user, links := resolve(lender.User); !filepath.IsAbs(user) || !isDir(user) || l.at(user).writes() || l.hasWritableLink(links) {
		return nil
	}
	self, err := os.Executable()
	socket, failed := b.goSocket()
	if err != nil || failed != nil || strings.Contains(self+socket, "'") {
		return nil
	}
	if _, ok := l.open(self, ReadOnly); !ok {
		return nil
	}
	l.rules[lender.Lent] = rule{path: lender.Lent, access: ReadOnly}
	l.rules[socket] = rule{path: socket, access: ReadOnly, sockets: true}
	return []string{"GOCACHEPROG='" + self + "' '" + helper.Prefix + roleGoCache + socket + "'"}
}
