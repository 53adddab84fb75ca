// Package bundle serves the web app, which `make` builds into dist. A build
// without it serves a page that says so.
package bundle

import (
	"compress/gzip"
	"embed"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

// The pattern also matches the page that stands in for dist, so it never comes up empty.
//
//go:embed all:dist*
var embedded embed.FS

// Handler serves the embedded app.
func Handler() http.Handler { return serve(embedded) }

func serve(files fs.FS) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "the API is under /api/v1", http.StatusMethodNotAllowed)
			return
		}
		// An asset's name holds its hash. Any other path that is no file is one of the app's own routes.
		asset := strings.HasPrefix(r.URL.Path, "/assets/")
		names := []string{"dist" + path.Clean("/"+r.URL.Path), "dist/index.html", "dist-missing.html"}
		if asset {
			names = names[:1]
		}
		for _, name := range names {
			if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
				continue
			}
			if asset {
				w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			}
			send(w, r, files, name)
			return
		}
		http.NotFound(w, r)
	}
}

func send(w http.ResponseWriter, r *http.Request, files fs.FS, name string) {
	file, err := files.Open(name)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer file.Close()
	// The system's table of types is not asked: on Windows it may call scripts plain text.
	mediaType, text := map[string]string{
		".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml",
		".json": "application/json", ".webmanifest": "application/manifest+json",
	}[path.Ext(name)]
	var body io.Writer = w
	if text {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		w.Header().Set("Vary", "Accept-Encoding")
	}
	if text && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		defer compressed.Close()
		body = compressed
	}
	_, _ = io.Copy(body, file) // it fails only for a client that has left
}
