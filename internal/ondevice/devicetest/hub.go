package devicetest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Token is the one that opens a gated or private repository.
const Token = "dummy-hub-token"

// Repo is a repository at one commit.
type Repo struct {
	Files          map[string][]byte
	Gated, Private bool
}

// Fault spoils one download.
type Fault struct {
	// After that many bytes, the connection is Cut, or Hangs until the client leaves.
	After     int
	Cut, Hang bool
	// Corrupt changes a byte, Whole ignores the range, and Status is the answer instead.
	Corrupt, Whole bool
	Status         int
}

// Hub is a fake of Hugging Face. Like the real one it pages its listings, and
// redirects a download to storage at another origin, whose ETag is not the
// file's hash. A token that reaches the storage fails the test.
type Hub struct {
	URL string
	// Hanging is told when a download has begun to hang.
	Hanging chan struct{}
	t       testing.TB
	storage string

	mutex   sync.Mutex
	commits map[string]Repo
	heads   map[string]string
	blobs   map[string][]byte
	faults  []Fault
	ranges  []string
}

// NewHub starts a hub that stops with the test.
func NewHub(t testing.TB) *Hub {
	h := &Hub{t: t, Hanging: make(chan struct{}, 16), commits: map[string]Repo{}, heads: map[string]string{}, blobs: map[string][]byte{}}
	own, storage := httptest.NewServer(http.HandlerFunc(h.serve)), httptest.NewServer(http.HandlerFunc(h.store))
	h.URL, h.storage = own.URL, storage.URL
	t.Cleanup(func() {
		own.Close()
		storage.CloseClientConnections()
		storage.Close()
	})
	return h
}

// Publish makes a new commit the main one of a repository.
func (h *Hub) Publish(name string, repo Repo) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.heads[name] = fmt.Sprintf("%040x", len(h.commits)+1)
	h.commits[name+"@"+h.heads[name]] = repo
}

// Spoil gives the next downloads a fault each.
func (h *Hub) Spoil(faults ...Fault) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.faults = append(h.faults, faults...)
}

// Ranges returns the Range header of each download so far.
func (h *Hub) Ranges() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.ranges)
}

func (h *Hub) serve(w http.ResponseWriter, r *http.Request) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	refuse := func(status int, code string) {
		w.Header().Set("X-Error-Code", code)
		http.Error(w, `{"error":"`+code+`"}`, status)
	}
	path, listing := strings.CutPrefix(r.URL.Path, "/api/models")
	parts := strings.SplitN(path[1:], "/", 5)
	route := "resolve"
	if listing {
		route = "tree"
	}
	if len(parts) < 4 || parts[2] != route {
		http.NotFound(w, r)
		return
	}
	name, commit, allowed := parts[0]+"/"+parts[1], parts[3], r.Header.Get("Authorization") == "Bearer "+Token
	for own := range h.heads {
		if own != name && strings.EqualFold(own, name) {
			http.Redirect(w, r, strings.Replace(r.URL.RequestURI(), name, own, 1), http.StatusTemporaryRedirect)
			return
		}
	}
	if commit == "main" {
		commit = h.heads[name]
	}
	switch repo, found := h.commits[name+"@"+commit]; {
	case h.heads[name] == "" || repo.Private && !allowed:
		refuse(http.StatusUnauthorized, "RepoNotFound")
	case !found:
		refuse(http.StatusNotFound, "RevisionNotFound")
	case listing:
		list(w, r, repo)
	case repo.Gated && !allowed:
		refuse(http.StatusUnauthorized, "GatedRepo")
	case len(parts) < 5 || repo.Files[parts[4]] == nil:
		refuse(http.StatusNotFound, "EntryNotFound")
	default:
		content := repo.Files[parts[4]]
		sum := fmt.Sprintf("%x", sha256.Sum256(content))
		h.blobs["/"+sum] = content
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("X-Linked-Etag", strconv.Quote(sum))
		w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
		http.Redirect(w, r, h.storage+"/"+sum, http.StatusFound)
	}
}

func list(w http.ResponseWriter, r *http.Request, repo Repo) {
	const page = 3
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(repo.Files)), func(name string) bool {
		return strings.Contains(name, "/") && r.FormValue("recursive") != "true"
	})
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	if from+page < len(names) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?recursive=%s&cursor=%d>; rel="next"`, r.Host, r.URL.Path, r.FormValue("recursive"), from+page))
	}
	entries := []map[string]any{}
	for _, name := range names[from:min(from+page, len(names))] {
		entries = append(entries, map[string]any{"type": "file", "path": name, "size": len(repo.Files[name])})
	}
	_ = json.NewEncoder(w).Encode(entries)
}

func (h *Hub) store(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		h.t.Error("the hub's token reached its storage")
	}
	var fault Fault
	h.mutex.Lock()
	content := slices.Clone(h.blobs[r.URL.Path])
	if r.Method == http.MethodGet {
		if h.ranges = append(h.ranges, r.Header.Get("Range")); len(h.faults) > 0 {
			fault, h.faults = h.faults[0], h.faults[1:]
		}
	}
	h.mutex.Unlock()
	switch {
	case fault.Status != 0:
		w.WriteHeader(fault.Status)
		return
	case fault.Corrupt:
		content[len(content)-1]++
	case fault.Whole:
		r.Header.Del("Range")
	}
	w.Header().Set("ETag", strconv.Quote(strings.Repeat("e", 64)))
	if fault.Cut || fault.Hang {
		w = &breaking{w, r, h.Hanging, fault}
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

type breaking struct {
	http.ResponseWriter
	request *http.Request
	hanging chan<- struct{}
	Fault
}

func (b *breaking) Write(data []byte) (int, error) {
	n, err := b.ResponseWriter.Write(data[:min(len(data), b.After)])
	if b.After -= n; b.After > 0 {
		return n, err
	}
	_ = http.NewResponseController(b.ResponseWriter).Flush()
	if b.Hang {
		b.hanging <- struct{}{}
		<-b.request.Context().Done()
	}
	panic(http.ErrAbortHandler)
}
