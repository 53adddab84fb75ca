package egress

import (
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"ambit/internal/msg"
)

const maxURLBytes = 8 << 10

// NormalURL returns an http or https URL in canonical form, and its host. Two
// spellings that a browser would request alike give the same result: the host
// is lower-case ASCII, with its port unless that is the scheme's default; dot
// segments are resolved; there is no fragment. It makes no lookup, and refuses
// a URL with credentials. Its errors do not repeat the URL.
func NormalURL(raw string) (normal, host string, err error) {
	raw, _, _ = strings.Cut(strings.TrimSpace(raw), "#")
	parsed, err := url.Parse(raw)
	switch {
	case err != nil:
		return "", "", msg.New("egress.url_malformed", "the URL is malformed: check its host, port and percent signs")
	case parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Opaque != "":
		return "", "", msg.New("egress.url_scheme", "the URL must begin with https:// or http://")
	case parsed.User != nil:
		return "", "", msg.New("egress.url_credentials", "the URL holds a user name or password: leave that out")
	}
	if host, err = normalHost(parsed); err != nil {
		return "", "", err
	}
	parsed.RawPath = escapeUnsafe(parsed.RawPath)
	parsed = parsed.ResolveReference(&url.URL{}) // resolves dot segments
	parsed.RawQuery, parsed.ForceQuery = escapeUnsafe(parsed.RawQuery), false
	normal = parsed.Scheme + "://" + host + parsed.RequestURI()
	if len(normal) > maxURLBytes {
		return "", "", msg.New("egress.url_too_long", "the URL is over the limit of {limit} KB", maxURLBytes>>10)
	}
	return normal, host, nil
}

// escapeUnsafe percent-encodes the bytes that may not stand in a URL, and leaves escapes as they are.
func escapeUnsafe(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"<>\\^`{|}", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

// normalHost returns the host of a URL, with its port unless that is the scheme's default.
func normalHost(u *url.URL) (string, error) {
	host, err := normalName(u.Hostname())
	if err != nil {
		return "", err
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if u.Port() == "" {
		return host, nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case err != nil || port == 0:
		return "", msg.New("egress.url_port", "the URL's port must be from 1 to 65535")
	case port == 80 && u.Scheme == "http", port == 443 && u.Scheme == "https":
		return host, nil
	}
	return host + ":" + strconv.FormatUint(port, 10), nil
}

// normalName returns a host name in lower-case ASCII, or an address in its usual spelling.
func normalName(name string) (string, error) {
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		return address.Unmap().String(), nil
	}
	// As in browsers, underscores and doubled hyphens are allowed.
	profile := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	name, err := profile.ToASCII(strings.ToValidUTF8(name, "?"))
	name = strings.TrimSuffix(name, ".")
	labels := strings.Split(name, ".")
	for _, label := range labels {
		if err != nil || label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", msg.New("egress.url_host", "the URL has no valid host")
		}
	}
	// Resolvers and proxies disagree on what 0x7f.1 or 0177.0.0.1 means.
	if _, err := netip.ParseAddr(name); err != nil && isNumber(labels[len(labels)-1]) {
		return "", msg.New("egress.url_odd_address", "the URL's host is an unusual spelling of an address: write it as four decimal numbers")
	}
	return name, nil
}

func isNumber(label string) bool {
	if digits, ok := strings.CutPrefix(label, "0x"); ok {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(label, "0123456789") == ""
}

func sameHost(a, b *url.URL) bool {
	first, errFirst := normalHost(a)
	second, errSecond := normalHost(b)
	return errFirst == nil && errSecond == nil && first == second
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && sameHost(a, b)
}
