package policy

import (
	"net/url"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// connection judges a running command's connection as a networked command would be. The
// command has started, so it counts as a change itself unless an exact rule allowed it.
func (s State) connection(connection *tool.HostAccess) Judgement {
	if len(connection.Registries) > 0 && s.Exposure.registries.approved {
		return Judgement{Verdict: Allow, By: ByHost}
	}
	if s.Exposure.Tainted() && s.Exposure.changedSinceTaint {
		return Judgement{Verdict: Ask, Why: whyTaintedChanged}
	}
	judgement := byRules(s.Rules, []need{{Rule: Rule{Kind: KindHost, Pattern: connection.Host}}})
	if judgement.Verdict != Allow && len(connection.Registries) > 0 {
		judgement = byRules(s.Rules, []need{{Rule: Rule{Kind: KindRegistries}}})
	}
	if s.Exposure.Tainted() {
		judgement.Why = whyTaintedNetwork
	}
	return judgement
}

// registryApproval makes the user's yes to one package registry hold for the others, until the next command starts.
type registryApproval struct {
	// asked is the hash of the latest question about registries.
	asked    string
	approved bool
}

func (r *registryApproval) observe(data event.Payload) {
	switch data := data.(type) {
	case *event.Question:
		if access := data.Effects.HostAccess; access != nil && len(access.Registries) > 0 {
			r.asked = data.Hash
		}
	case *event.Decision:
		r.approved = r.approved || r.asked != "" && data.Hash == r.asked && data.Allowed && data.By == ByUser
	case *event.ToolStarted:
		if data.Effects.Command != nil {
			*r = registryApproval{}
		}
	}
}

// parseCommandHost reads the host of a host: rule, which may be written as a URL without a path.
func parseCommandHost(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	if address, err := url.Parse(text); err == nil && address.User == nil && address.RequestURI() == "/" {
		if host, err := egress.ProxyHost(address); err == nil {
			return host, nil
		}
	}
	return "", msg.New("rule.no_host", "it needs one whole host and no path, such as docs.example.com")
}
