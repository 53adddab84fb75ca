package github

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

const (
	fieldHost       = "host"
	publicSite site = "github.com"
)

// site is the host of an installation's web pages.
type site string

func siteOf(values connect.Values) site {
	at, _ := parseSite(values[fieldHost]) // set-up steps see values that are not checked yet
	return cmp.Or(at, publicSite)
}

// parseSite takes a host, or any address at it or at its API.
func parseSite(text string) (site, bool) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(strings.ToLower(text))
	if err != nil || address.Scheme != "https" || address.User != nil || address.Hostname() == "" {
		return "", false
	}
	host := strings.TrimSuffix(address.Host, ":443")
	if bare := site(strings.TrimPrefix(strings.TrimPrefix(host, "www."), "api.")); bare.cloud() {
		return bare, true
	}
	return site(host), true
}

func checkHost(values connect.Values) error {
	if values[fieldHost] == "" {
		return nil
	}
	at, ok := parseSite(values[fieldHost])
	if !ok {
		return msg.New("github.host", "the host must be a name such as github.example.com, which is reached over HTTPS. Leave it empty for github.com")
	}
	if values[fieldHost] = string(at); at == publicSite {
		values[fieldHost] = ""
	}
	return nil
}

// cloud says whether GitHub runs it, which gives its API a host of its own.
func (s site) cloud() bool { return s == publicSite || strings.HasSuffix(string(s), ".ghe.com") }

func (s site) hosts() []string {
	if s.cloud() {
		return []string{"api." + string(s), string(s)}
	}
	return []string{string(s)}
}

func (s site) page(path string) string { return "https://" + string(s) + path }

func (s site) api(path string) string {
	if s.cloud() {
		return "https://api." + string(s) + path
	}
	return s.page("/api/v3" + path)
}

// ref names a repository and, unless number is zero, an issue or pull request in it.
type ref struct {
	repo   string
	number int
}

func (r ref) String() string { return fmt.Sprintf("%s#%d", r.repo, r.number) }

// path returns the route of the issue or pull request in a collection, such as "pulls".
func (r ref) path(collection string) string {
	return fmt.Sprintf("/repos/%s/%s/%d", r.repo, collection, r.number)
}

// parseRef takes owner/repo, owner/repo#12, the address of a page or of the API, or a Git remote.
func parseRef(c *connect.Client, text string) (ref, error) {
	path, err := siteOf(c.Settings).pathIn(strings.Trim(text, " \t\r\n<>\"'`"))
	if err != nil {
		return ref{}, err
	}
	parts := regexp.MustCompile(`^/?(\w[\w-]*/[\w.-]+?)(?:\.git)?(?:(?:/? *# *|/(?i:issues?|pulls?)/)(\d{1,9}))?(?:/.*)?$`).FindStringSubmatch(path)
	if parts == nil {
		return ref{}, msg.New("github.repository", "name the repository as owner/repo, an issue or pull request as owner/repo#12, or give its URL")
	}
	number, _ := strconv.Atoi(parts[2]) // it is digits, or absent
	return ref{parts[1], number}, nil
}

// parseItem is parseRef for an issue or pull request.
func parseItem(c *connect.Client, text string) (ref, error) {
	item, err := parseRef(c, text)
	if err == nil && item.number == 0 {
		err = msg.New("github.no_number", "the number is missing: give owner/repo#12, or the URL of the issue or pull request")
	}
	return item, err
}

// pathIn returns what follows the host, if text has one. An owner's name has no dot.
func (s site) pathIn(text string) (string, error) {
	if remote, ok := strings.CutPrefix(text, "git@"); ok {
		text = "ssh://" + strings.Replace(remote, ":", "/", 1)
	}
	if first, _, _ := strings.Cut(text, "/"); !strings.ContainsAny(first, ".:") {
		return text, nil
	} else if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return text, nil //nolint:nilerr // it is then refused as a name
	}
	// A remote's port is not that of the pages.
	at, _ := parseSite(address.Hostname())
	if own, _, _ := strings.Cut(string(s), ":"); !slices.Contains([]string{own, "ssh." + own}, string(at)) {
		return "", msg.New("github.other_host", "that address is not at {host}, which is the GitHub that is connected", s)
	}
	if path, ok := strings.CutPrefix(address.Path, "/api/v3/repos/"); ok {
		return path, nil
	} else if strings.HasPrefix(address.Host, "api.") {
		return strings.TrimPrefix(address.Path, "/repos/"), nil
	}
	return address.Path, nil
}
