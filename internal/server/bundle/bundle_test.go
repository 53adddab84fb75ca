package bundle

import (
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
