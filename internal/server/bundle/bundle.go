// Package bundle serves the web app, which `make` builds into dist. A build
// without it serves a page that says so.
//
// To keep the binary small, the build compresses the assets: NAME is stored as
// NAME.gz, and WebAssembly as NAME.br, which every browser that can run it takes.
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

// enginePolicy is for the worker that runs a model, in place of the page's policy. It alone may compile
// WebAssembly, and start workers from code that it holds. It has no token, and no way to another origin.
const enginePolicy = "default-src 'none'; script-src 'wasm-unsafe-eval'; worker-src blob:; connect-src 'self'"

// diagramPolicy is for the worker that draws diagrams. It can load its own code, and nothing else.
const diagramPolicy = "default-src 'none'; script-src 'self'"

// framePolicy is for the empty page into which the app puts an HTML file. It is the only one that can be framed.
// It may have styles, but runs no script and loads nothing.
const framePolicy = "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'self'"

// ownPolicy returns the content policy that a file has in place of the app's, if any.
func ownPolicy(name string) string {
	switch {
	case strings.HasPrefix(name, "dist/assets/engine.worker-"):
		return enginePolicy
	case strings.HasPrefix(name, "dist/assets/diagram.worker-"):
		return diagramPolicy
	case name == "dist/frame.html":
		return framePolicy
	}
	return ""
}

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
			names = []string{names[0], names[0] + ".gz", names[0] + ".br"}
		}
		for _, name := range names {
			if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
				continue
			}
			if asset {
				w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			}
			if policy := ownPolicy(name); policy != "" {
				w.Header().Set("Content-Security-Policy", policy)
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
	var body io.Reader = file
	switch ext := path.Ext(name); {
	case ext == ".br":
		w.Header().Set("Content-Encoding", "br")
	case ext != ".gz":
	case strings.Contains(r.Header.Get("Accept-Encoding"), "gzip"):
		w.Header().Set("Content-Encoding", "gzip")
	default:
		if body, err = gzip.NewReader(file); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	// The system's table of types is not asked: on Windows it may call scripts plain text.
	const text = "; charset=utf-8"
	if mediaType, ok := map[string]string{
		".html": "text/html" + text, ".js": "text/javascript" + text, ".css": "text/css" + text, ".svg": "image/svg+xml" + text,
		".json": "application/json" + text, ".webmanifest": "application/manifest+json" + text, ".wasm": "application/wasm",
		".woff2": "font/woff2",
	}[path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".br"))]; ok {
		w.Header().Set("Content-Type", mediaType)
	}
	w.Header().Set("Vary", "Accept-Encoding")
	_, _ = io.Copy(w, body) // it fails only for a client that has left
}
