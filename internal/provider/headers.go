package provider

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"ambit/internal/egress"
	"ambit/internal/msg"
)

// maxHeaderValue is what common servers take on one line.
const maxHeaderValue = 8000

// ownHeaders frame a request, or say who sends it and in which format.
const ownHeaders = `Host Connection Keep-Alive Upgrade Te Trailer Transfer-Encoding Expect Proxy-Authorization Proxy-Connection
 Content-Length Content-Type Content-Encoding Accept-Encoding User-Agent Anthropic-Version`

// CheckHeader returns a header that the user gives in normal form. Its errors repeat
// neither the value nor a malformed name, which may be a secret in the wrong place.
func CheckHeader(name, value string) (normalName, normalValue string, err error) {
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return "", "", msg.New("provider.header_form", "a header is written as 'Name: value', and its name has no spaces, quotes or characters outside ASCII")
	case slices.Contains(strings.Fields(ownHeaders), name) || strings.HasPrefix(name, egress.HeaderPrefix):
		return "", "", msg.New("provider.header_reserved", "the header {name} cannot be set, since Ambit sets it itself", name)
	case strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", "", msg.New("provider.header_value", "the value of the header {name} holds a line break or another character that is not printable ASCII", name)
	case len(value) > maxHeaderValue:
		return "", "", msg.New("provider.header_too_long", "the value of the header {name} is over the limit of {limit} bytes", name, maxHeaderValue)
	}
	return name, value, nil
}
