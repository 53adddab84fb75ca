package policy

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/egress"
	"ambit/internal/event"
)

// MaxLinks is how many links from outside results are followed unasked after each message of the user's.
const MaxLinks = 20

// Exposure is what a conversation has seen of the outside, derived from its
// events alone, so that it is the same after a resume.
type Exposure struct {
	tainted bool
	// repliedSinceTaint says that the model has read the outside content, so its calls may follow outside orders.
	repliedSinceTaint bool
	// changedSinceTaint says that the model may since have put data where a networked command would find it.
	changedSinceTaint bool
	// hosts holds those approved for calls that the model made before it read outside content.
	typed, links, hosts map[string]bool
	followed            int
	// lastAllowedBy is what allowed the latest action. Actions that need a decision run one at a time.
	lastAllowedBy string
	// exact says that this was a rule which left the model no argument to choose.
	exact bool
	// composed holds the running fetches of a URL that the model wrote and nobody saw. A server can
	// echo such a URL's data into a link to another host, so their links count for nothing.
	composed map[string]bool
	// serviceCalls holds the running calls that fetch nothing, and held the links that only such calls gave.
	// Those lie at a connected service, where the model may have put them.
	serviceCalls, serviceLinks map[string]bool
	sites                      typedSites
	registries                 registryApproval
}

// NewExposure returns the exposure of an empty conversation.
func NewExposure() *Exposure {
	return &Exposure{
		typed: map[string]bool{}, links: map[string]bool{}, hosts: map[string]bool{},
		composed: map[string]bool{}, serviceCalls: map[string]bool{}, serviceLinks: map[string]bool{}, sites: newTypedSites(),
	}
}

// Tainted reports whether the conversation holds outside content. It never turns false again.
func (x *Exposure) Tainted() bool { return x.tainted }

// UserTyped reports whether the user typed this URL, given in its normal form.
func (x *Exposure) UserTyped(url string) bool { return x.typed[url] }

// Observe takes the conversation's next event into account.
func (x *Exposure) Observe(data event.Payload) {
	x.registries.observe(data)
	switch data := data.(type) {
	case *event.UserMessage:
		x.followed = 0
		x.noteTyped(data.Text)
		x.tainted = x.tainted || slices.ContainsFunc(data.Attachments, func(a event.Attachment) bool { return a.Outside })
	case *event.Delegated:
		x.Observe(data.Step())
	case *event.Hooked:
		x.changedSinceTaint = x.changedSinceTaint || x.tainted && len(data.Changes) > 0
	case *event.Reply:
		if x.tainted {
			x.repliedSinceTaint = true
			clear(x.hosts)
		}
	case *event.Decision:
		if !data.During {
			x.lastAllowedBy, x.exact = data.By, data.Exact
		}
		if data.By == ByLink {
			x.followed++
		}
	case *event.ToolStarted:
		x.started(data)
	case *event.ToolFinished:
		x.changedSinceTaint = x.changedSinceTaint || x.tainted && len(data.Result.Changes) > 0
		x.tainted = x.tainted || data.Result.Outside
		if !x.composed[data.Call] {
			for _, link := range data.Result.Links {
				x.serviceLinks[link] = x.serviceCalls[data.Call] && (x.serviceLinks[link] || !x.links[link])
				x.links[link] = true
			}
		}
		x.sites.finished(data)
		delete(x.composed, data.Call)
		delete(x.serviceCalls, data.Call)
	case *event.Damaged:
		// It may have been the one that tainted the conversation.
		x.tainted, x.changedSinceTaint = true, true
	}
}

func (x *Exposure) started(action *event.ToolStarted) {
	// A command can write where no scan looks, such as an ignored folder or a cache. So can a local page's server.
	if x.tainted && (action.Effects.Command != nil && !x.exact || drivesLocalPage(action.Effects.Browser)) {
		x.changedSinceTaint = true
	}
	send := action.Effects.Send
	for _, call := range action.Calls {
		x.serviceCalls[call] = send == nil
	}
	if send == nil || send.URL == "" {
		return
	}
	x.startedFetch(action.Calls[0], send.URL)
	if x.lastAllowedBy == ByUser && !x.repliedSinceTaint {
		x.hosts[send.Host] = true
	}
	if x.lastAllowedBy == ByRule && x.repliedSinceTaint {
		x.composed[action.Calls[0]] = true
	}
}

// TypedURLs returns the addresses that a message of the user's lets a run open, each in its longest form.
func TypedURLs(text string) (urls []string) {
	x := NewExposure()
	x.noteTyped(text)
	all := slices.Sorted(maps.Keys(x.typed))
	for i, url := range all {
		if i+1 == len(all) || !strings.HasPrefix(all[i+1], url) || strings.Trim(all[i+1][len(url):], ".,;:!?')]*") != "" {
			urls = append(urls, url)
		}
	}
	return urls
}

// noteTyped remembers each URL in text, both with and without the punctuation after it.
func (x *Exposure) noteTyped(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("<>\"`", r) }) {
		if bare := strings.TrimLeft(word, "('"); strings.HasPrefix(bare, "localhost:") || strings.HasPrefix(bare, "127.0.0.1:") {
			word = "http://" + bare
		}
		start := strings.LastIndex(word, "](") + 1 // the target of a Markdown link
		at := strings.Index(strings.ToLower(word[start:]), "http")
		if at < 0 || start+at >= len(word) {
			continue
		}
		word = word[start+at:]
		sentence := strings.TrimRight(word, ".,;:!?'")
		for _, candidate := range []string{word, sentence, strings.TrimSuffix(sentence, ")"), strings.TrimRight(word, ".,;:!?')]*")} {
			if url, _, err := egress.NormalURL(candidate); err == nil {
				x.typed[url], x.sites.origins[originOf(url)] = true, true
			}
		}
	}
}
