// Package hub finds and fetches GGUF files on Hugging Face. A file is pinned
// to a commit and a SHA-256 before any of it is fetched. The token goes to the
// hub's own origin alone, never to where it redirects.
package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/provider"
)

const (
	usualHub = "https://huggingface.co"
	// idleTimeout bounds a question to the hub, and each silence in a download.
	idleTimeout = time.Minute
)

// Refusal is an error that naming another model would fix.
type Refusal struct{ *msg.Message }

// Client talks to one hub.
type Client struct {
	HTTP egress.Doer
	// Endpoint and Token are the values of HF_ENDPOINT and HF_TOKEN, which may be empty.
	Endpoint, Token string
}

// File is one version of a file.
type File struct {
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

func (c Client) base() string { return strings.TrimRight(cmp.Or(c.Endpoint, usualHub), "/") }

func (c Client) address(repo, revision, file string) string {
	return c.base() + (&url.URL{Path: "/" + repo + "/resolve/" + revision + "/" + file}).EscapedPath()
}

// Resolve returns the file that a reference means now.
func (c Client) Resolve(ctx context.Context, ref Reference) (File, error) {
	ctx, cancel := context.WithTimeout(ctx, idleTimeout)
	defer cancel()
	ref.Revision = cmp.Or(ref.Revision, "main")
	paths, err := c.tree(ctx, ref)
	if err != nil {
		return File{}, err
	}
	file := File{Repo: ref.Repo}
	if file.Path, err = ref.pick(paths); err != nil {
		return file, err
	}
	response, err := c.send(ctx, http.MethodHead, c.address(ref.Repo, ref.Revision, file.Path), nil)
	if err != nil {
		return file, err
	}
	defer response.Body.Close()
	// The facts are in the hub's last answer. The storage that it redirects to has an ETag of another kind.
	own := response
	for own.Request.Response != nil && !c.isOwn(own.Request.URL) {
		own = own.Request.Response
	}
	if own.StatusCode >= http.StatusBadRequest {
		return file, c.explain(own, ref.Repo)
	}
	file.Commit = own.Header.Get("X-Repo-Commit")
	file.SHA256 = strings.ToLower(strings.Trim(strings.TrimPrefix(cmp.Or(own.Header.Get("X-Linked-Etag"), own.Header.Get("ETag")), "W/"), `"`))
	file.Size, _ = strconv.ParseInt(cmp.Or(own.Header.Get("X-Linked-Size"), response.Header.Get("Content-Length")), 10, 64)
	if !isHex(file.Commit, 40) || !isHex(file.SHA256, 64) || file.Size <= 0 {
		return file, msg.New("hub.uncheckable", "the hub gives no commit, size or SHA-256 for {path}, so it cannot be checked and was not downloaded", file.Path)
	}
	return file, nil
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

func (c Client) isOwn(address *url.URL) bool {
	base, err := url.Parse(c.base())
	return err == nil && base.Scheme == address.Scheme && strings.EqualFold(base.Host, address.Host)
}

// tree lists a repository's files, within bounds that keep a hostile answer from filling the memory.
func (c Client) tree(ctx context.Context, ref Reference) (paths []string, _ error) {
	const maxPages, maxPage, maxFiles, maxPath = 20, 4 << 20, 20_000, 1024
	query := "recursive=true"
	for range maxPages {
		response, err := c.send(ctx, http.MethodGet, c.base()+"/api/models/"+ref.Repo+"/tree/"+ref.Revision+"?"+query, nil)
		if err != nil {
			return nil, err
		}
		var entries []struct{ Path string }
		err = json.NewDecoder(io.LimitReader(response.Body, maxPage)).Decode(&entries)
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, c.explain(response, ref.Repo)
		} else if err != nil {
			return nil, msg.New("hub.no_list", "{url} did not answer with a list of files. Check the network and HF_ENDPOINT", c.base())
		}
		if len(paths)+len(entries) > maxFiles {
			break
		}
		for _, entry := range entries {
			if len(entry.Path) <= maxPath {
				paths = append(paths, entry.Path)
			}
		}
		link, _, more := strings.Cut(response.Header.Get("Link"), `>; rel="next"`)
		if !more {
			return paths, nil
		}
		// Only the cursor is taken, since a mirror passes on links to the hub itself.
		_, query, _ = strings.Cut(link, "?")
	}
	return nil, Refusal{msg.New("hub.too_many_files", "{repo} has too many files to be a model's repository", ref.Repo)}
}

func (c Client) send(ctx context.Context, method, address string, header http.Header) (*http.Response, error) {
	if _, _, err := provider.CheckURL(c.base()); err != nil {
		return nil, msg.New("hub.endpoint", "HF_ENDPOINT must be an address such as https://example.com, with http only on this machine")
	}
	if strings.ContainsFunc(c.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, msg.New("hub.token", "HF_TOKEN holds a character that no token has: copy it again")
	}
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, msg.New("hub.unreachable", "cannot reach {url}: {cause}. Check the network, and try again", c.base(), egress.FailureReason(err))
	}
	return response, nil
}

// explain describes a response that is not the one wanted.
func (c Client) explain(response *http.Response, repo string) error {
	token := msg.New("hub.set_token", "set HF_TOKEN to a token of your account")
	if c.Token != "" {
		token = msg.New("hub.check_token", "check that HF_TOKEN is valid and may read it")
	}
	switch code, status := response.Header.Get("X-Error-Code"), response.StatusCode; {
	case !c.isOwn(response.Request.URL):
		return msg.New("hub.storage", "the hub's storage answered HTTP {status}. Try again", status)
	case code == "GatedRepo":
		return Refusal{msg.New("hub.gated", "{repo} is gated. Accept its terms at {url}, and {advice}", repo, usualHub+"/"+repo, token)}
	case code == "RevisionNotFound", code == "EntryNotFound":
		return Refusal{msg.New("hub.no_revision", "{repo} does not have that revision or file. Name only the repository to get its current one", repo)}
	case code == "RepoNotFound", status == http.StatusUnauthorized, status == http.StatusNotFound:
		return Refusal{msg.New("hub.no_repository", "there is no repository {repo}. Check its spelling; if it is private, {advice}", repo, token)}
	case status == http.StatusForbidden:
		return Refusal{msg.New("hub.forbidden", "{url} refuses access to {repo} (HTTP 403). If it is private or gated, {advice}", c.base(), repo, token)}
	case status == http.StatusTooManyRequests:
		_, wait, _ := strings.Cut(response.Header.Get("RateLimit"), ";t=")
		if seconds, err := strconv.Atoi(wait); err == nil {
			return msg.New("hub.wait_seconds", "the hub has had too many requests. Try again in {seconds} seconds", seconds)
		}
		return msg.New("hub.wait", "the hub has had too many requests. Try again in a few minutes")
	default:
		return msg.New("hub.status", "the hub answered HTTP {status}. Try again later", status)
	}
}
