package bundle

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPathsLeadToFilesOrToTheApp(t *testing.T) {
	t.Parallel()
	standIn, err := embedded.ReadFile("dist-missing.html")
	if err != nil {
		t.Fatal(err)
	}
	bare := fstest.MapFS{"dist-missing.html": {Data: standIn}}
	built := fstest.MapFS{"dist-missing.html": {}, "dist/index.html": {Data: []byte("the app")}, "dist/assets/a.js": {Data: []byte("script")}}
	for _, c := range []struct {
		files                 fstest.MapFS
		path, body, mediaType string
		kept                  bool
	}{
		{bare, "/", "<code>make</code>", "text/html", false},
		{built, "/", "the app", "text/html", false},
		{built, "/conversations/abc", "the app", "text/html", false},
		{built, "/assets/a.js", "script", "text/javascript", true},
		{built, "/assets/gone.js", "not found", "text/plain", false},
		{built, "/assets/", "not found", "text/plain", false},
	} {
		response := httptest.NewRecorder()
		serve(c.files)(response, httptest.NewRequest(http.MethodGet, c.path, nil))
		header := response.Header()
		if !strings.Contains(response.Body.String(), c.body) || !strings.HasPrefix(header.Get("Content-Type"), c.mediaType) || strings.Contains(header.Get("Cache-Control"), "immutable") != c.kept {
			t.Errorf("%s: %v %s", c.path, header, response.Body)
		}
	}
}

func TestCompressedAssetsReachEveryClientAndOnlyTheEngineRunsWebAssembly(t *testing.T) {
	t.Parallel()
	var script bytes.Buffer
	packer := gzip.NewWriter(&script)
	if _, err := packer.Write([]byte("script")); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	built := fstest.MapFS{
		"dist/assets/a.js.gz": {Data: script.Bytes()}, "dist/assets/a.wasm.br": {Data: []byte("packed")},
		"dist/assets/engine.worker-a.js.gz": {Data: script.Bytes()}, "dist/assets/diagram.worker-a.js.gz": {Data: script.Bytes()},
	}
	for _, c := range []struct{ name, accepted, body, encoding, mediaType, policy string }{
		{"a.js", "gzip, br", script.String(), "gzip", "text/javascript; charset=utf-8", ""},
		{"a.js", "", "script", "", "text/javascript; charset=utf-8", ""},
		{"a.wasm", "gzip, br", "packed", "br", "application/wasm", ""},
		{"engine.worker-a.js", "", "script", "", "text/javascript; charset=utf-8", enginePolicy},
		{"diagram.worker-a.js", "", "script", "", "text/javascript; charset=utf-8", diagramPolicy},
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/assets/"+c.name, nil), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", c.accepted)
		serve(built)(response, request)
		header := response.Header()
		if response.Body.String() != c.body || header.Get("Content-Encoding") != c.encoding || header.Get("Content-Type") != c.mediaType || header.Get("Content-Security-Policy") != c.policy {
			t.Errorf("%s for %q: %v %q", c.name, c.accepted, header, response.Body)
		}
	}
}
