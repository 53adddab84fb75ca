package guard

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Exposure is how the user lets the workbench be reached beyond loopback. The zero value does not.
type Exposure struct {
	Certificate *tls.Certificate
	// Proxy is the URL at which a proxy or a tunnel offers the workbench.
	Proxy string
}

// Check refuses to listen on an address that would carry tokens over a network in plain text.
func (e Exposure) Check(address netip.Addr) error {
	if e.Proxy != "" {
		_, err := proxyURL(e.Proxy)
		return err
	}
	if !address.IsLoopback() && e.Certificate == nil {
		return errors.New("an address other than loopback needs --tls-cert and --tls-key or, behind a proxy or tunnel that encrypts, --proxy URL")
	}
	return nil
}

func proxyURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.ToLower(strings.TrimRight(strings.TrimSpace(text), "/")))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.String() != parsed.Scheme+"://"+parsed.Host {
		return nil, errors.New("--proxy takes the URL that browsers use, without a path, such as https://ambit.example.com")
	}
	parsed.Host = withoutUsualPort(parsed.Scheme, parsed.Host)
	return parsed, nil
}

// withoutUsualPort writes a host as browsers do.
func withoutUsualPort(scheme, host string) string {
	return strings.TrimSuffix(host, map[string]string{"http": ":80", "https": ":443"}[scheme])
}

// Site is the addresses that the workbench answers to.
type Site struct {
	// URL is where browsers go, without a final slash.
	URL string

	scheme string
	hosts  []string
}

// NewSite describes a listener. It answers to the loopback names, those of its certificate, and its proxy's.
func NewSite(listening netip.AddrPort, exposure Exposure) (Site, error) {
	site := Site{scheme: "http"}
	names := []string{"127.0.0.1", "localhost", "::1"}
	if address := listening.Addr().Unmap(); !address.IsUnspecified() {
		names = append([]string{address.String()}, names...)
	}
	if exposure.Certificate != nil {
		site.scheme = "https"
		certified := certifiedNames(exposure.Certificate.Leaf)
		if len(certified) == 0 && exposure.Proxy == "" {
			return site, errors.New("the certificate names no single host; say where browsers go with --proxy URL")
		}
		names = append(certified, names...)
	}
	for _, name := range names {
		site.hosts = append(site.hosts, withoutUsualPort(site.scheme, net.JoinHostPort(name, strconv.Itoa(int(listening.Port())))))
	}
	site.URL = fmt.Sprintf("%s://%s", site.scheme, site.hosts[0])
	if exposure.Proxy != "" {
		proxy, err := proxyURL(exposure.Proxy)
		if err != nil {
			return site, err
		}
		site.URL, site.hosts = proxy.String(), append(site.hosts, proxy.Host)
	}
	return site, nil
}

// Origin returns the origin that a request's Host names, and whether the site answers to it.
func (s Site) Origin(host string) (string, bool) {
	if host = strings.ToLower(host); strings.HasSuffix(s.URL, "//"+host) {
		return s.URL, true // a proxy's scheme may differ from the listener's
	}
	return s.scheme + "://" + host, slices.Contains(s.hosts, host)
}

func certifiedNames(certificate *x509.Certificate) (names []string) {
	for _, name := range certificate.DNSNames {
		if !strings.Contains(name, "*") {
			names = append(names, strings.ToLower(name))
		}
	}
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	return names
}
