package policy

import (
	"strings"

	"ambit/internal/event"
)

// typedSites is what decides on fetching from a private address. Only an origin
// that the user typed may be on one, and of its URLs only those that the user
// typed or approved, or that its own pages offered. So neither a rule nor a link
// from elsewhere reaches a private address.
type typedSites struct {
	origins map[string]bool
	// ownLinks holds the links that a typed origin gave to itself.
	ownLinks map[string]bool
	// opened says of each URL whether its latest fetch may reach a private address.
	opened map[string]bool
	// running maps the calls of such fetches to their origin.
	running map[string]string
}

func newTypedSites() typedSites {
	return typedSites{origins: map[string]bool{}, ownLinks: map[string]bool{}, opened: map[string]bool{}, running: map[string]string{}}
}

// originOf returns the scheme, host and port of a normal URL.
func originOf(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

// TypedOrigin reports whether the user typed any URL with the scheme, host and port of this normal one.
func (x *Exposure) TypedOrigin(url string) bool { return x.sites.origins[originOf(url)] }

// MayBePrivate reports whether the fetch of a URL that has just been allowed may reach a private address.
func (x *Exposure) MayBePrivate(url string) bool { return x.sites.opened[url] }

func (x *Exposure) startedFetch(call, url string) {
	opened := x.typed[url] || x.lastAllowedBy == ByUser && x.TypedOrigin(url) || x.lastAllowedBy == ByLink && x.sites.ownLinks[url]
	x.sites.opened[url] = opened
	if opened {
		x.sites.running[call] = originOf(url)
	}
}

func (s typedSites) finished(data *event.ToolFinished) {
	origin, opened := s.running[data.Call]
	if !opened {
		return
	}
	delete(s.running, data.Call)
	for _, link := range data.Result.Links {
		if originOf(link) == origin {
			s.ownLinks[link] = true
		}
	}
}

// privateFetch judges a URL that the user did not type, on a host that is plainly private.
func (s State) privateFetch(url string) Judgement {
	if x := s.Exposure; x.sites.ownLinks[url] && x.followed < MaxLinks {
		return Judgement{Verdict: Allow, By: ByLink}
	}
	return Judgement{Verdict: Ask, Why: whyPrivate}
}
