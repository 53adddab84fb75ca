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
	module = strings.ReplaceAll(module, "!o", "O")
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

func moduleProxy(t *testing.T) string {
	proxy := httptest.NewServer(http.HandlerFunc(serveModule))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestInstallAddsToWhatTheUsersCacheHasWithoutTouchingIt(t *testing.T) {
	testenv.Program(t, "go")
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		r.setenv("GOPROXY="+moduleProxy(t), "GOSUMDB=off")
		r.byHand(`printf 'module example\ngo 1.24\n' >go.mod && go get a.invalid/old@v1.0.0`)
		install := r.command(`go get a.invalid/new@v1.0.0`)
		install.Network = true
		if got := r.run(install); got.exit.Code != 0 || strings.Contains(got.output, "old") {
			t.Fatal(got.output)
		}
		r.equal(r.allows(`GOPROXY=off go list a.invalid/old a.invalid/new`), "a.invalid/old\na.invalid/new")
		r.equal(exists(r.path("home/go/pkg/mod/a.invalid/new@v1.0.0")), false)
	})
}
