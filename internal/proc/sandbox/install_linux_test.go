package sandbox

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

// serveModule is a Go module proxy that has version 1.0.0 of anything.
func serveModule(w http.ResponseWriter, request *http.Request) {
	module, file, _ := strings.Cut(request.URL.Path[1:], "/@v/")
	switch path.Ext(file) {
	case ".info":
		fmt.Fprint(w, `{"Version": "v1.0.0"}`)
	case ".mod":
		fmt.Fprintln(w, "module", module)
	case ".zip":
		archive := zip.NewWriter(w)
		defer archive.Close()
		source, _ := archive.Create(module + "@v1.0.0/a.go")
		fmt.Fprintln(source, "package a")
	default:
		http.NotFound(w, request)
	}
}

func TestInstallAddsToWhatTheUsersCacheHasWithoutTouchingIt(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "go")
	proxy := httptest.NewServer(http.HandlerFunc(serveModule))
	defer proxy.Close()
	r := newRig(t, full)
	r.setenv("GOPROXY="+proxy.URL, "GOSUMDB=off", "GOFLAGS=-mod=mod")
	r.allows(`printf 'module example\ngo 1.24\nrequire a.invalid/old v1.0.0\n' >go.mod`)
	r.stops(`go list a.invalid/old`) // the control fills the user's cache

	later := newRig(t, full)
	later.config = r.config
	later.allows(`go list a.invalid/old`)
	install := later.command(`go mod download a.invalid/new@v1.0.0`)
	install.Network = true
	if got := later.run(install); got.exit.Code != 0 {
		t.Fatal(got.output)
	}
	r.equal(later.allows(`go mod edit -require a.invalid/new@v1.0.0 && go list a.invalid/old a.invalid/new 2>/dev/null`), "a.invalid/old\na.invalid/new")
	r.equal(exists(r.path("home/go/pkg/mod/a.invalid/new@v1.0.0")), false)
}
