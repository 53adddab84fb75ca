package relay

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/connect/relayapi"
	"ambit/internal/endpoint"
	"ambit/internal/provider/wire"
)

const (
	defaultRate = 1200
	prodSuffix  = "_PROD"

	hostsVariable   = "AMBIT_RELAY_ALLOWED_HOSTS"
	openersVariable = "AMBIT_RELAY_ALLOWED_ORIGINS"
	prodVariable    = "AMBIT_RELAY_PROD_ORIGIN"
	rateVariable    = "AMBIT_RELAY_RATE"
	solanaVariable  = "SOLANA_RPC_URL"
)

// Settings are what the operator puts in the environment.
type Settings struct {
	Token string
	// Hosts are those that /api/proxy forwards to.
	Hosts map[string]bool
	// Openers are the origins, besides loopback, that a sign-in's result may be posted to.
	Openers []string
	// ProdOrigins are the relay's own origins at which the _PROD apps are used.
	ProdOrigins []string
	// Rate is how many requests a minute one copy takes from one address.
	Rate      int
	SolanaURL *url.URL
	// apps holds the credentials by the name of their id's variable.
	apps map[string]credentials
}

type credentials struct{ id, secret string }

// ReadSettings checks the environment. Its errors repeat no value.
func ReadSettings(getenv func(string) string, services []connect.Service) (s Settings, err error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	if s.Token, err = endpoint.CleanKey(get(endpoint.RelayVariable)); err != nil || s.Token == "" {
		return s, fmt.Errorf("a relay serves only callers with its token. Set %s to one without spaces, such as `openssl rand -hex 32` gives", endpoint.RelayVariable)
	}
	if s.Rate, err = strconv.Atoi(cmp.Or(get(rateVariable), strconv.Itoa(defaultRate))); err != nil || s.Rate < 1 {
		return s, fmt.Errorf("%s is a number of requests a minute, such as %d", rateVariable, defaultRate)
	}
	var (
		added    []string
		failures [5]error
	)
	added, failures[0] = origins(hostsVariable, get)
	s.Openers, failures[1] = origins(openersVariable, get)
	s.ProdOrigins, failures[2] = origins(prodVariable, get)
	s.SolanaURL, failures[3] = solanaURL(get(solanaVariable))
	s.apps, failures[4] = readApps(get, services, len(s.ProdOrigins) > 0)
	s.Hosts = map[string]bool{}
	for _, host := range relayapi.ServiceHosts(services) {
		s.Hosts[host] = true
	}
	for _, origin := range added {
		_, host, _ := strings.Cut(origin, "://")
		s.Hosts[host] = true
	}
	return s, errors.Join(failures[:]...)
}

// origins reads a list that commas or spaces divide. A host alone means HTTPS.
func origins(variable string, get func(string) string) (all []string, _ error) {
	for i, entry := range strings.Fields(strings.ReplaceAll(get(variable), ",", " ")) {
		origin, err := endpoint.RelayOrigin(entry)
		if err != nil {
			return nil, fmt.Errorf("entry %d of %s is not like example.com or https://example.com:8443: it takes no path, no wildcard, and no http but on loopback", i+1, variable)
		}
		all = append(all, origin)
	}
	return all, nil
}

func solanaURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && (parsed.Scheme != "http" || !wire.Loopback(parsed.Hostname())) {
		return nil, fmt.Errorf("%s must be a whole URL, with https unless it is on this machine", solanaVariable)
	}
	return parsed, nil
}

func idVariable(service, suffix string) string {
	return strings.ToUpper(service) + "_CLIENT_ID" + suffix
}

func readApps(get func(string) string, services []connect.Service, hasProd bool) (map[string]credentials, error) {
	apps := map[string]credentials{}
	for _, service := range services {
		for _, suffix := range []string{"", prodSuffix} {
			id, secret := idVariable(service.Name, suffix), strings.ToUpper(service.Name)+"_CLIENT_SECRET"+suffix
			switch app := (credentials{get(id), get(secret)}); {
			case service.OAuth == nil || app == credentials{}:
			case app.id == "":
				return nil, fmt.Errorf("%s is set, but not %s", secret, id)
			case suffix != "" && !hasProd:
				return nil, fmt.Errorf("%s is set, but not %s, the address at which it is used", id, prodVariable)
			default:
				apps[id] = app
			}
		}
	}
	return apps, nil
}
