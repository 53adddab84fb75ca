// Package relayapi is what Ambit and a team's relay say to each other, with the client for it.
package relayapi

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"filippo.io/age"

	"ambit/internal/connect"
	"ambit/internal/egress"
)

// The relay's routes for sign-ins.
const (
	RouteStart    = egress.RouteOAuth + "start"
	RouteCallback = egress.RouteOAuth + "callback/"
	RouteRefresh  = egress.RouteOAuth + "refresh"
	RouteRevoke   = egress.RouteOAuth + "revoke"
)

// SignInRequest is the app's request for a sign-in.
type SignInRequest struct {
	Provider string `json:"provider"`
	// Key is the age recipient that the result is sealed for.
	Key      string `json:"key"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// Opener is the origin to post the result to. Without one, the page shows it.
	Opener string `json:"opener,omitempty"`
}

// SignInPage is the page to open for a sign-in.
type SignInPage struct {
	URL string `json:"url"`
}

// TokenReply is that of RFC 6749.
type TokenReply struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	RefreshToken string `json:"refresh_token,omitempty"`
	ExpiresIn    int64  `json:"expires_in,omitempty"`
	Scope        string `json:"scope,omitempty"`
}

// Revocation asks the relay to end a grant.
type Revocation struct {
	Provider     string `json:"provider"`
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token,omitempty"`
}

// SignInResult is how a sign-in ended: with a token, or denied.
type SignInResult struct {
	Token  TokenReply `json:"token,omitzero"`
	Denied string     `json:"denied,omitempty"`
}

// SealFor makes one line of text that only the holder of the key can read.
func (r SignInResult) SealFor(key string) (string, error) {
	recipient, err := age.ParseX25519Recipient(key)
	if err != nil {
		return "", err
	}
	plain, _ := json.Marshal(r) // it always encodes
	reader, err := age.EncryptReader(bytes.NewReader(plain), recipient)
	if err != nil {
		return "", err
	}
	sealed, err := io.ReadAll(reader)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

// openResult overlooks the quotes and line breaks that come with copying.
func openResult(text string, identity age.Identity) (r SignInResult, _ error) {
	text = strings.Trim(strings.Join(strings.Fields(text), ""), "\"'`")
	plain, err := age.Decrypt(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(text)), identity)
	if err == nil {
		err = json.NewDecoder(plain).Decode(&r)
	}
	return r, err
}

// ServiceHosts lists the hosts of the services, and of their sign-ins. Solana's are left to their own route.
func ServiceHosts(services []connect.Service) (hosts []string) {
	for _, service := range services {
		hosts = append(hosts, service.Hosts(nil)...)
		if service.OAuth == nil {
			continue
		}
		at := service.OAuth(nil).Endpoint
		for _, address := range []string{at.AuthURL, at.TokenURL, at.DeviceAuthURL} {
			if _, host, err := egress.NormalURL(address); err == nil {
				hosts = append(hosts, host)
			}
		}
	}
	for _, public := range egress.SolanaHosts() {
		hosts = slices.DeleteFunc(hosts, func(host string) bool { return host == public })
	}
	return hosts
}
